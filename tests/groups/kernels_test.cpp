#include <algorithm>

#include "common.hpp"

namespace groups_test {
namespace {

TEST(Groups, WithoutABarrierExactlyTheGridRuns) {
  const auto ids = weft::jit([](Index depth, Index height, Index width) {
    const auto kernel = [](WorkItem item, Mutable<Long, 3> out) {
      Index code = 0;
      for (int axis = 0; axis < 3; ++axis)
        code = code * 100 + item.group_id(axis) * item.group_size(axis) + item.local_id(axis);
      out(item.global_id(0), item.global_id(1), item.global_id(2)) += code;
    };
    return weft::launch(Grid(depth, height, width), weft::replicate(weft::extents(depth, height, width), Long{1}),
                        kernel);
  });
  Longs expected;
  for (int at = 0; at < 3 * 5 * 67; ++at) expected.push_back(1 + at / (5 * 67) * 10000 + at / 67 % 5 * 100 + at % 67);
  EXPECT_EQ(elements(ids(3, 5, 67)), expected);
  EXPECT_EQ(ids(3, 0, 67).size(), 0);
}

TEST(Groups, AReductionTreeChainsWithBuiltInOperations) {
  const auto total = weft::jit([](Array<int> x) {
    const Grid grid(x.size());
    const auto squares = x * x;
    const auto kernel = [&](WorkItem item, Mutable<int> sums) {
      const auto cells = item.local<int>(item.group_size());
      const Index i = item.local_id();
      cells[i] = weft::if_else(
          item.in_grid(), [&] { return squares[item.global_id()]; }, [] { return 0; });
      Var half = item.group_size() / 2;
      weft::while_true([&] { return half > 0; },
                       [&] {
                         item.barrier();
                         weft::when(i < half, [&] { cells[i] += cells[i + half]; });
                         half /= 2;
                       });
      weft::when(i == 0, [&] { sums[item.group_id()] = cells[0]; });
    };
    return weft::sum(weft::launch(grid, weft::replicate(grid.groups(), 0), kernel));
  });
  const Ints x = random_ints(700, 100);
  EXPECT_EQ(total(x), std::inner_product(x.begin(), x.end(), x.begin(), 0));
}

TEST(Groups, AHistogramUsesLocalAndGlobalAtomics) {
  const auto count = weft::jit([](Array<int> keys, Index bins) {
    const auto kernel = [&](WorkItem item, Mutable<int> totals) {
      const auto own = item.local<int>(bins);
      const auto for_bins = [&](auto work) { weft::for_range(item.local_id(), bins, item.group_size(), work); };
      for_bins([&](Index bin) { own[bin] = 0; });
      item.barrier();
      weft::when(item.in_grid(), [&] { own.atomic_add(keys[item.global_id()], 1); });
      item.barrier();
      for_bins([&](Index bin) { totals.atomic_add(bin, own[bin]); });
    };
    return weft::launch(Grid(keys.size()).in_groups_of(32), weft::replicate(bins, 0), kernel);
  });
  const Ints keys = random_ints(device() == "cpu" ? 1000000 : 300, 45);
  Ints expected(45);
  for (const int key : keys) ++expected[key];
  EXPECT_EQ(elements(count(keys, 45)), expected);
}

TEST(Groups, AtomicsGiveTheOldValue) {
  const auto run = weft::jit([](Index n) {
    const auto kernel = [](WorkItem item, Mutable<Long> cells, Mutable<int> seen, Mutable<float, 2> reals,
                           Mutable<std::int8_t> small) {
      const Index i = item.global_id();
      seen.atomic_add(cells.atomic_add(0, 1), 1);
      cells.atomic_min(1, -i);
      cells.atomic_max(2, i);
      cells.atomic_or(3, Long{1} << (i % 40));
      cells.atomic_xor(4, i + 1);
      cells.atomic_add(6, cells.atomic_exchange(5, i));
      weft::when(cells.atomic_compare_exchange(7, 0, 9) == 0, [&] { cells.atomic_add(8, 1); });
      reals.atomic_add(std::tuple(0, 1), 0.5);
      reals.atomic_max(std::tuple(0, 0), i % 7);
      small.atomic_and(i % 2, ~(1 << (i % 4)));
    };
    return weft::launch(Grid(n),
                        std::tuple(weft::replicate(9, Long{0}), weft::replicate(n, 0),
                                   weft::replicate(weft::extents(1, 2), 0.0F), weft::replicate(3, std::int8_t{15})),
                        kernel);
  });
  const Long n = device() == "cpu" ? 400000 : 300;
  const auto [buffer, seen, reals, small] = run(n);
  const Longs cells = elements(buffer);
  EXPECT_THAT(cells, ElementsAre(n, 1 - n, n - 1, (Long{1} << 40) - 1, n, cells[5], n * (n - 1) / 2 - cells[5], 9, 1));
  EXPECT_EQ(elements(seen), Ints(n, 1));
  EXPECT_THAT(elements(reals), ElementsAre(6, n / 2));
  EXPECT_THAT(elements(small), ElementsAre(10, 5, 15));
}

TEST(Groups, LoadsAndStoresKeepTheirOrder) {
  const auto run = weft::jit([](Array<int, 2> x, Index trips) {
    const auto changed = weft::launch(Grid(x.size(0)), x, [&](WorkItem item, Mutable<int, 2> rows) {
      const Index i = item.global_id();
      const auto first = rows(i, 0);
      rows(i, 0) = rows(i, 1);
      rows(i, 1) = first;
      weft::for_range(trips, [&](Index) { rows(i, 2) += rows(i, 0)++; });
      rows(i, 1) += rows(i, 0) + x(i, 0);
    });
    return std::tuple(changed, x + 0);
  });
  const Ints x{1, 2, 3, 10, 20, 30};
  const auto [changed, kept] = run(weft::borrow(x, weft::extents(2, 3)), 5);
  EXPECT_THAT(elements(changed), ElementsAre(7, 9, 23, 25, 45, 140));
  EXPECT_EQ(elements(kept), x);
}

TEST(Groups, ARangeMayHaveAnyPositiveStep) {
  const auto trips = weft::jit([](Array<int> zero, Index step) {
    return weft::launch(Grid(1), zero, [&](WorkItem, Mutable<int> count) {
      weft::for_range(0, 5, step, [&](Index) { count[0] += 1; });
    });
  });
  EXPECT_THAT(elements(trips(Ints{0}, 2)), ElementsAre(3));
  EXPECT_THAT(elements(trips(Ints{0}, INT64_MAX)), ElementsAre(1));
}

TEST(Groups, ARangeMaySpanAllIntegers) {
  const auto visit = weft::jit([](Index begin, Index end, Index step) {
    return weft::launch(Grid(1), weft::replicate(4, Long{7}), [&](WorkItem, Mutable<Long> seen) {
      Var<Long> count = 0;
      weft::for_range(begin, end, step, [&](Index i) { seen[count++] = i; });
    });
  });
  constexpr Long kQuarter = Long{1} << 62;
  EXPECT_THAT(elements(visit(INT64_MIN, INT64_MAX, kQuarter)), ElementsAre(INT64_MIN, -kQuarter, 0, kQuarter));
  EXPECT_THAT(elements(visit(INT64_MIN, INT64_MAX, INT64_MAX)), ElementsAre(INT64_MIN, -1, INT64_MAX - 1, 7));
  EXPECT_THAT(elements(visit(-kQuarter, kQuarter + 1, kQuarter)), ElementsAre(-kQuarter, 0, kQuarter, 7));
  EXPECT_THAT(elements(visit(INT64_MAX, INT64_MIN, 1)), ElementsAre(7, 7, 7, 7));
}

TEST(Groups, ElementsMayBeRecordsAndTuples) {
  const auto run = weft::jit([](Array<Point> points, Array<int> tags) {
    const auto kernel = [](WorkItem item, Mutable<Point> moved, Mutable<std::tuple<int, bool>> pairs) {
      const auto tile = item.local<std::tuple<int, bool>>(4);
      const Index i = item.local_id();
      Var point = moved[i];
      weft::when(i == 1, [&] { point = point * 2; });
      moved[i] = point;
      moved[i].y += point.value().x;
      tile[i] = pairs[i];
      item.barrier();
      const auto [tag, flag] = tile[3 - i];
      pairs[i] = std::tuple(tag + 1, flag);
    };
    return weft::launch(Grid(4).in_groups_of(4), std::tuple(points, weft::zip(tags, tags > 6)), kernel);
  });
  const auto [points, pairs] = run(std::vector<Point>{{1, 2}, {3, 4}, {5, 6}, {7, 8}}, Ints{5, 6, 7, 8});
  EXPECT_THAT(points.to_vector(), ElementsAre(Point{1, 3}, Point{6, 14}, Point{5, 11}, Point{7, 15}));
  using Pair = std::tuple<int, bool>;
  EXPECT_THAT(pairs.to_vector(), ElementsAre(Pair(9, true), Pair(8, true), Pair(7, false), Pair(6, false)));
}

/// Moves each element one place on within its group of 8, as many times as the group's count says.
Array<int> rotated(Array<int> x, Array<int> counts) {
  return weft::launch(Grid(x.size()).in_groups_of(8), x, [&](WorkItem item, Mutable<int> out) {
    const Index start = item.group_id() * 8;
    weft::for_range(counts[item.group_id()], [&](Index) {
      const auto own = out[item.global_id()];
      item.barrier();
      out[start + (item.local_id() + 1) % 8] = own;
      item.barrier();
    });
  });
}

TEST(Groups, BarriersMayDependOnMemory) {
  const Ints x{0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
  EXPECT_THAT(elements(weft::jit(rotated)(x, Ints{2, -1})),
              ElementsAre(6, 7, 0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5, 6, 7));

  const auto halve_until_small = weft::jit([](Array<int> values) {
    return weft::launch(Grid(values.size()).in_groups_of(4), values, [](WorkItem item, Mutable<int> out) {
      const auto is_large = [&] { return out[item.group_id() * 4] > 1; };
      weft::while_true(is_large, [&] {
        item.barrier();
        out[item.global_id()] /= 2;
        item.barrier();
      });
    });
  });
  EXPECT_THAT(elements(halve_until_small(Ints{8, 16, 24, 3, 2, 4, 6, 8})), ElementsAre(1, 2, 3, 0, 1, 2, 3, 4));
}

TEST(Groups, KernelsRunInLoopsBranchesRecursionAndMaps) {
  const auto run = weft::jit([](Array<int> x, Val<int> times) {
    const auto once = [](Array<int> y) { return rotated(y, weft::replicate(1, 1)); };
    const auto repeat = weft::recursive([&](auto self, Array<int> y, Val<int> left) -> Array<int> {
      return weft::if_else(
          left == 0, [&] { return y; }, [&] { return once(self(y, left - 1)); });
    });
    return std::tuple(weft::for_loop(times, x, [&](Index, Array<int> y) { return once(y); }), repeat(x, times),
                      weft::map([&](Index k) { return once(x + weft::cast<int>(k))[0]; }, weft::iota(20)));
  });
  const Ints x{0, 1, 2, 3, 4, 5, 6, 7};
  for (const int times : {3, 107}) {
    const auto [looped, recursed, firsts] = run(x, times);
    EXPECT_THAT(elements(looped), ElementsAre(5, 6, 7, 0, 1, 2, 3, 4));
    EXPECT_EQ(elements(recursed), elements(looped));
    for (int k = 0; k < 20; ++k) EXPECT_EQ(firsts[k], 7 + k);
  }
}

TEST(Groups, WorkItemsMayUseOperationsOnArrays) {
  const auto run = weft::jit([](Array<int, 2> x) {
    const auto kernel = [&](WorkItem item, Mutable<int> out, Mutable<int> positives) {
      const Index i = item.global_id();
      const auto prefixes = weft::scan(std::plus<>(), 0, x[i]);
      out[i] = weft::sum(x[i]);
      item.barrier();
      positives[i] = prefixes[i] + out[1 - i];
    };
    const auto filtering = [&](WorkItem item, Mutable<int> out) {
      const Index i = item.global_id();
      out[i] += weft::sort(weft::filter([](Val<int> value) { return value > 1; }, x[i]))[0];
    };
    const auto zeros = weft::replicate(2, 0);
    return weft::launch(Grid(2), std::get<1>(weft::launch(Grid(2).in_groups_of(2), std::tuple(zeros, zeros), kernel)),
                        filtering);
  });
  EXPECT_THAT(elements(run(weft::borrow(Ints{1, 3, 2, 40, 50, 60}, weft::extents(2, 3)))), ElementsAre(153, 136));
}

TEST(Groups, ALoopMayCarryAnArrayPastBarriers) {
  const auto run = weft::jit([](Index trips) {
    return weft::launch(Grid(4).in_groups_of(4), weft::iota(4), [&](WorkItem item, Mutable<Long> out) {
      const Index i = item.local_id();
      const auto sums = weft::for_loop(trips, weft::replicate(3, Long{0}), [&](Index, Array<Long> so_far) {
        const auto other = out[3 - i];
        item.barrier();
        out[i] += 1;
        item.barrier();
        return so_far + weft::iota(3) * other;
      });
      out[i] = sums[i % 3];
    });
  });
  EXPECT_THAT(elements(run(3)), ElementsAre(0, 9, 12, 0));
}

TEST(Groups, HeavyWorkKeepsItsVectorsBesideAnAtomic) {
  const auto longest_halving = [](Index n) {
    return weft::launch(Grid(n), weft::replicate(1, 0), [](WorkItem item, Mutable<int> most) {
      Var left = weft::cast<int>(item.global_id());
      Var<int> steps;
      weft::while_true([&] { return left > 0; }, [&] { left >>= 1, ++steps; });
      most.atomic_max(0, steps);
    });
  };
  EXPECT_EQ(weft::jit(longest_halving)(300)[0], 9);
  const std::string loops = weft::jit(longest_halving, {.device = "cpu"}).listing(weft::Listing::Loops, 1);
  EXPECT_THAT(loops.substr(loops.find("work-group kernel")), HasSubstr("lanes"));
}

TEST(Groups, AnArrayAtItsLastUseIsNotCopied) {
  const auto plan = [](bool is_used_again) {
    const auto function = [=](Array<int> x) {
      const auto doubled = weft::scan(std::plus<>(), 0, x);
      const auto changed = rotated(doubled, x);
      return is_used_again ? changed + doubled : changed;
    };
    return weft::jit(function, {.device = "cpu"}).listing(weft::Listing::Plan, Ints());
  };
  EXPECT_THAT(plan(false), ::testing::Not(HasSubstr("copy(")));
  EXPECT_THAT(plan(true), HasSubstr("copy("));
}

TEST(Variables, WorkOutsideKernelsToo) {
  const auto collatz_steps = [](Val<int> start) {
    Var n = start;
    Var<int> steps;
    weft::while_true([&] { return n != 1; },
                     [&] {
                       weft::when(
                           n % 2 == 0, [&] { n /= 2; }, [&] { n = 3 * n + 1; });
                       ++steps;
                     });
    return steps.value();
  };
  EXPECT_THAT(elements(weft::jit([&](Array<int> x) { return weft::map(collatz_steps, x); })(Ints{1, 6, 27})),
              ElementsAre(0, 8, 111));
}

}  // namespace
}  // namespace groups_test
