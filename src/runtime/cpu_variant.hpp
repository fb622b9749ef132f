#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weft::runtime {

/// The kinds of x86-64 processor that an exported library has code for. Each runs the code of those before it.
enum class CpuVariant : std::uint8_t { Baseline, Avx2, Avx512 };

constexpr std::array<std::string_view, 3> kCpuVariantNames = {"baseline", "avx2", "avx512"};

/// The last that this processor and its operating system can run. On other architectures, Baseline.
inline CpuVariant best_cpu_variant() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512cd");
  if (has_avx2) return has_avx512 ? CpuVariant::Avx512 : CpuVariant::Avx2;
#endif
  return CpuVariant::Baseline;
}

constexpr int vector_bits_of(CpuVariant variant) { return 128 << static_cast<int>(variant); }

}  // namespace weft::runtime
