#include "cluster/local_share.hpp"

#include <gtest/gtest.h>

#include "runtime/machine.hpp"

namespace weft::cluster {
namespace {

TEST(LocalShare, TheProcessesOfAMachineGoRoundItsGpus) {
  const std::size_t gpus = drivers::discover(drivers::Dialect::Cuda).drivers.size();
  if (gpus < 2) GTEST_SKIP() << "it needs two CUDA devices";
  for (int local_rank = 0; local_rank < 3; ++local_rank) {
    runtime::Machine& machine = *with_local_share({}, {.rank = 5, .size = 8, .local_rank = local_rank}).machine;
    const std::string own = "cuda:" + std::to_string(local_rank % gpus);
    EXPECT_EQ(machine.find("cuda", nullptr, "").properties().name, own);
    EXPECT_EQ(machine.find("cuda:0", nullptr, "").properties().name, "cuda:0");
    ASSERT_EQ(machine.candidates().size(), 1);
    EXPECT_EQ(machine.candidates()[0]->properties().name, own);
  }
}

}  // namespace
}  // namespace weft::cluster
