#include "image/image.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "image/compression.hpp"

namespace weft::image {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

runtime::Plan small_plan() {
  const auto file = std::make_shared<SourceFile>(SourceFile{"a.weft", "def main(x: i64) = x"});
  const auto caller = std::make_shared<Site>(Site{file, 1, 5, "main"});
  const auto site = std::make_shared<Site>(Site{file, 1, 20, "inner", caller});
  runtime::Plan plan;
  plan.functions = {{7, {0, ~std::uint64_t{0}, std::uint64_t{1} << 63}, {{.message = -1, .operands = {300, -2}}}}};
  plan.kernels = {{.site = site, .cost = {.constants = {0.1, -0.0, INFINITY}}}};
  plan.messages = {{site, "{} is odd", {ScalarType::U8}}, {nullptr, std::string("a\0b", 3)}};
  return plan;
}

std::string small_image() { return to_bytes({.entries = {{.by_variant = {{.for_host = {small_plan(), {-1}}}}}}}); }

TEST(Image, APlanKeepsItsValuesAndWhatItShares) {
  const runtime::Plan before = small_plan();
  const runtime::Plan after = round_trip(before);
  EXPECT_EQ(after.functions[0].constants, before.functions[0].constants);
  EXPECT_EQ(after.functions[0].instructions[0].message, -1);
  EXPECT_THAT(after.functions[0].instructions[0].operands, testing::ElementsAre(300, -2));
  EXPECT_EQ(after.kernels[0].cost.constants, before.kernels[0].cost.constants);
  EXPECT_TRUE(std::signbit(after.kernels[0].cost.constants[1]));
  EXPECT_EQ(describe_error(after.messages[0].site, "x"), describe_error(before.messages[0].site, "x"));
  EXPECT_EQ(after.kernels[0].site, after.messages[0].site);
  EXPECT_EQ(after.messages[1].site, nullptr);
  EXPECT_EQ(after.messages[1].pattern, before.messages[1].pattern);
}

TEST(Image, KeepsALongChainOfCalls) {
  runtime::Plan plan{.messages = {{}}};
  SitePtr& site = plan.messages[0].site;
  for (int line = 1; line <= 5000; ++line) site = std::make_shared<Site>(Site{.line = line, .caller = site});
  int line = 5000;
  for (SitePtr each = round_trip(plan).messages[0].site; each; each = each->caller) ASSERT_EQ(each->line, line--);
  EXPECT_EQ(line, 0);
}

TEST(Image, RefusesAnotherVersionAndAnyOtherLength) {
  std::string bytes = small_image();
  EXPECT_EQ(to_bytes(from_bytes(bytes)), bytes);
  for (std::size_t size = 0; size < bytes.size(); ++size) EXPECT_THROW(from_bytes(bytes.substr(0, size)), Error);
  EXPECT_THROW(from_bytes(bytes + 'x'), Error);
  bytes[bytes.find('\n') + 1] += 2;
  EXPECT_THAT([&] { from_bytes(bytes); }, ThrowsMessage<Error>(HasSubstr("version " + std::to_string(kVersion + 1))));
}

TEST(Compression, NoticesAnyDamage) {
  const std::string bytes = small_image();
  const std::string packed = compressed(bytes);
  EXPECT_EQ(expanded(packed), bytes);
  for (std::size_t size = 0; size < packed.size(); ++size) EXPECT_THROW(expanded(packed.substr(0, size)), Error);
  std::string changed = packed;
  changed[changed.size() / 2] ^= 1;
  EXPECT_THROW(expanded(changed), Error);
}

TEST(TextPool, StoresEachLineOnce) {
  const std::vector<std::string> texts = {"a\nb\nc\n", "a\nB\nc\nlast", "", "\n\n", "a\nb\nc\n"};
  TextPoolWriter writer;
  for (const std::string& text : texts) EXPECT_EQ(writer.pool().text(writer.add(text)), text);
  EXPECT_EQ(writer.pool().lines.size(), 6);
  EXPECT_EQ(writer.pool().texts.size(), 4);
}

}  // namespace
}  // namespace weft::image
