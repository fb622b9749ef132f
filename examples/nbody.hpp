#pragma once

// All-pairs gravity in the C++ API.

#include <cstdint>
#include <weft/weft.hpp>

namespace nbody {

struct Vec3 {
  double x, y, z;
};
WEFT_RECORD(Vec3, x, y, z);

using weft::Array;
using weft::Val;

/// A body is a row of position, velocity and mass.
constexpr int kColumns = 7;

/// The acceleration of a body at `p` towards one at `q`.
inline Val<Vec3> pull(const Val<Vec3>& p, const Val<Vec3>& q, Val<double> mass) {
  const auto r = q - p;
  const auto inverse = 1 / weft::sqrt(r.x * r.x + r.y * r.y + r.z * r.z + 1e-9);
  return r * (mass * inverse * inverse * inverse);
}

inline auto step(Val<double> dt, Array<double> mass, Array<Vec3> position, Array<Vec3> velocity) {
  // The n x n pulls are summed as they are made, and never stored.
  const auto acceleration = weft::map(
      [&](auto p) { return weft::sum(weft::map([&](auto q, auto m) { return pull(p, q, m); }, position, mass)); },
      position);
  velocity += acceleration * dt;
  return std::tuple{position + velocity * dt, velocity};
}

inline Array<Vec3> vectors(Array<double, 2> rows) {
  return weft::map([](auto row) { return Val<Vec3>{row(0), row(1), row(2)}; }, rows);
}

/// The positions after `steps` steps, one row for each body.
inline Array<double, 2> simulate(Val<std::int64_t> steps, Val<double> dt, Array<double, 2> bodies) {
  bodies = weft::assert_that(bodies.size(1) == kColumns, "a body is a row of 7 numbers", bodies);
  const auto mass = bodies(weft::slice(), 6);
  const auto start = std::tuple{vectors(bodies), vectors(bodies(weft::slice(), weft::slice(3, 6)))};
  const auto end = weft::for_loop(
      steps, start, [&](auto, auto position, auto velocity) { return step(dt, mass, position, velocity); });
  return weft::map([](auto p) { return weft::array(p.x, p.y, p.z); }, std::get<0>(end));
}

}  // namespace nbody
