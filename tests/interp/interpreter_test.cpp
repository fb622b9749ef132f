#include "interp/interpreter.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "ir/builder.hpp"
#include "ir/verifier.hpp"

namespace weft::interp {
namespace {

using ir::Id;
using ir::Ids;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using enum ScalarOp;

constexpr ir::Type kI64{ScalarType::I64, 0};

Value integer(std::int64_t value) { return {Scalar::of_int(ScalarType::I64, value)}; }

class Interpreter : public testing::Test {
 protected:
  Interpreter() { b.set_site(std::make_shared<Site>(Site{std::make_shared<SourceFile>(SourceFile{"test.weft"}), 7})); }

  /// Ends the program, and runs it with `n` as its argument.
  std::vector<Value> run_with(std::int64_t argument, const Ids& results) {
    module = b.finish(results);
    ir::verify(module);
    return run(module, std::vector{integer(argument)});
  }

  Id plus(Id x, std::int64_t step) { return b.scalar(Add, {x, b.i64(step)}); }
  Id is_zero(Id x) { return b.scalar(Eq, {x, b.i64(0)}); }
  Id filled(Id size, Id value) {
    return b.generate(size, [&](Id) { return Ids{value}; })[0];
  }
  Id f32(double value) { return b.constant(Scalar::of_float(ScalarType::F32, value)); }
  ir::Builder::Combine adding() {
    return [this](const Ids& left, const Ids& right) { return Ids{b.scalar(Add, {left[0], right[0]})}; };
  }
  /// Defines `function(k)` as `at_zero` if k is 0, and else `otherwise(k - 1)`.
  void count_down(ir::FunctionId function, Id at_zero, const std::function<Ids(Id)>& otherwise) {
    b.define_function(function, {kI64}, [&](const Ids& k) {
      return b.if_else(
          is_zero(k[0]), [&] { return Ids{at_zero}; }, [&] { return otherwise(plus(k[0], -1)); });
    });
  }

