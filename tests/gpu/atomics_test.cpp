#include "one_kernel.hpp"
#include "support/lists.hpp"

namespace weft::gpu::testing {
namespace {

using enum ScalarOp;
using enum ScalarType;
using nest::Space;

constexpr int kBins = 5;

Id atomic(OneKernel& k, Id storage, Id index, Id value, const std::function<Id(Id, Id)>& combine) {
  nest::Statement update{.kind = Kind::Atomic, .operands = {storage, index, value}};
  update.params = {k.w.fresh_like(value), k.w.fresh_like(value)};
  update.blocks = {k.w.block([&] { k.w.add({Kind::Yield, {combine(update.params[0], update.params[1])}}); })};
  return k.w.add(std::move(update), {k.w.kind_of(value)})[0];
}

/// Each work-item updates one of a few neighbouring bins, with every operation and type.
void expect_all_updates(drivers::Driver& device, bool in_local_memory) {
  const std::int64_t groups = in_local_memory ? 1 : 2;
  OneKernel k;
  struct Table {
    std::vector<ScalarOp> ops;
    Id terms, bins;
    Column expected;
  };
  std::vector<Table> tables;
  for (const ScalarType type : kTypes) {
    Table& table = tables.emplace_back();
    Column terms;
    for (std::int64_t n = 0; n < groups * OneKernel::kGroupSize; ++n)
      terms.push_back(Scalar::of_int(type, type == Bool ? n % 3 / 2 : n % 4 == 0 ? -3 : n % 7 + 1));
    const Scalar first = Scalar::of_int(type, type == Bool ? 0 : 3);
    for (const ScalarOp op : {Add, Sub, Mul, Min, Max, And, Or, Xor}) {
      if (!accepts(op, type)) continue;
      table.ops.push_back(op);
      Column bins(kBins, first);
      for (std::size_t n = 0; n < terms.size(); ++n)
        bins[n % kBins] = evaluate(op, type, Column{bins[n % kBins], terms[n]});
      append(table.expected, bins);
    }
    table.terms = k.array(terms);
    table.bins = k.array(Column(table.expected.size(), first));
  }
  k.write([&] {
    for (const Table& table : tables) {
      const Id term = k.w.load(table.terms, k.index());
      const Id count = k.w.i64(std::ssize(table.expected));
      const Id bins = in_local_memory ? k.carve(Space::Exchange, k.w.type(term), k.w.i64(0)) : table.bins;
      const auto copy = [&](Id to, Id from) {
        if (!in_local_memory) return;
        k.w.add({Kind::Barrier});
        k.w.for_loop(k.item, count, [&](Id n) { k.w.store(to, n, k.w.load(from, n)); },
                     {.step = OneKernel::kGroupSize});
        k.w.add({Kind::Barrier});
      };
      copy(bins, table.bins);
      for (std::int64_t n = 0; n < std::ssize(table.ops); ++n) {
        const Id bin = k.w.plus(k.w.compute(Rem, {k.index(), k.w.i64(kBins)}), k.w.i64(n * kBins));
        atomic(k, bins, bin, term, [&](Id old, Id value) { return k.w.compute(table.ops[n], {old, value}); });
      }
      copy(table.bins, bins);
    }
  });
  k.run(device, groups);
  for (const Table& table : tables) EXPECT_EQ(k[table.bins], table.expected) << name_of(table.expected[0].type);
}

WEFT_ON_EACH_DIALECT(Atomics);

TEST_P(Atomics, UpdateGlobalMemory) { expect_all_updates(device(), false); }

TEST_P(Atomics, UpdateLocalMemory) { expect_all_updates(device(), true); }

TEST_P(Atomics, ExchangesPassEachValueOnOnce) {
  OneKernel k;
  std::vector<std::pair<Id, Id>> arrays;
  for (const ScalarType type : {I8, U16, I32, U64, F32, F64}) {
    const Id cells = k.array(Column(2, Scalar::of_int(type, 32)));
    arrays.emplace_back(cells, k.array(Column(32, {type})));
  }
  k.write([&] {
    for (const auto& [cells, olds] : arrays) {
      const Id value = k.w.cast(k.w.type(cells), k.index());
      k.w.store(olds, k.index(), atomic(k, cells, k.w.i64(1), value, [](Id, Id next) { return next; }));
    }
  });
  k.run(device(), 2);
  for (const auto& [cells, olds] : arrays) {
    Column all;
    for (int n = 0; n <= 32; ++n) all.push_back(Scalar::of_int(k.w.type(cells), n));
    EXPECT_THAT(joined(k[olds], {k[cells][1]}), ::testing::UnorderedElementsAreArray(all));
    EXPECT_EQ(k[cells][0], all.back());
  }
}

TEST_P(Atomics, AddF64WithoutTheInstructionThatOlderGpusLack) {
  if (GetParam() != drivers::Dialect::Cuda) GTEST_SKIP() << "OpenCL never has it";
  OneKernel k;
  const Id total = k.array({{F64, 0}});
  k.write([&] {
    atomic(k, total, k.w.i64(0), k.w.cast(F64, k.item), [&](Id old, Id value) { return k.w.plus(old, value); });
  });
  const auto build_for = [&](const std::string& architecture) {
    const std::string head = "#define atomicAdd absent\n#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ " + architecture;
    device().build(head + '\n' + k.source(GetParam()), runtime::kDeviceEntry);
  };
  EXPECT_NO_THROW(build_for("520"));
  EXPECT_THROW(build_for("600"), Error);
}

TEST_P(Atomics, KeepSubnormalsAndRunLoopsAndChecks) {
  OneKernel k;
  const Id tiny = k.array({{F32, 0}});
  const Id total = k.array(i64s({0}));
  k.write([&] {
    const Id zero = k.w.i64(0);
    atomic(k, tiny, zero, k.w.constant({F32, 1}), [&](Id old, Id value) { return k.w.plus(old, value); });
    atomic(k, total, zero, k.item, [&](Id old, Id value) {
      k.check(k.w.less(value, k.w.i64(15)), {value});
      const Id sum = k.w.declare(old);
      k.w.for_loop(zero, value, [&](Id) { k.w.assign(sum, k.w.plus(k.w.read(sum), k.w.i64(1))); });
      return k.w.read(sum);
    });
  });
  k.run(device(), 1);
  EXPECT_EQ(k[tiny][0].bits, 16);
  EXPECT_EQ(k[total], i64s({14 * 15 / 2}));
  EXPECT_EQ(k.record.failure.details[0], 15);
}

}  // namespace
}  // namespace weft::gpu::testing
