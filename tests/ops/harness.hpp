#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ir/module.hpp"

namespace weft::compile {
class Program;
}

namespace weft::test {

using Int = std::int64_t;
using Ints = std::vector<Int>;
using Floats = std::vector<double>;
using Rows = std::vector<Ints>;

/// An argument or one leaf of a result. Integers of every type, and bool, are held as i64, and floats as f64.
struct Data {
  Data() = default;
  Data(int value) : Data(Int{value}) {}
  Data(Int value);
  Data(double value);
  Data(const Ints& values);
  Data(const Floats& values);
  Data(const Rows& rows);

  /// Floats compare by their bits, with every NaN alike.
  bool operator==(const Data&) const = default;

  Ints shape;
  std::vector<Scalar> elements;
};

Data shaped(Ints shape, Data data);
std::ostream& operator<<(std::ostream& out, const Data& data);

/// The `main` of a .weft text, compiled for the interpreter and for the CPU.
class Function {
 public:
  explicit Function(const std::string& source);

  /// Whether each device gives these leaves.
  testing::AssertionResult gives(const std::vector<Data>& arguments, const std::vector<Data>& expected) const;
  /// Whether each device reports an error with these words.
  testing::AssertionResult fails(const std::vector<Data>& arguments, const std::string& words) const;
  /// The leaves from each device.
  std::vector<std::vector<Data>> results(const std::vector<Data>& arguments) const;

 private:
  struct Device {
    std::string name;
    std::shared_ptr<compile::Program> program;
  };

  std::vector<Data> run(const Device& device, const std::vector<Data>& arguments) const;

  std::vector<ScalarType> parameters_;
  std::size_t result_count_ = 0;
  std::vector<Device> devices_;
};

/// How many nodes of a kind the text has before any pass.
int count_nodes(const std::string& source, ir::Kind kind);

/// The message with which staging refuses a text.
std::string refusal_of(const std::string& source);

/// Sizes around the borders of vectors, chunks and blocks.
inline const Ints kSizes{0, 1, 2, 7, 64, 65, 1023, 1024, 1025, 5000};

/// Seeded by the arguments, so a failure repeats.
Ints random_ints(Int n, Int low, Int high);
Rows random_rows(Int n, Int width, Int low, Int high);
/// Keeps the width where there are no rows.
Data matrix(const Rows& rows, Int width);
Ints tabulated(Int n, const std::function<Int(Int)>& function);

}  // namespace weft::test
