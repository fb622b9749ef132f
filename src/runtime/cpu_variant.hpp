#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weft::runtime {

/// The kinds of x86-64 processor that an exported library has code for. Each runs the code of those before it.
enum class CpuVariant : std::uint8_t { Baseline, Avx2, Avx512 };

constexpr std::array<std::string_view, 3> kCpuVariantNames = {"baseline", "avx2", "avx512"};

/// The last that this processor and its operating system can run. On other architectures, Baseline.
CpuVariant best_cpu_variant();

/// The one that WEFT_CPU_VARIANT names, if it is set. Throws Error unless this processor can run it.
std::optional<CpuVariant> asked_cpu_variant();

constexpr int vector_bits_of(CpuVariant variant) { return 128 << static_cast<int>(variant); }

}  // namespace weft::runtime
