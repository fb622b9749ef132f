#pragma once

// Data in files, and programs in .weft files.

#include <weft/cluster.hpp>
#include <weft/file_options.hpp>
#include <weft/jit.hpp>

namespace weft {
namespace detail {

WEFT_API void read_file(const std::string& name, const FileOptions& options, const Type& type, Slot* slots);
WEFT_API void write_file(const std::string& path, const Type& type, Slot* slots);

}  // namespace detail

/// Reads a .npy, .npz, CSV, TSV, Matrix Market, PNG or JPEG file as a `Result`: a Buffer, a number, or a tuple or
/// record of those. "FILE.npz:ARRAY" and "FILE.csv:COLUMN" choose a part, and "-" is standard input.
template <class Result>
Result read_file(const std::string& name, const FileOptions& options = {}) {
  detail::Slots<Result> slots;
  detail::read_file(name, options, detail::kType<Result>, slots.data());
  return slots.unpack();
}

/// Writes a .npy, .npz, .csv, .tsv or .png file, whole or not at all. It takes whatever a jit function does.
template <class Data>
void write_file(const std::string& path, const Data& data) {
  detail::Slots<detail::Passed<Data>> slots;
  detail::write_file(path, detail::kType<Data>, slots.pack(data));
}

/// Reads a .npy file of any name: a Buffer, or for rank 0 one element. Data of another element type is converted if no
/// value changes.
template <class T, int Rank = 1>
detail::WithRank<T, Rank> load_npy(const std::string& path) {
  using Result = detail::WithRank<T, Rank>;
  detail::Slots<Result> slots;
  detail::read_npy(path, detail::kType<Result>, *slots.data());
  return slots.unpack();
}

/// Writes a .npy file of any name, from one element or from a Buffer, View or container. The file appears whole or not
/// at all.
template <class Data>
void save_npy(const std::string& path, const Data& data) {
  detail::Slots<detail::Passed<Data>> slots;
  detail::write_npy(path, detail::kType<Data>, *slots.pack(data));
}

/// A C++ function on placeholders, for a `.weft` program to call by a name. It declares its parameters' types.
class Definition : public detail::NamedFunction {
 public:
  template <class F>
  Definition(std::string function_name, F function) {
    static_assert(
        requires { typename detail::Signature<F>::Parameters; },
        "A function for a .weft program declares its parameters' types, without auto. Wrap anything else in a lambda "
        "that does.");
    name = std::move(function_name);
    keep(std::make_shared<F>(std::move(function)), std::type_identity<typename detail::Signature<F>::Parameters>{});
  }

 private:
  template <class F, class... Ps>
  void keep(std::shared_ptr<F> function, std::type_identity<std::tuple<Ps...>> /*parameters*/) {
    static_assert((detail::kHasPlaceholder<Ps> && ...),
                  "The parameters of a function for a .weft program are weft::Val, weft::Array or tuples of them. "
                  "Call a host function through weft::Foreign.");
    parameters = &detail::kType<std::tuple<detail::Plain<Ps>...>>;
    callback = detail::callback<detail::Returned<F, Ps...>, Ps...>(*function);
    owner = std::move(function);
  }
};

/// A parsed `.weft` file with its imports.
class Script {
 public:
  /// Each definition stands for its name: where the program leaves that undefined, in place of the body of a `def`, and
  /// as the argument for an entry point's parameter that has no type.
  explicit Script(const std::string& path, const std::vector<Definition>& definitions = {})
      : script_(detail::load_script(path, {definitions.begin(), definitions.end()})) {}

  std::vector<std::string> entry_names() const { return detail::entry_names(parsed()); }

  /// An entry point as a jit function. `Result` is the host type of its result, such as `float` or `Buffer<float, 2>`.
  /// The types of the arguments and of the result are checked at the first call.
  template <class Result>
  auto entry(std::string_view name = "main", const Options& options = {},
             detail::Position here = WEFT_DETAIL_HERE) const {
    return weft::jit(staged<detail::Plain<Result>>(name, here), options, here);
  }
  /// The same as a distributed function.
  template <class Result, std::same_as<Communicator> Processes>
  auto entry(std::string_view name, const Processes& communicator, const Options& options = {},
             detail::Position here = WEFT_DETAIL_HERE) const {
    return weft::jit(staged<detail::Plain<Result>>(name, here), communicator, options, here);
  }

 private:
  template <class Plain>
  auto staged(std::string_view name, detail::Position here) const {
    return [entry = detail::find_entry(parsed(), name), here](const auto&... arguments) {
      return detail::wrap<Plain>(
          detail::stage_entry(*entry, {detail::handle_of(arguments, here)...}, detail::kType<Plain>, here));
    };
  }

  const detail::ParsedScript& parsed() const { return *detail::unless_moved(script_, "a weft::Script"); }

  friend class Export;

  std::shared_ptr<const detail::ParsedScript> script_;
};

inline Script load(const std::string& path, const std::vector<Definition>& definitions = {}) {
  return Script(path, definitions);
}

}  // namespace weft
