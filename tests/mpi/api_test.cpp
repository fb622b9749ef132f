// Every process runs these tests. The first argument says how the host initialises MPI: multiple, single or none.

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <numeric>
#include <thread>
#include <weft/mpi.hpp>
#include <weft/weft.hpp>

namespace {

using std::int64_t;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::ThrowsMessage;
using weft::Array;
using weft::Val;
using Numbers = std::vector<int64_t>;

struct Particle {
  float x;
  int64_t id;
  bool alive;
};
WEFT_RECORD(Particle, x, id, alive);

class Mpi : public testing::Test {
 protected:
  /// This process's block of 0, 1, 2 and so on.
  Numbers counting(int64_t total) const {
    const weft::Rows rows = world.block_of(total);
    Numbers block(rows.count());
    std::iota(block.begin(), block.end(), rows.begin);
    return block;
  }

  const weft::Communicator world = weft::communicator();
  const bool is_last = world.rank() == world.size() - 1;
};
using MpiWithThreads = Mpi;
using MpiWithoutThreads = Mpi;
using MpiLarge = Mpi;

auto fails_with(const char* text) { return ThrowsMessage<weft::Error>(HasSubstr(text)); }

auto total_of(Array<int64_t> x) { return weft::sum(x); }

TEST_F(Mpi, UnevenBlocksGoInAndEvenOnesComeOut) {
  const auto running = weft::jit([](Array<int64_t> x) { return weft::scan(std::plus<>(), 0, x); }, world);
  const Numbers ones(world.rank() * 100'000, 1);
  const weft::Buffer<int64_t> block = running(ones);
  const weft::Rows rows = world.locate(block);
  EXPECT_EQ(rows.total, 50'000 * world.size() * (world.size() - 1));
  EXPECT_EQ(rows.begin, world.block_of(rows.total).begin);
  EXPECT_EQ(block[0], rows.begin + 1);
  EXPECT_EQ(block[block.size() - 1], rows.end);
  EXPECT_EQ(running.gathered(ones).size(), rows.total);
}

TEST_F(Mpi, AWholeArgumentIsNotSplit) {
  const auto add = weft::jit([](Array<int64_t> x, Array<int64_t> y) { return x + weft::sum(y); }, MPI_COMM_WORLD);
  const Numbers table = {10, 20};
  EXPECT_THAT(add.gathered(counting(2), weft::whole(table)).to_vector(), ElementsAre(30, 31));
  EXPECT_THAT(add.gathered(counting(1), table).to_vector(), ElementsAre(30 * world.size()));
  EXPECT_EQ(add.statistics().traces, 2);
}

TEST_F(Mpi, StructsAreBorrowedByRows) {
  std::vector<Particle> particles;
  for (const int64_t row : counting(4)) {
    for (int64_t id = 2 * row; id < 2 * row + 2; ++id) particles.push_back({0.5F, id, id != 3});
  }
  const auto weigh = [](Val<Particle> p) { return weft::select(p.alive, p.x * p.id, -1.0F); };
  const std::vector<float> expected = {0, 0.5, 1, -1, 2, 2.5, 3, 3.5};
  const auto flat = weft::jit([&](Array<Particle> all) { return weft::map(weigh, all); }, world);
  EXPECT_THAT(flat.gathered(particles).to_vector(), ElementsAreArray(expected));
  const auto nested = weft::jit([&](Array<Particle, 2> all) { return weft::map(weigh, weft::flatten(all)); }, world);
  EXPECT_THAT(nested.gathered(weft::borrow(particles, weft::extents(particles.size() / 2, 2))).to_vector(),
              ElementsAreArray(expected));
}

TEST_F(Mpi, ALoadedProgramSendsOnlyItsHalo) {
  const auto heat = weft::load(WEFT_SOURCE_FOLDER "/examples/heat.weft").entry<weft::Buffer<double, 2>>("main", world);
  const weft::Rows rows = world.block_of(1000);
  const std::vector<double> plate(rows.count() * 1000, 2);
  EXPECT_THAT(heat(5, weft::borrow(plate, weft::extents(rows.count(), 1000))).to_vector(), Each(2));
  EXPECT_THAT(world.bytes_sent(), AllOf(testing::Ge(5 * 8000), testing::Lt(11 * 8000)));
}

TEST_F(Mpi, TheHostKeepsItsMessagesAndMaySplitItsCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank() % 2, 0, &half);
  int received = -1;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &pending);
  const auto total = weft::jit(total_of, half);
  EXPECT_EQ(total(Numbers{1}), (world.size() + 1 - world.rank() % 2) / 2);
  const int sent = 7;
  MPI_Send(&sent, 1, MPI_INT, total.communicator().rank(), 0, half);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, 7);
  MPI_Comm_free(&half);
}

