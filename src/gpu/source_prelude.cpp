#include "gpu/source_prelude.hpp"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <map>
#include <set>

#include "gpu/source_scalars.hpp"
#include "runtime/device_kernel.hpp"

namespace weft::gpu::source {

namespace {

// All that differs between the dialects.

constexpr std::string_view kCudaStart =
    R"(// CUDA. Compile with --fmad=false, since multiplies and adds are already fused where they may be.
#pragma nv_diag_suppress 177, 186, 550
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
#define KERNEL(size) extern "C" __global__ void __launch_bounds__(size, 1)
#define HELPER static __device__ inline
#define GLOBAL
#define LOCAL
#define LOCAL_MEMORY_PARAMETER
#define WORK_ITEM threadIdx.x
#define LAUNCHED_GROUP blockIdx.x
#define LAUNCHED_GROUPS gridDim.x
)";

constexpr std::string_view kOpenClStart = R"(// OpenCL C 1.2.
#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Weverything"
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
#define KERNEL(size) __kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define HELPER static inline
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_MEMORY_PARAMETER , __local ulong2* local_memory
#define WORK_ITEM ((u32)get_local_id(0))
#define LAUNCHED_GROUP get_group_id(0)
#define LAUNCHED_GROUPS get_num_groups(0)
)";

struct Spelling {
  std::string_view name;
  std::string_view cuda;
  std::string_view opencl;
};

