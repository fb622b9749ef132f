#include <gmock/gmock.h>

#include <numeric>

#include "support/interruption.hpp"
#include "support/site.hpp"
#include "thread_group.hpp"

namespace weft::cluster {
namespace {

using testing::Each;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Sends `length` ints, each the sender's rank, to the next process, and returns those of the one before.
std::vector<int> pass_on(Communicator& c, std::size_t length) {
  const std::vector<int> mine(length, c.rank());
  std::vector<int> theirs(length, -1);
  std::vector<std::span<const std::byte>> sends(c.size());
  std::vector<std::span<std::byte>> receives(c.size());
  sends[(c.rank() + 1) % c.size()] = std::as_bytes(std::span(mine));
  receives[(c.rank() + c.size() - 1) % c.size()] = std::as_writable_bytes(std::span(theirs));
  c.exchange(sends, receives);
  return theirs;
}

TEST(Communicator, GathersInProcessOrder) {
  for (const int size : {1, 2, 3, 5, 8}) {
    std::vector<int> ranks(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    on_threads(size, [&](Communicator& c) {
      EXPECT_THAT(c.all_gather(c.rank()), ElementsAreArray(ranks));
      EXPECT_EQ(c.bytes_sent(), (size - 1) * sizeof(int));
      EXPECT_EQ(c.broadcast(c.rank() == 0 ? "first" : "another"), "first");
    });
  }
}

TEST(Communicator, ALongMessageTravelsInPieces) {
  on_threads(2, [](Communicator& c) {
    const std::vector<int> theirs = pass_on(c, detail::Transport::kMostBytes / sizeof(int) + 3);
    EXPECT_EQ(std::count(theirs.begin(), theirs.end(), 1 - c.rank()), theirs.size());
    EXPECT_EQ(c.messages_sent(), 1);
  });
}

TEST(Communicator, AFailureAtAnyStepReachesAllAndLeavesNothingBehind) {
  on_threads(4, [](Communicator& c) {
    for (int failing = 0; failing < 12; ++failing) {
      const auto work = [&] {
        for (int step = 0; step < 3; ++step) {
          if (step * 4 + c.rank() == failing) fail_at(nullptr, std::to_string(failing));
          if (step < 2) pass_on(c, 5);
        }
      };
      EXPECT_THAT([&] { c.together(work); }, ThrowsMessage<Error>("error: " + std::to_string(failing)));
      EXPECT_THAT(pass_on(c, 2), Each((c.rank() + 3) % 4));
    }
  });
}

TEST(Communicator, TheEarliestFailureOfTheFirstProcessWins) {
  on_threads(4, [](Communicator& c) {
    const auto work = [&] {
      if (c.rank() == 0) c.exchange(std::vector<std::span<const std::byte>>(4), std::vector<std::span<std::byte>>(4));
      fail_at(nullptr, std::to_string(c.rank()));
    };
    EXPECT_THAT([&] { c.together(work); }, ThrowsMessage<Error>("error: 1"));
  });
}

TEST(Communicator, WorkThatDoesNotCommunicateIsInterrupted) {
  on_threads(2, [](Communicator& c) {
    const auto work = [&] {
      if (c.rank() == 1) throw std::bad_alloc();
      for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) Interruption::current().throw_if_requested();
    };
    EXPECT_THAT([&] { c.together(work); }, ThrowsMessage<Error>("error: out of memory"));
  });
}

TEST(Communicator, ProcessesThatFallOutOfStepDoNotHang) {
  on_threads(3, [](Communicator& c) {
    const auto out_of_step = ThrowsMessage<Error>(HasSubstr("different paths"));
    EXPECT_THAT([&] { c.together([&] { c.rank() == 1 ? void() : c.barrier(); }); }, out_of_step);
    EXPECT_THAT([&] { pass_on(c, 1 + c.rank()); }, out_of_step);
    EXPECT_THAT(c.all_gather(1), Each(1));
  });
}

}  // namespace
}  // namespace weft::cluster
