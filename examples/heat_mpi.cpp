// mpirun -n 4 heat_mpi
//
// Heat spreading over a plate, of which each process holds some rows.

#include <cstdio>
#include <vector>
#include <weft/mpi.hpp>
#include <weft/weft.hpp>

namespace {

constexpr std::int64_t kSide = 1000;
constexpr std::int64_t kSteps = 100;

auto spread(weft::Array<double, 2> plate, weft::Val<std::int64_t> steps) {
  return weft::for_loop(steps, plate, [](auto /*step*/, auto u) {
    const auto next = [](auto at) {
      return at(0, 0) + (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * at(0, 0)) / 8;
    };
    return weft::stencil(next, weft::clamp, u);
  });
}

void simulate(const weft::Communicator& world) {
  // The middle row starts hot.
  const weft::Rows mine = world.block_of(kSide);
  std::vector<double> block;
  for (std::int64_t row = mine.begin; row < mine.end; ++row) block.insert(block.end(), kSide, row == kSide / 2 ? 1 : 0);

  const auto run = weft::jit(spread, world);
  const weft::Buffer<double, 2> after = run(weft::borrow(block, weft::extents(mine.count(), kSide)), kSteps);

  const auto measure =
      weft::jit([](weft::Array<double, 2> u) { return std::tuple(weft::sum(u), weft::max(u)); }, world);
  const auto [heat, hottest] = measure(after);
  if (world.rank() == 0) std::printf("heat %.3f, hottest %.6f\n", heat, hottest);
}

}  // namespace

int main() {
  const weft::Communicator world = weft::communicator(MPI_COMM_WORLD);
  try {
    world.together([&] { simulate(world); });
  } catch (const weft::Error& error) {
    if (world.rank() == 0) std::fprintf(stderr, "%s\n", error.what());
    world.together([] {});  // The launcher ends all processes when the first one fails.
    return 1;
  }
}