/// These are whole lines.
constexpr Spelling kDeclarations[] = {
    {"f32", "typedef float f32;", "typedef float f32;"},
    {"f64", "typedef double f64;", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double f64;"},
    {"local_memory", "extern __shared__ __align__(16) u8 local_memory[];", ""},
    // CUDA has an atomic addition of f64 from sm_60 on.
    {"shared_add_f64",
     "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600\n"
     "#define is_native_term_f64(x) false\n#define shared_add_f64(p, x) (x)\n#else\n"
     "#define is_native_term_f64(x) true\n#define shared_add_f64 atomicAdd\n#endif",
     "#define is_native_term_f64(x) false\n#define shared_add_f64(p, x) (x)"},
    // See needs_rejoin.
    {"REJOIN", "#define REJOIN",
     "#ifdef POCL_DEVICE_ADDRESS_BITS\n#define REJOIN BARRIER\n#else\n#define REJOIN\n#endif"},
};

/// What follows "#define NAME".
constexpr Spelling kMacros[] = {
    {"BARRIER", " __syncthreads()", " barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
    {"bits_of_f32", " __float_as_uint", " as_uint"},
    {"f32_of_bits", " __uint_as_float", " as_float"},
    {"bits_of_f64", "(x) ((u64)__double_as_longlong(x))", " as_ulong"},
    {"f64_of_bits", "(x) __longlong_as_double((i64)(x))", "(x) ((f64)as_double(x))"},
    // Oclgrind rounds twice in the plain cast.
    {"f32_of_i64", "(x) ((f32)(x))", "(x) (x < 0 ? -(f32)(0 - (u64)x) : (f32)(u64)x)"},
    {"count_ones32", " __popc", " popcount"},
    {"count_ones64", " __popcll", " popcount"},
    {"leading_zeros32", " __clz", " clz"},
    {"leading_zeros64", " __clzll", " clz"},
    {"shared_read32", "(p) (*(volatile u32*)(p))", "(p) atomic_add(p, 0U)"},
    {"shared_read64", "(p) (*(volatile u64*)(p))", "(p) shared_add64(p, 0UL)"},
    // CUDA's atomic addition of f32 flushes subnormals, which cannot matter beside a term of this size.
    {"is_native_term_f32", "(x) (!(fabs(x) < 0x1p-100f))", "(x) false"},
    {"shared_add_f32", " atomicAdd", "(p, x) (x)"},
};

/// The macros shared_NAME32 and shared_NAME64. OpenCL's functions start with atomic_ for the one, atom_ for the other.
constexpr Spelling kAtomics[] = {
    {"add", "atomicAdd", "add"}, {"exchange", "atomicExch", "xchg"}, {"replace", "atomicCAS", "cmpxchg"},
    {"min", "atomicMin", "min"}, {"max", "atomicMax", "max"},        {"and", "atomicAnd", "and"},
    {"or", "atomicOr", "or"},    {"xor", "atomicXor", "xor"},
};

constexpr std::string_view kAtomics64 = R"(#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
)";

// The same in both dialects.

struct Helper {
  std::string_view name;
  std::string_view text;
  bool (*serves)(ScalarType) = nullptr;  ///< If set, the name and text are patterns for those types.
};

static_assert(offsetof(runtime::DeviceRecord, heap_used) == 16 && offsetof(runtime::DeviceRecord, failure) == 24 &&
              sizeof(runtime::DeviceRecord) == 32 + 8 * 16);

constexpr Helper kHelpers[] = {
    {"Record", "typedef struct { u32 failed[2], heap_is_full, unused; u64 heap_used, message, details[16]; } Record;"},
    {"is_first_failure", R"(HELPER bool is_first_failure(GLOBAL Record* record, u64 turn, u64 message) {
  if (shared_exchange32(&record->failed[turn], 1U) != 0) return false;
  record->message = message;
  return true;
})"},

    // A block is used again only for the same size and element type, since C assumes that memory keeps its type.
    {"Owner", "typedef struct Owner { u32 references, shape; GLOBAL struct Owner* next; } Owner;"},
    {"size_times", R"(HELPER i64 size_times(i64 a, i64 b) {
  if (((a | b) >> 31) == 0) return a * b;
  return a < 0 || b < 0 || (b != 0 && a > 0x7fffffffffffffffL / b) ? -1 : a * b;
})"},
    {"is_possible_size", "HELPER bool is_possible_size(i64 bytes) { return (u64)bytes < (1UL << 40); }"},
    {"heap_allocate",
     R"(HELPER GLOBAL Owner* heap_allocate(GLOBAL Record* record, GLOBAL u8* heap, u64 heap_bytes, GLOBAL Owner** spare,
                                   i64 bytes, u32 type) {
  if (!is_possible_size(bytes)) return 0;
  const u32 order = bytes <= 16 ? 4 : 64 - (u32)leading_zeros64((u64)(bytes - 1));
  const u32 shape = order << 8 | type;
  GLOBAL Owner* before = 0;
  GLOBAL Owner* owner = *spare;
  for (; owner != 0 && owner->shape != shape; owner = owner->next) before = owner;
  if (owner == 0) {
    const u64 size = 16 + (1UL << order);
    const u64 start = shared_add64(&record->heap_used, size);
    if (size > heap_bytes || start > heap_bytes - size) return 0;
    owner = (GLOBAL Owner*)(heap + start);
    owner->shape = shape;
  } else if (before == 0) {
    *spare = owner->next;
  } else {
    before->next = owner->next;
  }
  owner->references = 1;
  return owner;
})"},
    {"heap_elements", "HELPER GLOBAL u8* heap_elements(GLOBAL Owner* owner) { return (GLOBAL u8*)owner + 16; }"},
    {"heap_retain", "HELPER void heap_retain(GLOBAL Owner* owner) { if (owner != 0) ++owner->references; }"},
    {"heap_is_unique",
     "HELPER bool heap_is_unique(GLOBAL Owner* owner) { return owner != 0 && owner->references == 1; }"},
    {"heap_release", R"(HELPER void heap_release(GLOBAL Owner* owner, GLOBAL Owner** spare) {
  if (owner == 0 || --owner->references != 0) return;
  owner->next = *spare;
  *spare = owner;
})"},

    // The first of a name counts. GPUs divide in software, and 64 bits take several times as long as 32.
    {"div_i64", R"(HELPER i64 div_i64(i64 a, i64 b) {
  if (((a | b) >> 32) == 0) return div_u32((u32)a, (u32)b);
  return b == 0 ? 0 : b == -1 ? (i64)(0 - (u64)a) : a / b;
})"},
    {"rem_i64", R"(HELPER i64 rem_i64(i64 a, i64 b) {
  if (((a | b) >> 32) == 0) return rem_u32((u32)a, (u32)b);
  return b == 0 || b == -1 ? 0 : a % b;
})"},
    {"div_$T", "HELPER $T div_$T($T a, $T b) { return b == 0 ? 0 : b == -1 ? ($T)(0 - ($W)a) : a / b; }", is_signed},
    {"rem_$T", "HELPER $T rem_$T($T a, $T b) { return b == 0 || b == -1 ? 0 : a % b; }", is_signed},
    {"div_$T", "HELPER $T div_$T($T a, $T b) { return b == 0 ? 0 : a / b; }", is_unsigned},
    {"rem_$T", "HELPER $T rem_$T($T a, $T b) { return b == 0 ? 0 : a % b; }", is_unsigned},
    {"floordiv_$T", R"(HELPER $T floordiv_$T($T a, $T b) {
  const $T quotient = div_$T(a, b);
  return (a ^ b) < 0 && b != 0 && ($T)(($W)quotient * ($W)b) != a ? quotient - 1 : quotient;
})",
     is_signed},
    {"floormod_$T", R"(HELPER $T floormod_$T($T a, $T b) {
  if (a >= 0 && a < b) return a;
  const $T rest = rem_$T(a, b);
  return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
})",
     is_signed},
    {"floormod_$T", R"(HELPER $T floormod_$T($T a, $T b) {
  const $T rest = fmod(a, b);
  return rest == 0 ? copysign(($T)0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
})",
     is_float},
    {"pow_$T", "HELPER $T pow_$T($T a, $T b) { return b < 0 ? 0 : ($T)pow_$U(($U)a, ($U)b); }", is_signed},
    {"pow_$T", R"(HELPER $T pow_$T($T a, $T b) {
  $W result = 1;
  for ($W factor = a; b != 0; b >>= 1, factor *= factor) result *= (b & 1) != 0 ? factor : 1;
  return ($T)result;
})",
     is_unsigned},
    {"shl_$T", "HELPER $T shl_$T($T a, $T b) { return ($U)b < $N ? ($T)(($W)a << b) : 0; }", is_integer},
    {"shr_$T", "HELPER $T shr_$T($T a, $T b) { return a >> (($U)b < $N ? b : $N - 1); }", is_signed},
    {"shr_$T", "HELPER $T shr_$T($T a, $T b) { return b < $N ? a >> b : 0; }", is_unsigned},
    {"saturate_f32_$T",
     "HELPER $T saturate_f32_$T(f32 x) { return x != x ? 0 : x <= (f32)$L ? $L : x >= (f32)$G ? $G : ($T)x; }",
     is_integer},
    {"saturate_f64_$T",
     "HELPER $T saturate_f64_$T(f64 x) { return x != x ? 0 : x <= (f64)$L ? $L : x >= (f64)$G ? $G : ($T)x; }",
     is_integer},
};

