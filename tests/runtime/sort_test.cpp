#include "runtime/sort.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "support/scalar.hpp"

namespace weft::runtime {
namespace {

using enum ScalarType;

enum class Spread : std::uint8_t { AnyBits, Moderate, FewValues, Constant, Descending, ClusterAndOutliers };

Scalar draw(ScalarType type, Spread spread, std::int64_t position, std::mt19937_64& random) {
  const std::uint64_t bits = random();
  if (type == Bool) return Scalar::of_bool(spread == Spread::Constant || bits % 3 == 0);
  const double few[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, std::nan("1"), -std::nan("0x100000000")};
  switch (spread) {
    case Spread::AnyBits: return Scalar::load(type, &bits);
    case Spread::Moderate: return Scalar::of_float(type, std::normal_distribution(0.0, 1000.0)(random));
    case Spread::FewValues: return Scalar::of_float(type, few[bits % std::size(few)]);
    case Spread::Constant: return Scalar::of_int(type, 7);
    case Spread::Descending: return Scalar::of_int(type, 1000 - position);
    default: {
      const std::uint64_t clustered = random() % 1000 == 0 ? bits : bits % 5000;
      return Scalar::load(type, &clustered);
    }
  }
}

/// A long double holds every value of every type.
std::vector<std::int64_t> stable_order(ScalarType type, const std::vector<std::byte>& bytes) {
  std::vector<long double> values(bytes.size() / byte_size(type));
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Scalar value = Scalar::load(type, &bytes[k * byte_size(type)]);
    values[k] = value.as_float();
    if (is_signed(type)) values[k] = value.as_int();
    if (is_unsigned(type)) values[k] = value.bits;
    if (std::isnan(values[k]))
      values[k] = INFINITY;
    else if (std::isinf(values[k]) && values[k] > 0)
      values[k] = std::numeric_limits<long double>::max();
  }
  std::vector<std::int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.data(), order.data() + order.size(),
                   [keys = values.data()](std::int64_t a, std::int64_t b) { return keys[a] < keys[b]; });
  return order;
}

void expect_sorted(ScalarType type, Spread spread, std::int64_t count) {
  SCOPED_TRACE(testing::Message() << count << " of " << name_of(type) << ", spread " << static_cast<int>(spread));
  const int size = byte_size(type);
  std::mt19937_64 random(count);
  std::vector<std::byte> input(count * size);
  for (std::int64_t k = 0; k < count; ++k) draw(type, spread, k, random).store(&input[k * size]);
  const std::vector<std::int64_t> expected_order = stable_order(type, input);
  std::vector<std::byte> expected(input.size());
  for (std::int64_t k = 0; k < count; ++k) std::memcpy(&expected[k * size], &input[expected_order[k] * size], size);

  for (const int threads : {1, 2, 7}) {
    std::vector<std::byte> values(input.size());
    std::vector<std::int64_t> order(count);
    ASSERT_TRUE(sort_values(type, input.data(), values.data(), count, Threads(threads)));
    ASSERT_TRUE(sort_order(type, input.data(), order.data(), count, Threads(threads)));
    ASSERT_TRUE(values == expected) << threads << " threads";
    ASSERT_TRUE(order == expected_order) << threads << " threads";
  }
}

void expect_sorted(std::initializer_list<ScalarType> types, std::initializer_list<std::int64_t> counts) {
  for (const ScalarType type : types) {
    for (int spread = 0; spread <= static_cast<int>(Spread::ClusterAndOutliers); ++spread) {
      for (const std::int64_t count : counts) expect_sorted(type, static_cast<Spread>(spread), count);
    }
  }
}

TEST(Sort, ShortInputsOfEveryType) {
  expect_sorted({Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64}, {0, 1, 2, 24, 25, 255, 256, 1000, 5000});
}

TEST(Sort, InputsThatAreSplitIntoBuckets) { expect_sorted({I8, I16, I32, U64, F32, F64}, {150001}); }

TEST(Sort, ReportsShortMemory) { EXPECT_FALSE(sort_order(F32, nullptr, nullptr, std::int64_t{1} << 45, Threads(1))); }

}  // namespace
}  // namespace weft::runtime
