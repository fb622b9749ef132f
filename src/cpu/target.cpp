#include "cpu/target.hpp"

#include <llvm-c/TargetMachine.h>

#include <algorithm>

#include "cpu/llvm_text.hpp"
#include "cpu/variant_target.hpp"

namespace weft::cpu {
namespace {

Target describe(std::string cpu, std::string features) {
  Target target{.triple = take_message(LLVMGetDefaultTargetTriple()), .cpu = std::move(cpu)};
  target.features = std::move(features);
#if defined(__aarch64__)
  target.isa = Isa::Neon;
  target.has_fma = true;
#else
  const auto has = [list = target.features + ","](const std::string& feature) {
    return list.find("+" + feature + ",") != std::string::npos;
  };
  target.has_fma = has("avx2") && has("fma");
  if (has("sse4.1")) target.isa = Isa::Sse4;
  if (target.has_fma) target.isa = Isa::Avx2;
  if (has("avx512f") && has("avx512vl") && has("avx512bw") && has("avx512dq")) target.isa = Isa::Avx512;
#endif
  target.register_bits = target.isa == Isa::Avx512 ? 512 : target.isa == Isa::Avx2 ? 256 : 128;
  target.vector_bits = target.register_bits;
  target.vector_registers = target.isa == Isa::Avx512 || target.isa == Isa::Neon ? 32 : 16;
  return target;
}

}  // namespace

Target Target::host(int vector_bits) {
  static const Target kHost = describe(take_message(LLVMGetHostCPUName()), take_message(LLVMGetHostCPUFeatures()));
  Target target = kHost.isa == Isa::Avx512 && vector_bits == 256 ? host_limited_to(Isa::Avx2) : kHost;
  if (vector_bits != 0) target.vector_bits = vector_bits;
  target.register_bits = std::clamp(target.vector_bits, 128, target.register_bits);
  return target;
}

Target Target::host_limited_to(Isa isa) {
  switch (isa) {
    case Isa::Sse2: return describe("x86-64", "+sse2");
    case Isa::Sse4: return describe("x86-64", "+sse4.1");
    case Isa::Avx2: return describe("x86-64", "+sse4.1,+avx2,+fma");
    default: return host();
  }
}

Target target_for(runtime::CpuVariant variant) {
  const std::string avx2 = "+sse4.1,+avx2,+fma";
  switch (variant) {
    case runtime::CpuVariant::Avx512: return describe("x86-64-v4", avx2 + ",+avx512f,+avx512vl,+avx512bw,+avx512dq");
    case runtime::CpuVariant::Avx2: return describe("x86-64-v3", avx2);
    default: return Target::host_limited_to(Isa::Sse2);
  }
}

}  // namespace weft::cpu