struct Definition {
  std::string text;
  bool is_prelude = false;
  bool needs_atomics64 = false;
};
using Definitions = std::map<std::string, Definition, std::less<>>;

Definitions definitions_for(drivers::Dialect dialect) {
  const bool is_cuda = dialect == drivers::Dialect::Cuda;
  const auto spelt = [&](const Spelling& spelling) { return std::string(is_cuda ? spelling.cuda : spelling.opencl); };
  Definitions all;
  const auto macro = [&](const std::string& name, const std::string& rest, bool needs_atomics64 = false) {
    all[name] = {"#define " + name + rest, true, needs_atomics64};
  };
  for (const Spelling& declaration : kDeclarations) all[std::string(declaration.name)] = {spelt(declaration), true};
  for (const Spelling& entry : kMacros) macro(std::string(entry.name), spelt(entry));
  for (const Spelling& atomic : kAtomics) {
    const std::string name = "shared_" + std::string(atomic.name);
    macro(name + "32", (is_cuda ? " " : " atomic_") + spelt(atomic));
    macro(name + "64", (is_cuda ? " " : " atom_") + spelt(atomic), !is_cuda);
  }
  for (const Helper& helper : kHelpers) {
    for (int number = 0; number <= static_cast<int>(ScalarType::F64); ++number) {
      const auto type = static_cast<ScalarType>(number);
      if (helper.serves == nullptr || helper.serves(type))
        all.try_emplace(for_type(helper.name, type), Definition{for_type(helper.text, type)});
    }
  }
  return all;
}

/// Gathers the definitions that a text names, each after those that it names itself.
class Gatherer {
 public:
  explicit Gatherer(const Definitions& definitions) : definitions_(definitions) {}

  void gather(std::string_view text) {
    const auto is_in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    for (const auto* at = text.begin(); at != text.end();) {
      const auto* const start = std::find_if(at, text.end(), is_in_name);
      at = std::find_if_not(start, text.end(), is_in_name);
      const auto found = definitions_.find(std::string_view(start, at));
      if (found != definitions_.end() && seen_.insert(found->first).second) add(found->second);
    }
  }

  std::string prelude;
  std::string helpers;

 private:
  void add(const Definition& definition) {
    gather(definition.text);
    if (definition.needs_atomics64 && seen_.insert(kAtomics64).second) prelude += kAtomics64;
    if (!definition.text.empty()) (definition.is_prelude ? prelude : helpers) += definition.text + '\n';
  }

  const Definitions& definitions_;
  std::set<std::string_view> seen_;
};

}  // namespace

std::string with_definitions(const std::string& kernels, drivers::Dialect dialect) {
  static const Definitions kCuda = definitions_for(drivers::Dialect::Cuda);
  static const Definitions kOpenCl = definitions_for(drivers::Dialect::OpenCl);
  const bool is_cuda = dialect == drivers::Dialect::Cuda;
  Gatherer gatherer(is_cuda ? kCuda : kOpenCl);
  gatherer.gather(kernels);
  return std::string(is_cuda ? kCudaStart : kOpenClStart) + gatherer.prelude + '\n' + std::string(kEndOfPrelude) +
         gatherer.helpers + kernels;
}

}  // namespace weft::gpu::source