TEST_F(Mpi, AFailedCheckIsOneErrorEverywhereAndTheNextCallWorks) {
  const auto f = weft::jit([](Array<int64_t> x) { return weft::sum(100 / weft::rotate(30'000, x)); }, world);
  Numbers block(100'000, 50);
  for (int round = 0; round < 3; ++round) {
    if (is_last) block[50'000] = 0;
    EXPECT_THAT([&] { f(block); }, fails_with("division by zero"));
    block[50'000] = 50;
    EXPECT_EQ(f(block), 200'000 * world.size());
  }
}

TEST_F(Mpi, FailuresOfTheHostsCodeReachAll) {
  const auto fail_on_last = [&] {
    if (is_last) throw std::runtime_error("no such luck");
  };
  EXPECT_THAT([&] { world.together(fail_on_last); }, fails_with("no such luck"));
  const auto traced = weft::jit([&](Val<int> x) { return fail_on_last(), x; }, world);
  EXPECT_THAT([&] { traced(1); }, fails_with("no such luck"));
}

TEST_F(Mpi, WhatDiffersBetweenProcessesIsNamed) {
  const auto f = weft::jit([](Array<int64_t> x, Val<int> k) { return weft::sum(x) + k; }, world);
  const Numbers mine = {world.rank()};
  EXPECT_THAT([&] { f(mine, world.rank()); }, fails_with("the value of argument 2 must be the same on all processes"));
  EXPECT_THAT([&] { f(weft::whole(mine), 1); }, fails_with("the value of argument 1"));
  EXPECT_THAT([&] { is_last ? f(weft::whole(mine), 1) : f(mine, 1); }, fails_with("weft::whole"));
  const auto captures = weft::jit([&](Val<int> k) { return k + world.rank(); }, world);
  EXPECT_THAT([&] { captures(1); }, fails_with("the program must be the same"));
}

TEST_F(Mpi, WhatWasMovedFromSaysSo) {
  weft::Communicator first = world;
  auto total = weft::jit(total_of, first);
  const weft::Communicator second = std::move(first);
  const auto moved = std::move(total);
  // NOLINTBEGIN(bugprone-use-after-move)
  const auto names_communicator = fails_with("a weft::Communicator is used after it was moved from");
  EXPECT_THAT([&] { first.rank(); }, names_communicator);
  EXPECT_THAT([&] { first.together([] {}); }, names_communicator);
  EXPECT_THAT([&] { weft::jit(total_of, first); }, names_communicator);
  EXPECT_THAT([&] { total(counting(5)); }, fails_with("a distributed function is used after it was moved from"));
  EXPECT_THAT([&] { total.statistics(); }, fails_with("moved from"));
  // NOLINTEND(bugprone-use-after-move)
  EXPECT_EQ(second.size(), world.size());
  EXPECT_EQ(moved(counting(5)), 10);
}

TEST_F(MpiWithThreads, AnEndlessKernelIsInterrupted) {
  const auto spin = [](Val<int64_t> v) {
    return weft::while_loop(
        100 / v, [](auto w) { return w > 0; }, [](auto w) { return w * w % 7; });
  };
  const auto f = weft::jit([&](Array<int64_t> x) { return weft::map(spin, x); }, world);
  EXPECT_THAT([&] { f(Numbers(100'000, is_last ? 0 : 1)); }, fails_with("division by zero"));
  EXPECT_THAT(f(Numbers{-100}).to_vector(), ElementsAre(-1));
}

TEST_F(MpiWithThreads, AnyThreadMayCall) {
  std::thread([&] { EXPECT_EQ(weft::jit(total_of, world)(counting(5)), 10); }).join();
}

TEST_F(MpiWithThreads, AForkedChildIsRefusedAndMayDropTheCommunicator) {
  std::optional<weft::Communicator> own = weft::communicator();
  EXPECT_EQ(weft::jit(total_of, *own)(counting(5)), 10);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool is_refused = testing::Value([&] { own->together([] {}); }, fails_with("forked child"));
    own.reset();
    _exit(is_refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(weft::jit(total_of, *own)(counting(5)), 10);
}

TEST_F(MpiWithoutThreads, AnotherThreadIsToldWhatToAskFor) {
  const auto total = weft::jit(total_of, world);
  std::thread([&] { EXPECT_THAT([&] { total(counting(5)); }, fails_with("MPI_THREAD_SERIALIZED")); }).join();
  EXPECT_EQ(total(counting(5)), 10);
}

TEST_F(MpiLarge, AMessageMayExceedTwoGigabytes) {
  const int64_t half = (int64_t{1} << 31) + 1000;
  std::vector<std::uint8_t> all(is_last ? 2 * half : 0, 1);
  if (is_last) all[half - 1] = 2;
  const auto block = weft::jit([](Array<std::uint8_t> x) { return x; }, world)(all);
  EXPECT_EQ(block.size(), half);
  EXPECT_EQ(block[half - 1], is_last ? 1 : 2);
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const std::string_view level = argc > 1 ? argv[1] : "none";
  int provided = 0;
  if (level == "multiple") MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  if (level == "single") MPI_Init(&argc, &argv);
  const weft::Communicator outlives_mpi = weft::communicator();
  const int status = RUN_ALL_TESTS();
  if (level != "none") MPI_Finalize();
  return status;
}