  ir::Builder b;
  Id n = b.parameter(kI64);
  ir::Module module;
};

TEST_F(Interpreter, MutualTailCallsUseNoStack) {
  const ir::FunctionId even = b.declare_function("even", {{ScalarType::Bool, 0}});
  const ir::FunctionId odd = b.declare_function("odd", {{ScalarType::Bool, 0}});
  count_down(even, b.boolean(true), [&](Id k) { return b.call(odd, {k}); });
  count_down(odd, b.boolean(false), [&](Id k) { return b.call(even, {k}); });
  EXPECT_EQ(run_with(5'000'001, b.call(even, {n}))[0].scalar, Scalar::of_bool(false));
}

TEST_F(Interpreter, EndlessRecursionIsAnErrorAndTheNextRunWorks) {
  const ir::FunctionId depth = b.declare_function("depth", {kI64});
  count_down(depth, b.i64(0), [&](Id k) { return Ids{plus(b.call(depth, {k})[0], 1)}; });
  EXPECT_THAT([&] { run_with(-1, b.call(depth, {n})); },
              ThrowsMessage<Error>(AllOf(HasSubstr("test.weft:7"), HasSubstr("recursion too deep in depth"))));
  EXPECT_EQ(run(module, std::vector{integer(100'000)})[0].scalar.as_int(), 100'000);
}

// If each update copied, the next two would move terabytes.
TEST_F(Interpreter, UpdatesInALoopAndABranchAreInPlace) {
  const Ids marked = b.for_loop(n, {filled(n, b.i64(-1))}, [&](Id i, const Ids& state) {
    return b.if_else(
        is_zero(b.scalar(And, {i, b.i64(1)})), [&] { return Ids{b.update(state[0], {i}, i)}; }, [&] { return state; });
  });
  const Value result = run_with(1'000'000, marked)[0];
  EXPECT_EQ(result.load(999'998).as_int(), 999'998);
  EXPECT_EQ(result.load(999'999).as_int(), -1);
}

TEST_F(Interpreter, UpdatesThroughTailCallsAreInPlace) {
  const ir::Type vector{ScalarType::I64, 1};
  const ir::FunctionId fill = b.declare_function("fill", {vector});
  b.define_function(fill, {vector, kI64}, [&](const Ids& params) {
    const Id k = plus(params[1], -1);
    return b.if_else(
        is_zero(params[1]), [&] { return Ids{params[0]}; },
        [&] {
          return b.call(fill, {b.update(params[0], {k}, k), k});
        });
  });
  EXPECT_EQ(run_with(1'000'000, b.call(fill, {filled(n, b.i64(0)), n}))[0].load(123'456).as_int(), 123'456);
}

TEST_F(Interpreter, AnUpdateLeavesArgumentsViewsAndLiveArraysIntact) {
  const Id given = b.parameter({ScalarType::I64, 1});
  const Id own = filled(n, b.i64(5));
  const Id tail = b.view(own, b.i64(1), {b.i64(1)});
  const Id changed = b.update(own, {b.i64(1)}, b.i64(6));
  module = b.finish({b.update(given, {b.i64(0)}, n), tail, changed, b.update(changed, {b.i64(1)}, b.i64(7))});

  const std::vector<Value> arguments{integer(2), allocate(ScalarType::I64, {1}, nullptr)};
  integer(9).scalar.store(arguments[1].address(0));
  const std::vector<Value> results = run(module, arguments);
  EXPECT_EQ(arguments[1].load(0).as_int(), 9);
  EXPECT_EQ(results[0].load(0).as_int(), 2);
  EXPECT_EQ(results[1].load(0).as_int(), 5);
  EXPECT_EQ(results[2].load(1).as_int(), 6);
  EXPECT_EQ(results[3].load(1).as_int(), 7);
}

TEST_F(Interpreter, FloatsAreAddedInBlocks) {
  // One by one, each 1 after the first element would be lost. In blocks, only those of the first block are.
  constexpr double kLarge = 1 << 24;
  const auto element = [&](Id i) { return b.scalar(Select, {is_zero(i), f32(kLarge), f32(1)}); };
  const auto body = [&](Id i) { return Ids{element(i)}; };
  const Id total = b.reduce(n, {f32(0)}, body, adding())[0];
  const Id prefixes = b.scan(n, {f32(0)}, body, adding(), false)[0];
  const auto entry = [&](Id i) { return Ids{b.i64(0), element(i)}; };
  const Id bins = b.histogram(n, {filled(b.i64(1), f32(0))}, entry, adding())[0];
  const std::vector<Value> results = run_with(100'000, {total, prefixes, bins});
  for (const Scalar sum : {results[0].scalar, results[1].load(99'999), results[2].load(0)}) {
    EXPECT_NEAR(sum.as_float(), kLarge + 100'000, 1024);
  }
}

TEST_F(Interpreter, AFailedAllocationNamesItsPlaceAndSize) {
  EXPECT_THAT([&] { run_with(1'000'000'000'000'000, {filled(n, f32(0))}); },
              ThrowsMessage<Error>(
                  AllOf(HasSubstr("test.weft:7"), HasSubstr("out of memory"), HasSubstr("4000000000000000 bytes"))));
  EXPECT_THAT([&] { run(module, std::vector{integer(std::int64_t{1} << 62)}); },
              ThrowsMessage<Error>(HasSubstr("out of memory")));
}

TEST_F(Interpreter, ATraceStopsAfterTwentyLinesInEachRun) {
  b.for_loop(n, {}, [&](Id i, const Ids&) {
    b.trace("i is {}", {i});
    return Ids{};
  });
  testing::internal::CaptureStderr();
  run_with(1000, {n});
  run(module, std::vector{integer(1)});
  const std::string printed = testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::count(printed.begin(), printed.end(), '\n'), 21);
  EXPECT_THAT(printed, testing::EndsWith("i is 19\ni is 0\n"));
}

TEST_F(Interpreter, AnUncheckedIndexOutOfRangeIsOurFault) {
  EXPECT_THROW(run_with(3, {b.index(filled(n, n), {n})}), InternalError);
}

TEST_F(Interpreter, AnUncheckedUpdateOutOfRangeIsOurFault) {
  EXPECT_THROW(run_with(3, {b.update(filled(n, n), {b.i64(-1)}, n)}), InternalError);
}

TEST_F(Interpreter, AViewOutOfRangeIsOurFault) {
  EXPECT_THROW(run_with(3, {b.view(filled(n, n), b.i64(1), {n})}), InternalError);
}

}  // namespace
}  // namespace weft::interp
