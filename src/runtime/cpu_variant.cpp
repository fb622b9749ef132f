#include "runtime/cpu_variant.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>

#include "runtime/resources.hpp"

namespace weft::runtime {
namespace {

#if defined(__x86_64__)
/// A virtual machine may have AVX2 and hide these. Without LZCNT, its instruction runs as another.
bool has_rest_of_level_3() {
  const auto has = [](unsigned leaf, unsigned wanted) {
    unsigned unused = 0;
    unsigned features = 0;
    return __get_cpuid(leaf, &unused, &unused, &features, &unused) != 0 && (features & wanted) == wanted;
  };
  return has(1, bit_MOVBE | bit_F16C | bit_POPCNT) && has(0x80000001, bit_LZCNT);
}
#endif

}  // namespace

CpuVariant best_cpu_variant() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") && has_rest_of_level_3();
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512cd");
  if (has_avx2) return has_avx512 ? CpuVariant::Avx512 : CpuVariant::Avx2;
#endif
  return CpuVariant::Baseline;
}

std::optional<CpuVariant> asked_cpu_variant() {
  const std::string name = from_environment("WEFT_CPU_VARIANT");
  if (name.empty()) return std::nullopt;
  const auto* const found = std::ranges::find(kCpuVariantNames, name);
  if (found == kCpuVariantNames.end())
    fail_at(nullptr, "WEFT_CPU_VARIANT must be baseline, avx2 or avx512, not '" + name + "'");
  const auto variant = static_cast<CpuVariant>(found - kCpuVariantNames.begin());
  if (variant > best_cpu_variant()) fail_at(nullptr, "this processor lacks " + name + ", which WEFT_CPU_VARIANT names");
  return variant;
}

}  // namespace weft::runtime
