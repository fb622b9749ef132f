#pragma once

// Data in .npy files, and programs in .weft files.

#include <weft/jit.hpp>

namespace weft {

/// A Buffer, or for rank 0 a number. Data of another element type is converted if no value changes.
template <detail::Scalar T, int Rank = 1>
detail::WithRank<T, Rank> load_npy(const std::string& path) {
  using Result = detail::WithRank<T, Rank>;
  detail::Slots<Result> slots;
  detail::read_npy(path, detail::kType<Result>, *slots.data());
  return slots.unpack();
}

/// Writes a number, or a Buffer, View or container of numbers. The file appears whole or not at all.
template <class Data>
void save_npy(const std::string& path, const Data& data) {
  static_assert(detail::Scalar<detail::ElementOf<Data>>, "weft::save_npy takes numbers, not tuples or records.");
  detail::Slots<detail::Passed<Data>> slots;
  detail::write_npy(path, detail::kType<Data>, *slots.pack(data));
}

/// A parsed `.weft` file with its imports.
class Script {
 public:
  explicit Script(const std::string& path) : script_(detail::load_script(path)) {}

  std::vector<std::string> entry_names() const { return detail::entry_names(*script_); }

  /// An entry point as a jit function. `Result` is the host type of its result, such as `float` or `Buffer<float, 2>`.
  /// The types of the arguments and of the result are checked at the first call.
  template <class Result>
  auto entry(std::string_view name = "main", const Options& options = {},
             detail::Position here = WEFT_DETAIL_HERE) const {
    using Plain = detail::Plain<Result>;
    auto function = [entry = detail::find_entry(*script_, name), here](const auto&... arguments) {
      return detail::wrap<Plain>(
          detail::stage_entry(*entry, {detail::handle_of(arguments, here)...}, detail::kType<Plain>, here));
    };
    return weft::jit(std::move(function), options, here);
  }

 private:
  std::shared_ptr<const detail::ParsedScript> script_;
};

inline Script load(const std::string& path) { return Script(path); }

}  // namespace weft
