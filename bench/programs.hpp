#pragma once

// The benchmark's programs, written as in examples/kernels.weft. N-body is in examples/nbody.hpp.

#include <cstdint>
#include <weft/weft.hpp>

namespace programs {

using weft::Array;
using weft::Val;

inline Array<float> saxpy(Val<float> a, Array<float> x, Array<float> y) { return a * x + y; }

inline Val<float> dot(Array<float> x, Array<float> y) { return weft::sum(x * y); }

inline Val<float> normal_cdf(Val<float> d) {
  const auto k = 1 / (1 + 0.2316419f * weft::abs(d));
  const auto tail = 0.3989422804f * weft::exp(-0.5f * d * d) * k *
                    (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  return weft::select(d > 0, 1 - tail, tail);
}

inline Val<float> call_price(Val<float> spot, Val<float> strike, Val<float> years) {
  constexpr float kRate = 0.02f;
  constexpr float kVolatility = 0.3f;
  const auto spread = kVolatility * weft::sqrt(years);
  const auto d = (weft::log(spot / strike) + (kRate + kVolatility * kVolatility / 2) * years) / spread;
  return spot * normal_cdf(d) - strike * weft::exp(-kRate * years) * normal_cdf(d - spread);
}

inline Array<float> black_scholes(Array<float> spot, Array<float> strike, Array<float> years) {
  return weft::map(call_price, spot, strike, years);
}

inline Val<std::int32_t> escape(Val<float> cx, Val<float> cy) {
  return std::get<2>(weft::while_loop(
      std::tuple{cx, cy, 0}, [](auto x, auto y, auto steps) { return steps < 255 && x * x + y * y < 4; },
      [&](auto x, auto y, auto steps) {
        return std::tuple{x * x - y * y + cx, 2 * x * y + cy, steps + 1};
      }));
}

inline Array<std::int32_t, 2> mandelbrot(Val<std::int64_t> n) {
  return weft::generate(weft::extents(n, n), [&](auto i, auto j) {
    return escape(3 * weft::f32(j) / weft::f32(n) - 2, 3 * weft::f32(i) / weft::f32(n) - 1.5f);
  });
}

}  // namespace programs
