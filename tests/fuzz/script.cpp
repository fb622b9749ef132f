// libFuzzer's entry point for `.weft` text: it is parsed, and each entry point is staged. A refusal is fine.

#include "text/script.hpp"

#include <cstdint>
#include <weft/error.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  // Random text must not name this machine's files.
  if (text.find("import") != std::string::npos) return 0;
  try {
    weft::text::Script::parse("input.weft", text).check();
  } catch (const weft::Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
