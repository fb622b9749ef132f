// Counter-based draws from Philox4x32-10. The key is the seed; the counter is the index, then a stream number.

#include <array>
#include <numbers>

#include "ops/elementwise.hpp"
#include "ops/staging.hpp"

namespace weft::ops {
namespace {

/// So that uniform and normal draws with one seed and index are independent.
enum class Stream : std::uint8_t { Uniform, Normal };
using Words = std::array<Id, 4>;

class Philox {
 public:
  explicit Philox(Builder& builder) : builder_(builder) {}

  Words block(Id seed, Id index, Stream stream) const {
    constexpr int kRounds = 10;
    constexpr std::uint32_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57};
    constexpr std::uint32_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};
    std::array<Id, 2> key{low(wide(seed)), high(wide(seed))};
    Words words{low(wide(index)), high(wide(index)), u32(static_cast<std::uint32_t>(stream)), u32(0)};
    for (int round = 0; round < kRounds; ++round) {
      const Id first = multiply(builder_, wide(words[0]), u64(kMultipliers[0]));
      const Id second = multiply(builder_, wide(words[2]), u64(kMultipliers[1]));
      words = {mix(high(second), words[1], key[0]), low(second), mix(high(first), words[3], key[1]), low(first)};
      key = {add(builder_, key[0], u32(kKeySteps[0])), add(builder_, key[1], u32(kKeySteps[1]))};
    }
    return words;
  }

  /// The top 53 bits of two words, as a number in [0, 1).
  Id fraction(Id upper, Id lower) const {
    const Id top = builder_.scalar(ScalarOp::Shl, {wide(upper), u64(21)});
    const Id bits = either(builder_, top, builder_.scalar(ScalarOp::Shr, {wide(lower), u64(11)}));
    return multiply(builder_, builder_.cast(ScalarType::F64, builder_.cast(ScalarType::I64, bits)), f64(0x1p-53));
  }

  Id f64(double value) const { return builder_.constant(Scalar::of_float(ScalarType::F64, value)); }

 private:
  Id u32(std::uint32_t value) const { return builder_.constant(Scalar::of_int(ScalarType::U32, value)); }
  Id u64(std::uint32_t value) const { return builder_.constant(Scalar::of_int(ScalarType::U64, value)); }
  Id wide(Id integer) const { return builder_.cast(ScalarType::U64, integer); }
  Id low(Id pair) const { return builder_.cast(ScalarType::U32, pair); }
  Id high(Id pair) const { return low(builder_.scalar(ScalarOp::Shr, {pair, u64(32)})); }
  Id mix(Id x, Id y, Id z) const { return builder_.scalar(ScalarOp::Xor, {builder_.scalar(ScalarOp::Xor, {x, y}), z}); }

  Builder& builder_;
};

Value draw(Builder& builder, std::string_view name, Stream stream, const Values& operands,
           const std::function<Id(const Words&)>& shape_bits) {
  return lift(builder, name, operands, [&](const Ids& scalars) {
    if (!is_integer(builder.type(scalars[0]).element) || !is_integer(builder.type(scalars[1]).element)) {
      fail(builder, "{} takes an integer seed and counter, but got {}", name, type_names(builder, operands));
    }
    return shape_bits(Philox(builder).block(scalars[0], scalars[1], stream));
  });
}

}  // namespace

Value uniform(Builder& builder, const Value& seed, const Value& counter) {
  return draw(builder, "uniform", Stream::Uniform, {seed, counter},
              [&](const Words& words) { return Philox(builder).fraction(words[0], words[1]); });
}

Value normal(Builder& builder, const Value& seed, const Value& counter) {
  // The Box-Muller transform.
  return draw(builder, "normal", Stream::Normal, {seed, counter}, [&](const Words& words) {
    const Philox philox(builder);
    const Id above_zero = subtract(builder, philox.f64(1), philox.fraction(words[0], words[1]));
    const Id square = multiply(builder, builder.scalar(ScalarOp::Log, {above_zero}), philox.f64(-2));
    const Id radius = builder.scalar(ScalarOp::Sqrt, {square});
    const Id angle = multiply(builder, philox.fraction(words[2], words[3]), philox.f64(2 * std::numbers::pi));
    return multiply(builder, radius, builder.scalar(ScalarOp::Cos, {angle}));
  });
}

}  // namespace weft::ops
