#pragma once

#include <llvm-c/Core.h>

#include <memory>
#include <string>

namespace weft::cpu {

/// Copies and frees text that LLVM allocated. Null gives an empty string.
inline std::string take_message(char* message) {
  std::string text = message == nullptr ? "" : message;
  LLVMDisposeMessage(message);
  return text;
}

inline std::string take_bytes(LLVMMemoryBufferRef buffer) {
  const std::unique_ptr<LLVMOpaqueMemoryBuffer, void (*)(LLVMMemoryBufferRef)> owner(buffer, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

}  // namespace weft::cpu
