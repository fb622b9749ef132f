#pragma once

#include <llvm-c/Core.h>

#include <string>

namespace weft::cpu {

/// Copies and frees text that LLVM allocated. Null gives an empty string.
inline std::string take_message(char* message) {
  std::string text = message == nullptr ? "" : message;
  LLVMDisposeMessage(message);
  return text;
}

}  // namespace weft::cpu
