#include "exporter/runtime_object.hpp"

asm(".pushsection .rodata\n"
    "weft_runtime_object: .incbin \"" WEFT_RUNTIME_OBJECT
    "\"\n"
    "weft_runtime_object_end:\n"
    ".popsection\n");

extern "C" [[gnu::visibility("hidden")]] const char weft_runtime_object[];
extern "C" [[gnu::visibility("hidden")]] const char weft_runtime_object_end[];

namespace weft::exporter {

std::string_view runtime_object() { return {weft_runtime_object, weft_runtime_object_end}; }

}  // namespace weft::exporter
