#pragma once

#include <array>
#include <functional>
#include <random>

#include "compile/program.hpp"

namespace weft::tests {

/// Draws the same on every platform, which the standard distributions do not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  int below(std::size_t limit) { return static_cast<int>(bits() % limit); }
  bool one_in(int chances) { return below(chances) == 0; }
  template <class Item>
  Item pick(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

 private:
  std::mt19937_64 engine_;
};

struct Extent {
  std::string text;       ///< A number or a variable.
  std::int64_t most = 0;  ///< An estimate, to keep the work of a program in bounds.

  bool operator==(const Extent& other) const { return text == other.text; }
};
using Extents = std::vector<Extent>;

struct SampleType {
  ScalarType element = ScalarType::I64;
  Extents extents;

  bool operator==(const SampleType&) const = default;
};

struct Variable {
  std::string name;
  SampleType type;
};

struct Expression {
  static constexpr char kPart = '@';

  SampleType type;
  std::string text;  ///< With a kPart for each part.
  std::vector<Expression> parts;
  std::string stand_in;  ///< A simple expression that may take its place.
};

/// The values of the sizes n, m and k in one run.
using Sizes = std::array<std::int64_t, 3>;
inline constexpr std::string_view kSizeNames = "nmk";

/// A random program, and how to run it.
struct Sample {
  using Runner = std::function<std::vector<runtime::Datum>(const std::vector<runtime::Datum>&)>;

  Expression body;
  std::vector<Variable> inputs;
  bool may_drop_errors = false;  ///< It may fail in a value that it does not use.
  /// Its floats are not kept exact, so it is compared with itself on one thread instead of with the interpreter.
  bool rounds = false;
  bool flattened = false;  ///< The interpreter runs the flat versions that a GPU would get, instead of the CPU.
  compile::Options options;
  /// If set, what runs the module in place of an ordinary program.
  std::function<Runner(const ir::Module&, const compile::Options&)> runner;
  std::vector<Sizes> runs;
  std::uint64_t seed = 0;
};

/// Unless it `rounds`, its floats are all small whole numbers, so that no regrouping or fusing changes them.
Sample generate_sample(std::uint64_t seed);

/// The entry point `main` takes n, m and k, and then these.
std::vector<Variable> used_inputs(const Sample& sample);
std::string source_of(const Sample& sample);

}  // namespace weft::tests
