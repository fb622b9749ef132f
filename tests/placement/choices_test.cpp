// What "auto" chooses on simulated machines. All times are virtual.

#include <gmock/gmock.h>

#include "simulated_machine.hpp"

namespace weft::tests {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::int64_t kLarge = 1 << 24;
constexpr std::int64_t kLargeBytes = 4 * kLarge;

class Choices : public testing::Test {
 protected:
  static Compiled compiled(const std::string& entry, SimulatedMachine& on, const std::string& device = "auto") {
    return Compiled(stage(kSimulatedPrograms, entry), on.options(device));
  }

  /// Of a call after the first `earlier`, on a machine of its own.
  static double seconds_on(int gpus, const std::string& device, const std::string& entry,
                           const std::function<Data()>& make_arguments, int earlier = 0) {
    SimulatedMachine own(gpus);
    const Compiled program = compiled(entry, own, device);
    const Data arguments = make_arguments();
    for (int call = 0; call < earlier; ++call) virtual_seconds(program, arguments);
    return virtual_seconds(program, arguments);
  }

  SimulatedMachine machine{1};
  SimulatedGpu& gpu = machine.gpus[0];
  const runtime::Datum rounds = integer(TrueWork::kRounds);
};

TEST_F(Choices, SmallWorkStaysOnTheHostAndLoadsNoDriver) {
  const Compiled relax = compiled("relax", machine);
  for (const std::int64_t count : {0, 8, 1000, 200000}) relax({floats(count), floats(count), integer(20)});
  EXPECT_EQ(machine.searches, 0);
}

TEST_F(Choices, SaxpyOnHostDataStaysThereHoweverOften) {
  const Compiled saxpy = compiled("saxpy", machine);
  const Data arguments{floats(kLarge), floats(kLarge)};
  for (int call = 0; call < 500; ++call) saxpy(arguments);
  EXPECT_EQ(machine.searches, 0);
  EXPECT_EQ(machine.host_launches[SimulatedMachine::kThreads], 500);
}

TEST_F(Choices, OneStepStaysOnTheHostThoughTheGpuIsReady) {
  const Compiled relax = compiled("relax", machine);
  relax({floats(kLarge), floats(kLarge), integer(1000)});
  const int before = gpu.launches;
  relax({floats(kLarge), floats(kLarge), integer(1)});
  relax({floats(64), floats(64), integer(1000)});
  EXPECT_GT(before, 0);
  EXPECT_EQ(gpu.launches, before);
}

TEST_F(Choices, ALongLoopMovesToTheGpuOnce) {
  const Compiled relax = compiled("relax", machine);
  relax({floats(kLarge), floats(kLarge), integer(1000)});
  const runtime::TransferCounts moved = relax->statistics().transfers;
  EXPECT_EQ(gpu.launches, 1000);
  EXPECT_EQ(moved.uploads, 2);
  EXPECT_EQ(moved.uploaded_bytes, 2 * kLargeBytes);
  EXPECT_EQ(moved.downloads, 1);
  EXPECT_LT(gpu.host_waits, 40);
}

/// A loop of the host program around a call, which reads the result after every `period` calls.
class HostLoop : public Choices {
 protected:
  void run(int calls, int period) {
    for (int call = 1; call <= calls; ++call) {
      Data next(1);
      saxpy->run(Data{x, y}, next);
      x = next[0];
      if (call % period == 0) runtime::fetch(x);
    }
  }

