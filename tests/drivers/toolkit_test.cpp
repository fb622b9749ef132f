// Against the real CUDA toolkit, where it is installed. None of this needs a GPU.

#include "../cuda/failure.hpp"
#include "drivers/cuda_external.hpp"
#include "fixture.hpp"

#ifdef WEFT_HAS_CUDA_HEADERS
#include <cuda.h>
#include <nvrtc.h>
#endif

namespace weft::drivers {
namespace {

using testing::HasSubstr;
using testing::Not;

#ifdef WEFT_HAS_CUDA_HEADERS

/// The type with int for each enumeration.
template <class T>
struct Plain {
  static_assert(!std::is_enum_v<T> || sizeof(std::conditional_t<std::is_enum_v<T>, T, int>) == sizeof(int));
  using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <class Result, class... Parameters>
struct Plain<Result(Parameters...)> {
  using Type = typename Plain<Result>::Type(typename Plain<Parameters>::Type...);
};

#define TEXT_OF(symbol) #symbol

TEST(Toolkit, OurDeclarationsMatchItsHeaders) {
  // The headers make each name a macro for its symbol, and the types here are theirs.
#define COMPARE_FUNCTION(name, suffix, type)  \
  EXPECT_STREQ(#name #suffix, TEXT_OF(name)); \
  EXPECT_TRUE((std::is_same_v<Plain<decltype(name)>::Type, type>)) << #name;
  WEFT_CUDA_FUNCTIONS(COMPARE_FUNCTION)
  WEFT_NVRTC_FUNCTIONS(COMPARE_FUNCTION)

#define COMPARE_CONSTANT(name, value) EXPECT_EQ(::name, value) << #name;
  WEFT_CUDA_CONSTANTS(COMPARE_CONSTANT)
  STAND_IN_ERRORS(COMPARE_CONSTANT)

  using Ours = void(cuda::CUcontext, cuda::CUdeviceptr, cuda::CUevent, cuda::CUfunction, cuda::CUmodule, cuda::CUstream,
                    cuda::nvrtcProgram);
  EXPECT_TRUE(
      (std::is_same_v<Ours, void(CUcontext, CUdeviceptr, CUevent, CUfunction, CUmodule, CUstream, nvrtcProgram)>));
}

#else

TEST(Toolkit, OurDeclarationsMatchItsHeaders) { GTEST_SKIP() << "cuda.h and nvrtc.h were not found"; }

#endif

class RealNvrtc : public testing::Test {
 protected:
  void SetUp() override {
    try {
      nvrtc.emplace();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  std::optional<cuda::Nvrtc> nvrtc;
};

constexpr const char* kArithmetic =
    R"(extern "C" __global__ void test(float* x) { x[0] = sqrtf(x[1] * x[2] + x[3]) / x[4]; })";

TEST_F(RealNvrtc, KnownDevicesGetMachineCodeAndNewerOnesPtx) {
  EXPECT_EQ(nvrtc->architecture_for(20), std::nullopt);
  EXPECT_EQ(nvrtc->architecture_for(86), "sm_86");
  EXPECT_EQ(nvrtc->architecture_for(84), "compute_80");
  EXPECT_THAT(nvrtc->compile(kArithmetic, "test", "sm_86").image, testing::StartsWith("\177ELF"));
  EXPECT_THAT(nvrtc->compile(kArithmetic, "test", *nvrtc->architecture_for(999)).image, HasSubstr(".entry test"));
}

TEST_F(RealNvrtc, ArithmeticIsIeeeAndCannotBeContracted) {
  // PTX that names its rounding is never fused.
  const std::string ptx = nvrtc->compile(kArithmetic, "test", "compute_80").image;
  for (const char* operation : {"mul.rn.f32", "add.rn.f32", "sqrt.rn.f32", "div.rn.f32"})
    EXPECT_THAT(ptx, HasSubstr(operation));
  EXPECT_THAT(ptx, Not(HasSubstr("fma")));
}

TEST_F(RealNvrtc, TellsTheSymbolAndParametersOfAnExternalKernel) {
  const std::string text = R"(
    typedef float real;
    template <class A, class B> struct Pair { A a; B b; };
    extern "C" __global__ void plain() {}
    namespace mine {
    template <class T, int N>
    __global__ void kernel(const real* __restrict__ x, T* y, Pair<int, T>* pairs, const size_t n) { *y = *x * K; }
    })";
  const auto compile = [&](const char* entry) {
    return cuda::compile_external(*nvrtc, {text, entry, "", {"-DK=2"}}, "compute_80");
  };
  EXPECT_EQ(compile("plain").symbol, "plain");
  EXPECT_THAT(compile("plain").parameters, testing::IsEmpty());

  using testing::FieldsAre;
  const cuda::CompiledExternal kernel = compile("mine::kernel<double, 3>");
  EXPECT_THAT(kernel.image, HasSubstr(".entry " + kernel.symbol));
  EXPECT_THAT(kernel.parameters,
              testing::ElementsAre(FieldsAre(Passed::Pointer, "float const*", ScalarType::F32, true),
                                   FieldsAre(Passed::Pointer, "double*", ScalarType::F64, false),
                                   FieldsAre(Passed::Pointer, "Pair<int, double>*", std::nullopt, false),
                                   FieldsAre(Passed::Scalar, "unsigned long", ScalarType::U64, false)));
  EXPECT_THAT([&] { compile("absent"); }, fails_with("absent", "undefined"));
}

TEST_F(RealNvrtc, AnExternalKernelIsCpp17UnlessItsOptionsSayOtherwise) {
  const auto compile = [&](const std::vector<std::string>& options) {
    const char* text = "__global__ void kernel() { static_assert(__cplusplus == YEAR, \"another dialect\"); }";
    cuda::compile_external(*nvrtc, {text, "kernel", "", options}, "compute_80");
  };
  EXPECT_NO_THROW(compile({"-DYEAR=201703"}));
  EXPECT_NO_THROW(compile({"-DYEAR=201402", "--std=c++14"}));
  EXPECT_NO_THROW(compile({"-DYEAR=201402", "-std=c++14"}));
}

TEST_F(RealNvrtc, TheErrorForBadTextHasTheLog) {
  EXPECT_THAT([&] { nvrtc->compile("\nint x = no_such_name;", "test", "sm_80"); },
              fails_with("test does not compile for sm_80", "test.cu(2)", "no_such_name"));
}

}  // namespace
}  // namespace weft::drivers
