#include "support/thread_stack.hpp"

#include <pthread.h>

namespace weft {
namespace {

std::span<const std::byte> ask_system() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* bottom = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &bottom, &bytes);
  pthread_attr_destroy(&attributes);
  return {static_cast<const std::byte*>(bottom), bytes};
}

}  // namespace

std::span<const std::byte> thread_stack() {
  thread_local const std::span<const std::byte> kStack = ask_system();
  return kStack;
}

}  // namespace weft
