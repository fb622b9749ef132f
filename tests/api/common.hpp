#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <weft/weft.hpp>

namespace api_test {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using weft::Array;
using weft::Buffer;
using weft::Val;

using Long = std::int64_t;
using Ints = std::vector<int>;
using Longs = std::vector<Long>;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;

struct Point {
  float x, y;
  bool operator==(const Point&) const = default;
};
WEFT_RECORD(Point, x, y);

/// The message of the weft::Error that `work` throws.
inline std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const weft::Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace api_test
