#include "runtime/disk_cache.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <weft/error.hpp>

#include "../temporary_folder.hpp"
#include "runtime/cache_settings.hpp"
#include "support/digest.hpp"

namespace weft::runtime {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::int64_t kBlock = 4096;
constexpr uid_t kNobody = 65534;

class OnDisk : public ::testing::Test {
 protected:
  std::vector<fs::path> entries() const {
    std::vector<fs::path> paths;
    for (const auto& file : fs::directory_iterator(folder)) {
      if (file.path().extension() == ".kernel") paths.push_back(file);
    }
    return paths;
  }

  /// The name within `root` of the only entry.
  std::string entry() const { return "a/kernels/" + entries().at(0).filename().string(); }

  /// The clock of files is too coarse for a test.
  void let_time_pass() const {
    for (const fs::path& path : entries()) fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  }

  const testing::TemporaryFolder root;
  const std::string folder = root.path("a/kernels");
  const DiskCache cache{folder, 16 * kBlock};
};

TEST(Digest, TellsWhereThePartsMeet) {
  EXPECT_NE(digest_of({"ab", "c"}), digest_of({"a", "bc"}));
  EXPECT_EQ(digest_of({}), "99aa06d3014798d86001c324468d497f");  // XXH3-128 of nothing.
}

TEST(Digest, ProgramsAndLibrariesHaveBuildIdsOfTheirOwn) {
  const std::string_view own = build_id_at(&kBlock);
  EXPECT_GE(own.size(), 8U);
  EXPECT_NE(build_id_at(stdin), own);
  EXPECT_EQ(build_id_at(nullptr), "");
}

TEST_F(OnDisk, GivesBackWhatWasStoredAndKeepsItPrivate) {
  EXPECT_EQ(cache.find("key"), std::nullopt);
  EXPECT_FALSE(fs::exists(folder));
  const std::string code("co\0de", 5);
  cache.store("key", code);
  EXPECT_EQ(cache.find("key"), code);
  EXPECT_EQ(cache.find("other"), std::nullopt);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(root.path(entry())).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(OnDisk, EveryChangedByteAndEveryOtherLengthIsAMiss) {
  cache.store("key", "some code");
  const std::string whole = root.read(entry());
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, at), whole + std::string(at + 1, '\0')}) {
      root.write(entry(), damaged);
      EXPECT_EQ(cache.find("key"), std::nullopt) << at;
    }
  }
  cache.store("key", "some code");
  EXPECT_EQ(cache.find("key"), "some code");
}

TEST_F(OnDisk, AnEntryUnderAnothersNameIsAMiss) {
  cache.store("first", "one");
  const std::string first = root.read(entry());
  cache.clear();
  cache.store("second", "two");
  root.write(entry(), first);
  EXPECT_EQ(cache.find("second"), std::nullopt);
}

TEST_F(OnDisk, OnlyPlainPrivateFilesAreRead) {
  cache.store("key", "code");
  const std::string path = root.path(entry());
  fs::permissions(path, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(cache.find("key"), std::nullopt);
  fs::remove(path);
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("key", "code");
  EXPECT_EQ(cache.find("key"), "code");
}

TEST_F(OnDisk, AFolderThatOthersCanWriteIsNeitherReadNorWritten) {
  cache.store("key", "code");
  for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(folder, fs::perms::owner_all | others);
    EXPECT_EQ(cache.find("key"), std::nullopt);
    cache.store("other", "code");
    EXPECT_EQ(entries().size(), 1U);
    EXPECT_EQ(cache.summary().problem, "the folder can be written by other users");
    EXPECT_THAT([&] { cache.clear(); }, ThrowsMessage<Error>(HasSubstr("can be written by other users")));
  }
}

TEST_F(OnDisk, AnotherUsersFolderIsNotRead) {
  cache.store("key", "code");
  if (chown(folder.c_str(), kNobody, kNobody) != 0) GTEST_SKIP() << "only root can give a folder away";
  EXPECT_EQ(cache.find("key"), std::nullopt);
  EXPECT_EQ(cache.summary().problem, "the folder belongs to another user");
}

