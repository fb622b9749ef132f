#pragma once

#include <cstdint>
#include <string>

#include "support/scalar.hpp"

namespace weft::cpu {

constexpr int kCacheLine = 64;

/// The families of vector instructions that code generation tells apart. Each x86 one includes those before it.
enum class Isa : std::uint8_t { Sse2, Sse4, Avx2, Avx512, Neon };

/// The processor that code is made for.
struct Target {
  std::string triple;
  std::string cpu;
  std::string features;  ///< In LLVM's spelling.
  Isa isa = Isa::Sse2;
  int register_bits = 128;  ///< The widest vector that the code may keep in one register.
  int vector_bits = 128;    ///< The width to schedule for. It differs from register_bits only in tests.
  int vector_registers = 16;
  bool has_fma = false;

  /// This machine. A `vector_bits` other than 0 may be narrower or wider than its registers. With 256, one
  /// that has AVX-512 makes the code of one that has only AVX2, so that tests reach both.
  static Target host(int vector_bits = 0);
  /// This machine without the instructions beyond `isa`, which it must have. For tests.
  static Target host_limited_to(Isa isa);

  bool is_x86() const { return isa != Isa::Neon; }
  bool has_many_registers() const { return vector_registers > 16; }
};

}  // namespace weft::cpu
