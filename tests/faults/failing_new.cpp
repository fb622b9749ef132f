#include <cstdlib>
#include <new>

#include "countdown.hpp"

weft::tests::Countdown& weft::tests::heap_countdown() {
  static constinit Countdown countdown;
  return countdown;
}

// The other forms of new and delete call these.

void* operator new(std::size_t bytes) {
  void* const block = operator new(bytes, std::nothrow);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return weft::tests::heap_countdown().is_due() ? nullptr : std::malloc(bytes == 0 ? 1 : bytes);
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