TEST_F(OnDisk, AReadOnlyFolderStillServes) {
  cache.store("key", "code");
  const auto as_plain_user = [&] {
    if (geteuid() == 0) {
      fs::permissions(root.path(""), fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
      for (const auto& file : fs::recursive_directory_iterator(root.path(""))) {
        if (chown(file.path().c_str(), kNobody, kNobody) != 0) _exit(2);
      }
      if (seteuid(kNobody) != 0) _exit(2);
    }
    fs::permissions(folder, fs::perms::owner_write, fs::perm_options::remove);
    cache.store("other", "code");
    const bool is_right = cache.find("key") == "code" && !cache.find("other") && !cache.takes_entries();
    fs::permissions(folder, fs::perms::owner_all);
    _exit(is_right ? 0 : 1);
  };
  EXPECT_EXIT(as_plain_user(), ::testing::ExitedWithCode(0), "");
}

TEST_F(OnDisk, AWriteThatCannotFinishLeavesNothing) {
  const auto with_little_room = [&] {
    const rlimit limit{100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    cache.store("key", std::string(1000, 'x'));
    _exit(0);
  };
  EXPECT_EXIT(with_little_room(), ::testing::ExitedWithCode(0), "");
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(OnDisk, TheLeastRecentlyUsedGoFirst) {
  for (int k = 0; k < 50; ++k) {
    cache.store(std::to_string(k), "code");
    let_time_pass();
    EXPECT_TRUE(cache.find("0")) << k;
    EXPECT_LE(entries().size(), 16U);
  }
  for (int k = 1; k < 35; ++k) EXPECT_FALSE(cache.find(std::to_string(k))) << k;
  for (int k = 37; k < 50; ++k) EXPECT_TRUE(cache.find(std::to_string(k))) << k;
}

TEST_F(OnDisk, TheLimitHoldsWhenItShrinksOrTheTallyIsLost) {
  for (int k = 0; k < 16; ++k) cache.store(std::to_string(k), "code");
  fs::remove(folder + "/blocks-in-use");
  cache.store("new", "code");
  EXPECT_LE(entries().size(), 16U);
  const DiskCache smaller(folder, 4 * kBlock);
  smaller.store("newer", "code");
  EXPECT_EQ(entries().size(), 4U);
  smaller.store("too large", std::string(4 * kBlock, 'x'));
  EXPECT_FALSE(smaller.find("too large"));
  EXPECT_EQ(entries().size(), 4U);
}

TEST_F(OnDisk, ClearingTakesUnfinishedEntriesAndNothingElse) {
  cache.store("key", "code");
  root.write(entry() + ".123-456", "half");
  root.write("a/kernels/notes.kernel", "mine");
  EXPECT_EQ(cache.clear().entries, 2);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  EXPECT_EQ(root.read("a/kernels/notes.kernel"), "mine");
}

TEST_F(OnDisk, ProcessesThatStoreAndEvictAtOnceNeverSeeWrongCode) {
  std::vector<pid_t> children;
  for (int child = 0; child < 6; ++child) {
    children.push_back(fork());
    if (children.back() != 0) continue;
    for (int k = 0; k < 200; ++k) {
      const std::string key = std::to_string((7 * k + child) % 24);
      const std::string code = std::string(5000, 'x') + key;
      if (cache.find(key).value_or(code) != code) _exit(1);
      cache.store(key, code);
    }
    _exit(0);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_GT(cache.summary().entries, 0);
  EXPECT_LE(cache.summary().bytes, (16 + 2 * std::ssize(children)) * kBlock);
}

TEST(CacheLimit, IsBytesWithAnOptionalUnit) {
  const auto limit_for = [](const char* text) {
    setenv("WEFT_CACHE_SIZE", text, 1);
    return cache_limit();
  };
  EXPECT_EQ(limit_for(""), 256 << 20);
  EXPECT_EQ(limit_for("5000"), 5000);
  for (const char* text : {"1536k", "1.5M", "1.5MB", "1.5 MiB"}) EXPECT_EQ(limit_for(text), 3 << 19) << text;
  for (const char* text : {"-1", "big", "1X", "1,5G", "nan", "1e999"})
    EXPECT_THAT([&] { limit_for(text); }, ThrowsMessage<Error>(HasSubstr("WEFT_CACHE_SIZE must be"))) << text;
  EXPECT_EQ(limit_for("0"), 0);
}

}  // namespace
}  // namespace weft::runtime
