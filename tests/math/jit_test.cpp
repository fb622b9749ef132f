#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <thread>
#include <weft/error.hpp>

#include "harness.hpp"
#include "runtime/kernel.hpp"

namespace weft::cpu::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

/// Starts `i64 f(pointer, i64)`.
Value begin(Code& code) {
  const Value function = code.add_function("f", code.int_type(64), {code.pointer_type(), code.int_type(64)});
  code.begin_function(function);
  return function;
}

std::int64_t call(Code& code, Value function, void* pointer, std::int64_t number) {
  return compile(code, function).as<std::int64_t (*)(void*, std::int64_t)>()(pointer, number);
}

TEST(Jit, CompilesOnSeveralThreadsAtOnce) {
  std::array<std::int64_t, 4> sums{};
  {
    std::vector<std::jthread> threads;
    for (std::int64_t& sum : sums) {
      threads.emplace_back([&sum] {
        for (int addend = 1; addend <= 10; ++addend) {
          Code code(Target::host());
          const Value function = begin(code);
          code.ret(code.add(code.parameter(1), code.i64(addend)));
          sum = call(code, function, nullptr, sum);
        }
      });
    }
  }
  EXPECT_THAT(sums, ElementsAre(55, 55, 55, 55));
}

TEST(Jit, FunctionsCallThemselvesAndHaveLargeFrames) {
  Code code(Target::host());
  const Value function = begin(code);
  const Block deeper = code.add_block();
  const Block bottom = code.add_block();
  const Value slot = code.element_address(code.int_type(64), code.stack_bytes(100000), code.parameter(1));
  code.store(code.parameter(1), slot);
  code.branch(code.compare(LLVMIntSGT, code.parameter(1), code.i64(0)), deeper, bottom, Odds::Likely);
  code.continue_in(deeper);
  const Value rest = code.call(function, {slot, code.sub(code.parameter(1), code.i64(1))});
  code.ret(code.add(rest, code.load(code.int_type(64), slot)));
  code.continue_in(bottom);
  code.ret(code.i64(0));
  EXPECT_EQ(call(code, function, nullptr, 10), 55);
}

TEST(Jit, CodeCallsTheRuntime) {
  Code code(Target::host());
  const Value function = begin(code);
  const Value storage =
      code.call_external("weft_allocate", code.pointer_type(), {code.parameter(0), code.parameter(1)});
  const Value capacity = code.load(code.int_type(64), code.byte_address(storage, offsetof(runtime::Storage, capacity)));
  code.call_external("weft_release", code.void_type(), {code.parameter(0), storage});
  code.ret(capacity);
  runtime::KernelContext context;
  EXPECT_EQ(call(code, function, &context, 128), 128);
  EXPECT_EQ(context.allocations, nullptr);
}

TEST(Jit, FaultsAreInternalErrors) {
  Code unresolved(Target::host());
  const Value caller = begin(unresolved);
  unresolved.ret(unresolved.call_external("weft_no_such_service", unresolved.int_type(64), {}));
  EXPECT_THAT([&] { compile(unresolved, caller); }, ThrowsMessage<InternalError>(HasSubstr("weft_no_such_service")));

  setenv("WEFT_VERIFY", "1", 1);
  Code unfinished(Target::host());
  const Value function = begin(unfinished);
  EXPECT_THAT([&] { compile(unfinished, function); }, ThrowsMessage<InternalError>(HasSubstr("terminator")));
}

TEST(Jit, NeverFusesAMultiplyWithAnAdd) {
  const Columns operands(1, Column(kMostLanes, Scalar::of_float(ScalarType::F64, 1 + 0x1p-30)));
  const Column results = run_emitted({4}, ScalarType::F64, operands, [](Code& code, const Values& x) {
    return code.sub(code.mul(x[0], x[0]), Code::real(Code::type_of(x[0]), 1));
  });
  EXPECT_EQ(results[0].as_float(), 0x1p-29);
}

TEST(Jit, ListingsShowOptimisedCode) {
  const auto listing = [](std::string (*list)(Code&, Value)) {
    Code code(Target::host());
    const Value function = begin(code);
    const Value slot = code.variable(code.int_type(64));
    code.store(code.mul(code.parameter(1), code.parameter(1)), slot);
    code.ret(code.load(code.int_type(64), slot));
    return list(code, function);
  };
  EXPECT_THAT(listing(llvm_listing), AllOf(HasSubstr("mul i64"), Not(HasSubstr("alloca"))));
  EXPECT_THAT(listing(assembly_listing), AllOf(HasSubstr("f:"), HasSubstr("mul")));
}

TEST(Code, MovesLanesAround) {
  Code code(Target::host());
  const Value function = begin(code);
  const Value address = code.parameter(0);
  const Value x = code.load(code.int_type(32, 4), address);
  const Value ends = code.concatenate({code.extract(x, 3), code.extract(x, 0)});
  const Value mixed = code.shuffle(x, code.splat(code.resize(code.parameter(1), 32, true), 4), {5, 1});
  code.store(code.concatenate({code.slice(x, 2, 2), ends, mixed}), address);
  code.ret(code.resize(code.mask_bits(code.compare(LLVMIntSGT, x, Code::ramp(Code::type_of(x), 15))), 64, false));
  std::array<std::int32_t, 7> values = {10, 20, 30, 40, 0, 0, -1};
  EXPECT_EQ(call(code, function, values.data(), 7), 0b0011);
  EXPECT_THAT(values, ElementsAre(30, 40, 40, 10, 7, 20, -1));
}

TEST(Code, MaskedLanesTouchNoMemory) {
  for (const int lanes : {1, 4}) {
    Code code(Target::host());
    const Value function = begin(code);
    const Type type = code.int_type(64, lanes);
    const std::int64_t table[] = {5, 6, 7, 8};
    const Value mask = code.compare(LLVMIntSLT, Code::ramp(type), code.splat(code.parameter(1), lanes));
    const Value data = code.constant_data(table, sizeof table, 8);
    const Value gathered = code.gather(type, code.element_address(code.int_type(64), data, Code::ramp(type, 2)), mask);
    code.masked_store(code.add(gathered, code.masked_load(type, code.parameter(0), mask)), code.parameter(0), mask);
    code.ret(code.resize(code.any(mask), 64, false));
    const MachineCode compiled = compile(code, function);
    const auto run = compiled.as<std::int64_t (*)(void*, std::int64_t)>();
    EXPECT_EQ(run(nullptr, 0), 0);
    std::array<std::int64_t, 3> values = {100, 200, 300};
    EXPECT_EQ(run(values.data(), 2), 1);
    EXPECT_THAT(values, ElementsAre(105, lanes == 1 ? 200 : 207, 300));
  }
}

}  // namespace
}  // namespace weft::cpu::testing
