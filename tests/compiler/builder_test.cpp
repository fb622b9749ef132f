#include "ir/builder.hpp"

#include <gmock/gmock.h>

#include "ir/verifier.hpp"

namespace weft::ir {
namespace {

using enum ScalarOp;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Building : public testing::Test {
 protected:
  Id f32(double value) { return b.constant(Scalar::of_float(ScalarType::F32, value)); }

  /// The region that `make` puts its value in, when it is called in a loop's body or in a branch.
  RegionId home_from_loop(const std::function<Id(Id)>& make) {
    Id made = Id::None;
    b.generate(b.size(array, 0), [&](Id i) { return Ids{made = make(i)}; });
    return b[made].home;
  }
  RegionId home_from_branch(const std::function<Id()>& make) {
    Id made = Id::None;
    b.region(Builder::Flow::Branch, {}, [&](const Ids&) { return Ids{made = make()}; });
    return b[made].home;
  }

  Builder b;
  const RegionId top = b.current_region();
  const Id k = b.parameter({});
  const Id l = b.parameter({});
  const Id x = b.parameter({ScalarType::F32});
  const Id array = b.parameter({ScalarType::F32, 1});
};

TEST_F(Building, FoldsConstantsInTheirOwnType) {
  EXPECT_EQ(b.scalar(Mul, {b.i64(6), b.i64(7)}), b.i64(42));
  const Id byte = b.constant(Scalar::of_int(ScalarType::I8, 127));
  EXPECT_EQ(b.scalar(Add, {byte, byte}), b.constant(Scalar::of_int(ScalarType::I8, -2)));
  EXPECT_EQ(b.cast(ScalarType::I8, f32(1e9)), byte);
}

TEST_F(Building, FoldsIntegerIdentities) {
  EXPECT_EQ(b.scalar(Add, {b.i64(0), k}), k);
  EXPECT_EQ(b.scalar(Mul, {k, b.i64(0)}), b.i64(0));
  EXPECT_EQ(b.scalar(Sub, {b.scalar(Add, {k, l}), k}), l);
  EXPECT_EQ(b.scalar(Sub, {b.scalar(Add, {k, b.i64(5)}), b.i64(2)}), b.scalar(Add, {k, b.i64(3)}));
  EXPECT_EQ(b.scalar(Le, {k, k}), b.boolean(true));
}

TEST_F(Building, FoldsOnlyTheFloatIdentitiesThatHoldForEveryValue) {
  EXPECT_EQ(b.scalar(Mul, {x, f32(1)}), x);
  EXPECT_EQ(b.scalar(Div, {x, f32(4)}), b.scalar(Mul, {x, f32(0.25)}));
  EXPECT_EQ(b[b.scalar(Div, {x, f32(3)})].op, Div);
  EXPECT_NE(b.scalar(Add, {x, f32(0)}), x);
  EXPECT_NE(b.scalar(Mul, {x, f32(0)}), f32(0));
  EXPECT_NE(b.scalar(Sub, {x, x}), f32(0));
  EXPECT_NE(b.scalar(Eq, {x, x}), b.boolean(true));
  EXPECT_NE(f32(0.0), f32(-0.0));
}

TEST_F(Building, SharesEqualValues) {
  EXPECT_EQ(b.scalar(Add, {k, l}), b.scalar(Add, {l, k}));
  EXPECT_NE(b.scalar(Sub, {k, l}), b.scalar(Sub, {l, k}));
  EXPECT_EQ(b.index(array, {k}), b.index(array, {k}));
  EXPECT_NE(b.cast(ScalarType::I8, k), b.cast(ScalarType::U8, k));
}

TEST_F(Building, MovesOutOfALoopWhatDoesNotChangeInIt) {
  EXPECT_EQ(home_from_loop([&](Id) { return b.scalar(Mul, {x, x}); }), top);
  EXPECT_NE(home_from_loop([&](Id i) { return b.scalar(Mul, {k, i}); }), top);
}

TEST_F(Building, LeavesInPlaceWhatMayFail) {
  EXPECT_NE(home_from_loop([&](Id) { return b.checked_index(k, l); }), top);
  EXPECT_NE(home_from_loop([&](Id) { return b.index(array, {b.checked_index(k, l)}); }), top);
  EXPECT_NE(home_from_branch([&] { return b.index(array, {k}); }), top);
  const auto after_a_size_check = [&](Id) {
    b.require(b.scalar(Lt, {k, l}), "too large", {});
    return b.index(array, {k});
  };
  EXPECT_NE(home_from_loop(after_a_size_check), top);
}

TEST_F(Building, MakesCheckedSizesOneOnlyWhereTheCheckHasRun) {
  home_from_branch([&] {
    b.same_size(k, l);
    EXPECT_EQ(b.scalar(Sub, {k, l}), b.i64(0));
    return k;
  });
  EXPECT_NE(b.canonical(k), b.canonical(l));
}

TEST_F(Building, RefusesAValueWhoseRegionHasEnded) {
  Id counter = Id::None;
  home_from_loop([&](Id i) { return counter = i; });
  EXPECT_FALSE(b.in_scope(counter));
  EXPECT_THAT([&] { b.scalar(Neg, {counter}); }, ThrowsMessage<Error>(HasSubstr("used outside")));
}

TEST_F(Building, GoesOnAfterAnExceptionFromACallback) {
  EXPECT_THROW(home_from_loop([](Id) -> Id { throw Error("stop"); }), Error);
  EXPECT_EQ(b.current_region(), top);
  const Module module = b.finish({b.scalar(Neg, {x})});
  verify(module);
  EXPECT_EQ(module.entry().nodes.size(), 1);
}

TEST_F(Building, DropsUnusedValuesButNotSizeChecks) {
  b.sort(array, false);
  b.checked_index(k, l);
  b.checked_size(k);
  const Module module = b.finish({x});
  ASSERT_EQ(module.entry().nodes.size(), 2);
  EXPECT_EQ(module[module.entry().nodes[1]].text, "size {} is negative");
}

/// Spoils one thing at a time in [array[i] * x for i < len(array)].
class Verifying : public Building {
 protected:
  Verifying() {
    const Ids rows = b.generate(b.size(array, 0), [&](Id i) {
      element = b.index(array, {i});
      return Ids{product = b.scalar(Mul, {element, x})};
    });
    module = b.finish(rows);
    verify(module);
  }

