// nbody [BODIES.npy [STEPS [POSITIONS.npy]]]
//
// Simulates the bodies in a file of shape (n, 7): position, velocity and mass. Without a file, makes one.

#include "nbody.hpp"

#include <charconv>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace {

constexpr double kTimeStep = 1e-5;

/// Bodies at rest in the unit cube, whose masses add up to about 1. Kept beside the program, to look at or run again.
std::string make_bodies(std::int64_t count) {
  const auto random_bodies = weft::jit([](weft::Val<std::int64_t> n) {
    return weft::generate(weft::extents(n, nbody::kColumns), [&](auto body, auto column) {
      const auto draw = weft::uniform(1, body * nbody::kColumns + column);
      return weft::select(column < 3, draw, weft::select(column < 6, 0.0, 2 * draw / n));
    });
  });
  std::string path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("bodies.npy");
  weft::save_npy(path, random_bodies(count));
  return path;
}

std::optional<std::int64_t> parse_steps(std::string_view text) {
  std::int64_t steps = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), steps);
  return error == std::errc{} && end == text.end() && steps > 0 ? std::optional(steps) : std::nullopt;
}

void run(const std::string& input, std::int64_t steps, const std::string& output) {
  const auto bodies = weft::load_npy<double, 2>(input);
  const auto count = static_cast<long long>(bodies.size(0));
  std::printf("%lld bodies from %s, %lld steps\n", count, input.c_str(), static_cast<long long>(steps));

  const auto simulate = weft::jit(nbody::simulate, {.math = weft::Math::Fast});
  simulate(1, kTimeStep, bodies);  // The first call compiles.
  const auto start = std::chrono::steady_clock::now();
  const weft::Buffer<double, 2> positions = simulate(steps, kTimeStep, bodies);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  for (int body = 0; body < 3 && body < count; ++body) {
    std::printf("body %d ends at (%.9f, %.9f, %.9f)\n", body, positions(body, 0), positions(body, 1),
                positions(body, 2));
  }
  const double pairs = static_cast<double>(count) * static_cast<double>(count) * static_cast<double>(steps);
  std::printf("compiled in %.0f ms, ran in %.1f ms: %.2f billion interactions a second\n",
              simulate.statistics().compile_seconds * 1e3, elapsed.count() * 1e3, pairs / elapsed.count() / 1e9);
  if (!output.empty()) weft::save_npy(output, positions);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::optional<std::int64_t> steps = words.size() > 1 ? parse_steps(words[1]) : 100;
  if (!steps || words.size() > 3 || (!words.empty() && words[0].starts_with("-"))) {
    std::fputs("usage: nbody [BODIES.npy [STEPS [POSITIONS.npy]]], where STEPS is a positive whole number\n", stderr);
    return 2;
  }
  try {
    run(words.empty() ? make_bodies(2000) : words[0], *steps, words.size() > 2 ? words[2] : "");
  } catch (const weft::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