  const Compiled saxpy = compiled("saxpy", machine);
  runtime::Datum x = floats(kLarge);
  const runtime::Datum y = floats(kLarge);
};

TEST_F(HostLoop, OnItsOwnResultsMovesToTheGpuOnce) {
  run(1000, 100);
  EXPECT_GT(gpu.launches, 850);
  EXPECT_EQ(saxpy->statistics().transfers.uploads, 2);
}

TEST_F(HostLoop, ThatReadsEveryResultComesBack) {
  run(500, 1);
  const int launches = gpu.launches;
  run(500, 1);
  EXPECT_LT(launches, 50);
  EXPECT_EQ(gpu.launches, launches);
}

TEST_F(HostLoop, ThatRewritesItsArraysComesBack) {
  for (int call = 0; call < 1000; ++call) {
    run(1, 1);
    runtime::withdraw(*x.storage);
    runtime::withdraw(*y.storage);
  }
  EXPECT_LE(gpu.launches, 1);
}

TEST_F(Choices, ALoopOfUnknownLengthMovesOnceItHasRunLong) {
  const auto limits = [](std::int64_t trips) {
    runtime::Datum array = allocate_array(ScalarType::I64, {1});
    Scalar::of_int(ScalarType::I64, trips).store(array.data());
    return array;
  };
  const Compiled relax = compiled("relax_while", machine);
  relax({floats(kLarge), floats(kLarge), limits(3)});
  EXPECT_EQ(gpu.launches, 0);

  const auto arguments = [&] { return Data{floats(kLarge), floats(kLarge), limits(5000)}; };
  const double first = virtual_seconds(relax, arguments());
  EXPECT_EQ(relax->statistics().transfers.uploads, 2);
  EXPECT_LT(first, 0.25 * seconds_on(0, "auto", "relax_while", arguments));
  machine.host_launches.clear();
  relax(arguments());
  EXPECT_THAT(machine.host_launches, IsEmpty());
}

TEST_F(Choices, AMixedProgramBeatsAllOnTheHostAndAllOnTheGpu) {
  const auto arguments = [&] { return Data{floats(1 << 22), floats(4 * kLarge), floats(4 * kLarge), rounds}; };
  constexpr int kEarlier = 12;
  const double chosen = seconds_on(1, "auto", "mixed", arguments, kEarlier);
  EXPECT_LT(chosen, 0.6 * seconds_on(0, "auto", "mixed", arguments, kEarlier));
  EXPECT_LT(chosen, 0.6 * seconds_on(1, "cuda:0", "mixed", arguments, kEarlier));
}

TEST_F(Choices, CallsThatEachGainLittleSetTheGpuUpInTheEnd) {
  const Compiled heavy = compiled("heavy", machine);
  const Data arguments{floats(1 << 19), rounds};
  heavy(arguments);
  EXPECT_EQ(machine.searches, 0);
  for (int call = 0; call < 100; ++call) virtual_seconds(heavy, arguments);
  EXPECT_GT(gpu.launches, 40);
  EXPECT_EQ(machine.searches, 1);
}

TEST_F(Choices, AnInputThatLiesOnTheGpuIsUsedThere) {
  const compile::Program make(stage(kSimulatedPrograms, "saxpy"), machine.options("cuda:0"));
  const Compiled saxpy = compiled("saxpy", machine);
  for (int call = 0; call < 100; ++call) {
    Data made(1);
    make.run(Data{floats(kLarge), floats(kLarge)}, made);
    Data other(1);
    make.run(Data{made[0], made[0]}, other);
    saxpy({made[0], other[0]});
  }
  const runtime::TransferCounts moved = saxpy->statistics().transfers;
  EXPECT_EQ(moved.uploads, 0);
  EXPECT_LT(moved.downloads, 150) << "the host needs two for each call, and the GPU one";
}

TEST_F(Choices, AGpuThatIsSlowerThanItLooksLosesTheWork) {
  gpu.slowness = 200;
  const Compiled relax = compiled("relax", machine);
  relax({floats(kLarge), floats(kLarge), integer(1000)});
  EXPECT_GT(gpu.launches, 0);
  EXPECT_LT(gpu.launches, 10);
}

TEST_F(Choices, OneThreadIsUsedWhereForkingProvesDear) {
  const auto launches_alone = [&](double fork_seconds) {
    SimulatedMachine host(0);
    host.fork_seconds = fork_seconds;
    compiled("relax", host)({floats(1 << 17), floats(1 << 17), integer(1000)});
    return host.host_launches[1];
  };
  EXPECT_LT(launches_alone(2e-6), 50);
  EXPECT_GT(launches_alone(200e-6), 950);
}

TEST_F(Choices, ALargeMapOrReduceIsSplitWhereThatPays) {
  const auto arguments = [&] { return Data{floats(8 * kLarge), rounds}; };
  for (const char* entry : {"heavy", "heavy_total"}) {
    constexpr int kEarlier = 40;
    EXPECT_LT(seconds_on(3, "auto", entry, arguments, kEarlier),
              0.6 * seconds_on(1, "auto", entry, arguments, kEarlier))
        << entry;
  }
  SimulatedMachine two(2);
  compiled("relax", two)({floats(kLarge), floats(kLarge), integer(1000)});
  EXPECT_THAT((std::array{two.gpus[0].launches, two.gpus[1].launches}), ElementsAre(1000, 0));
}

TEST_F(Choices, ReportsGiveEachPredictionAndTheChoice) {
  const Compiled relax = compiled("relax", machine);
  relax({floats(kLarge), floats(kLarge), integer(1000)});
  const compile::KernelReport report = relax->kernels().back();
  EXPECT_EQ(report.device, "cuda:0");
  EXPECT_EQ(report.choice, "cuda:0");
  ASSERT_EQ(report.predictions.size(), 3);
  EXPECT_EQ(report.predictions[1].device, "cpu, 8 threads");
  EXPECT_LT(report.predictions[2].seconds, report.predictions[1].seconds);
}

}  // namespace
}  // namespace weft::tests