  Node& node(Id id) { return module.nodes[slot(id)]; }
  Region& region_of(Id id) { return module.regions[slot(node(id).home)]; }
  void expect_fault(const std::string& problem) {
    EXPECT_THAT([&] { verify(module); }, ThrowsMessage<InternalError>(HasSubstr(problem)));
  }

  Id element = Id::None;
  Id product = Id::None;
  Module module;
};

TEST_F(Verifying, FindsAUseBeforeItsDefinition) {
  region_of(product).nodes = {product, element};
  expect_fault("not defined");
}

TEST_F(Verifying, FindsAValueThatLeavesItsRegion) {
  region_of(x).results = {product};
  expect_fault("not defined");
}

TEST_F(Verifying, FindsASecondDefinition) {
  region_of(product).nodes.push_back(element);
  expect_fault("defined twice");
}

TEST_F(Verifying, FindsMixedOperands) {
  node(product).operands = {element, k};
  expect_fault("scalar is ill typed");
}

TEST_F(Verifying, FindsAMissingIndex) {
  node(element).operands = {array};
  expect_fault("index is ill typed");
}

TEST_F(Verifying, FindsABodyThatDoesNotSuitItsForm) {
  region_of(product).results = {k};
  expect_fault("generate is ill typed");
}

TEST_F(Verifying, FindsAWrongOwner) {
  region_of(product).owner = Id::None;
  expect_fault("wrong owner");
}

TEST_F(Verifying, FindsWrongResults) {
  region_of(x).results = {x};
  expect_fault("wrong types");
}

}  // namespace
}  // namespace weft::ir
