#include "runtime/pool.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <limits>
#include <set>
#include <thread>
#include <vector>

#include "runtime/storage.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t kMegabyte = std::size_t{1} << 20;

std::uintptr_t address_of(const StorageRef& storage) { return reinterpret_cast<std::uintptr_t>(storage->data); }

TEST(Pool, BlocksAreAlignedLargeEnoughAndSeparate) {
  std::vector<StorageRef> blocks;
  for (std::size_t size = 1; size <= 4 * kMegabyte; size *= 2) {
    for (const std::size_t bytes : {size - 1, size, size + 1, size + size / 3}) {
      const StorageRef block = try_allocate(bytes);
      ASSERT_TRUE(block && block.is_writable());
      EXPECT_EQ(address_of(block) % 64, 0U);
      EXPECT_GE(block->capacity, bytes);
      EXPECT_LE(block->capacity, bytes + bytes / 4 + 64);
      std::memset(block->data, static_cast<int>(blocks.size()), block->capacity);
      blocks.push_back(block);
    }
  }
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    EXPECT_EQ(blocks[k]->data[0], static_cast<std::byte>(k));
    EXPECT_EQ(blocks[k]->data[blocks[k]->capacity - 1], static_cast<std::byte>(k));
  }
}

TEST(Pool, FreedBlocksComeBackWithTheirContents) {
  trim_pool();
  for (const std::size_t bytes : {std::size_t{100}, 3 * kMegabyte}) {
    try_allocate(bytes)->data[bytes - 1] = std::byte{42};
    EXPECT_EQ(try_allocate(bytes)->data[bytes - 1], std::byte{42});
  }
}

TEST(Pool, EqualLargeBlocksStartInDifferentCacheSets) {
  trim_pool();
  std::vector<StorageRef> blocks;
  std::set<std::uintptr_t> offsets;
  for (int k = 0; k < 8; ++k) offsets.insert(address_of(blocks.emplace_back(try_allocate(4 * kMegabyte))) % 4096);
  EXPECT_EQ(offsets.size(), 8U);
}

TEST(Pool, RefusesMoreThanTheMachineHolds) {
  EXPECT_FALSE(try_allocate(std::size_t{1} << 46));
  EXPECT_FALSE(try_allocate(std::numeric_limits<std::size_t>::max()));
  // None of these is touched, so the system itself would go on granting them.
  std::vector<StorageRef> blocks;
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  while (blocks.size() < 100 && (blocks.empty() || blocks.back())) blocks.push_back(try_allocate(memory / 4));
  EXPECT_FALSE(blocks.back());
  blocks.clear();
  EXPECT_TRUE(try_allocate(kMegabyte));
}

TEST(Pool, GivesKeptBlocksBackBeforeFailing) {
  const auto allocate_under_a_limit = [] {
    trim_pool();
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * getpagesize() + 200 * kMegabyte;
    const rlimit limit{bytes, bytes};
    setrlimit(RLIMIT_AS, &limit);
    const bool first = static_cast<bool>(try_allocate(96 * kMegabyte));
    const bool second = static_cast<bool>(try_allocate(160 * kMegabyte));
    std::_Exit(first && second && !try_allocate(256 * kMegabyte) ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(allocate_under_a_limit(), testing::ExitedWithCode(0), "");
}

TEST(Pool, BorrowedBytesAreNeitherWritableNorCounted) {
  reset_pool_statistics();
  const std::vector<std::byte> bytes(kMegabyte);
  const StorageRef borrowed = borrow(bytes.data(), bytes.size());
  EXPECT_EQ(borrowed->data, bytes.data());
  EXPECT_FALSE(borrowed.is_writable());
  EXPECT_NE(borrow(nullptr, 0)->data, nullptr);
  EXPECT_EQ(pool_statistics().allocations, 0);
  EXPECT_TRUE(try_allocate(8).is_writable());
}

TEST(Pool, CountsAcrossThreadsAndWhileOneEnds) {
  reset_pool_statistics();
  StorageRef replaced = try_allocate(1024);
  StorageRef handed_over = try_allocate(256);
  std::thread([&] {
    // Made before the thread's cache, and so destroyed after it.
    static thread_local StorageRef held_to_the_end;
    held_to_the_end = std::move(handed_over);
    replaced = try_allocate(64);
  }).join();
  const PoolStatistics statistics = pool_statistics();
  EXPECT_EQ(statistics.allocations, 3);
  EXPECT_EQ(statistics.live_bytes, 64);
  EXPECT_EQ(statistics.peak_bytes, 1024 + 256 + 64);
}

}  // namespace
}  // namespace weft::runtime
