// Bad input names the user's line and the values, and the next call works.

#include "../temporary_folder.hpp"
#include "common.hpp"

namespace api_test {
namespace {

auto is_error_at(int line, const std::string& first, const std::string& second = "") {
  return AllOf(HasSubstr("errors_test.cpp:" + std::to_string(line) + ": error: "), HasSubstr(first), HasSubstr(second));
}

class Errors : public ::testing::TestWithParam<const char*> {
 protected:
  template <class F>
  auto jit(F function) const {
    return weft::jit(function, {.device = GetParam()});
  }

  int line = 0;  ///< Set by the traced function, just before the operation that fails.
};

INSTANTIATE_TEST_SUITE_P(Devices, Errors, ::testing::Values("cpu", "interp"));

TEST_P(Errors, IndexOutOfBounds) {
  const auto look_up = jit([&](Array<float> x, Array<int> indices) {
    const auto at = [&](auto i) {
      line = __LINE__ + 1;
      return x(i);
    };
    return weft::map(at, indices);
  });
  const Floats x{10, 20, 30};
  Ints indices(100'000, 1);
  indices[77'777] = 17;
  const std::string message = error_of([&] { look_up(x, indices); });
  EXPECT_THAT(message, is_error_at(line, "index 17 is out of bounds for size 3"));
  EXPECT_THAT(error_of([&] { look_up(x, Ints{-1}); }), is_error_at(line, "index -1 "));
  EXPECT_THAT(look_up(x, Ints{2, 0}), ElementsAre(30, 10));
}

TEST_P(Errors, SliceOutOfBounds) {
  const auto front = jit([&](Array<int> x, Val<int> count) {
    line = __LINE__ + 1;
    return x[weft::slice({}, count)];
  });
  EXPECT_THAT(front(Ints{4, 5}, 1), ElementsAre(4));
  EXPECT_THAT(error_of([&] { front(Ints{4, 5}, 37); }), is_error_at(line, "37", "size 2"));
}

TEST_P(Errors, SizeMismatch) {
  const auto compare = jit([&](Array<float> x, Array<double> y) {
    line = __LINE__ + 1;
    return x == y;
  });
  const std::string message = error_of([&] { compare(Floats(31), Doubles(47)); });
  EXPECT_THAT(message, is_error_at(line, "31", "47"));
  EXPECT_THAT(compare(Floats{1, 2}, Doubles{1, 3}), ElementsAre(true, false));
}

TEST_P(Errors, NegativeSizeAndFailedAllocation) {
  const auto squares = jit([&](Val<Long> n) {
    line = __LINE__ + 1;
    return weft::generate(n, [](auto i) { return i * i; });
  });
  EXPECT_THAT(squares(2), ElementsAre(0, 1));
  EXPECT_THAT(error_of([&] { squares(-5); }), is_error_at(line, "negative", "-5"));
  EXPECT_THAT(error_of([&] { squares(Long{1} << 50); }), is_error_at(line, "out of memory", "1125899906842624"));
  EXPECT_THAT(error_of([&] { squares(weft::highest<Long>); }), is_error_at(line, "out of memory"));
  EXPECT_THAT(squares(3), ElementsAre(0, 1, 4));
}

TEST_P(Errors, DivisionByZero) {
  const auto share = jit([&](Array<int> x) {
    line = __LINE__ + 1;
    return 84 % x;
  });
  const std::string message = error_of([&] { share(Ints{5, 0}); });
  EXPECT_THAT(message, is_error_at(line, "division by zero", "84"));
  EXPECT_THAT(share(Ints{5}), ElementsAre(4));
}

TEST_P(Errors, InsideAStandardFunctionObjectNameTheUsersCall) {
  const auto divide = jit([&](Array<int> x, Array<int> y) {
    line = __LINE__ + 1;
    return weft::map(std::divides{}, x, y);
  });
  EXPECT_THAT(divide(Ints{6}, Ints{3}), ElementsAre(2));
  EXPECT_THAT(error_of([&] { divide(Ints{6}, Ints{0}); }), is_error_at(line, "division by zero"));
}

TEST_P(Errors, FailedAssertion) {
  const auto root = jit([&](Val<double> x) {
    line = __LINE__ + 1;
    return weft::sqrt(weft::assert_that(x >= 0, "no {real} root", x));
  });
  EXPECT_EQ(root(9), 3);
  EXPECT_THAT(error_of([&] { root(-1); }), is_error_at(line, "no {real} root"));
}

TEST(Misuse, EndlessRecursion) {
  const auto depth = weft::jit(weft::recursive([](auto self, Val<Long> n) -> Val<Long> {
    return weft::if_else(
        n == 0, [] { return 0; }, [&] { return self(n - 1) / 2 + n; });
  }));
  EXPECT_THAT(error_of([&] { depth(-1); }), AllOf(HasSubstr("errors_test.cpp:"), HasSubstr("too deep")));
  EXPECT_EQ(depth(3), 4);
}

TEST(Misuse, APlaceholderOutsideItsTrace) {
  Val<int> leaked;
  EXPECT_EQ(weft::jit([&](Val<int> x) { return leaked = x; })(1), 1);
  EXPECT_THAT(error_of([&] { leaked + 1; }), is_error_at(__LINE__, "outside its trace"));
  const auto other = weft::jit([&](Val<int> x) { return x + leaked; });
  EXPECT_THAT(error_of([&] { other(1); }), is_error_at(__LINE__ - 1, "outside its trace"));
}

TEST(Misuse, APlaceholderOutsideItsScope) {
  int line = 0;
  const auto accumulate = weft::jit([&](Array<int> x) {
    Val<int> total = 0;
    weft::map([&](auto v) { return total += v; }, x);
    line = __LINE__ + 1;
    return total * 2;
  });
  const std::string message = error_of([&] { accumulate(Ints{1}); });
  EXPECT_THAT(message, is_error_at(line, "outside its scope", "errors_test.cpp:" + std::to_string(line - 2)));
}

TEST(Misuse, APlaceholderWithoutAValue) {
  const auto unset = weft::jit([](Val<int> x) { return x + Array<int>(); });
  EXPECT_THAT(error_of([&] { unset(1); }), is_error_at(__LINE__ - 1, "before it is given a value"));
}

TEST(Misuse, AnAssignmentToAPartOfAnArray) {
  const auto element = weft::jit([](Array<int> x) { return x(0) = 9, x; });
  EXPECT_THAT(error_of([&] { element(Ints{1}); }), is_error_at(__LINE__ - 1, "weft::update"));
  const auto field = weft::jit([](Array<Point> points) { return points[0].x += 1, points; });
  EXPECT_THAT(error_of([&] { field(std::vector<Point>(1)); }), is_error_at(__LINE__ - 1, "weft::update"));
  const auto row = weft::jit([](Array<int, 2> m) { return m(0) = m(1), m; });
  EXPECT_THAT(error_of([&] { row(weft::borrow(Ints(2), weft::extents(2, 1))); }),
              is_error_at(__LINE__ - 2, "weft::update"));
}

TEST(Misuse, AnExceptionWhileTracingPassesThroughAndIsNotCached) {
  bool ready = false;
  const auto copy = weft::jit([&](Array<int> x) {
    return weft::map([&](auto v) { return ready ? v : throw std::domain_error("not yet"); }, x);
  });
  EXPECT_THROW(copy(Ints{1}), std::domain_error);
  ready = true;
  EXPECT_THAT(copy(Ints{1}), ElementsAre(1));
}

TEST(Misuse, AFunctionThatWasMovedFrom) {
  auto first = weft::jit([](Val<int> x) { return x + 1; });
  const auto copy = first;
  const auto moved = std::move(first);
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_THAT(error_of([&] { first(1); }), HasSubstr("moved from"));
  EXPECT_THAT(error_of([&] { first.statistics(); }), HasSubstr("moved from"));
  EXPECT_THAT(error_of([&] { weft::jit([&](Val<int> x) { return first(x); })(1); }), HasSubstr("moved from"));
  // NOLINTEND(bugprone-use-after-move)
  EXPECT_EQ(moved(1), 2);
  EXPECT_EQ(copy.statistics().traces, 1);
}

/// What is left of `value` once it is moved from.
template <class T>
T& emptied(T& value) {
  [[maybe_unused]] const T taken = std::move(value);
  return value;  // NOLINT(bugprone-use-after-move)
}

TEST(Misuse, AScriptOrExportThatWasMovedFrom) {
  const weft::testing::TemporaryFolder folder;
  const std::string path = folder.write("prog.weft", "def main(x: i32) = x + 1");
  const auto names = [](const std::string& what) { return HasSubstr(what + " is used after it was moved from"); };

  weft::Script script = weft::load(path);
  auto entry = script.entry<int>();
  emptied(entry);
  EXPECT_THAT(error_of([&] { weft::jit([&](Val<int> x) { return entry(x); })(1); }), names("a jit function"));
  weft::Export library("empty");
  EXPECT_THAT(error_of([&] { emptied(library).add(script); }), names("weft::Export"));
  EXPECT_THAT(error_of([&] { library.add("same", [](Val<int> x) { return x; }); }), names("weft::Export"));
  EXPECT_THAT(error_of([&] { library.write(folder.path("out")); }), names("weft::Export"));
  EXPECT_THAT(error_of([&] { emptied(script).entry_names(); }), names("weft::Script"));
  EXPECT_THAT(error_of([&] { script.entry<int>(); }), names("weft::Script"));
  EXPECT_THAT(error_of([&] { weft::Export("other").add(script); }), names("weft::Script"));
  weft::Definition same("same", [](Val<int> x) { return x; });
  EXPECT_THAT(error_of([&] { weft::load(path, {emptied(same)}); }), names("weft::Definition"));

  script = weft::load(path);
  EXPECT_EQ(script.entry<int>()(1), 2);
}

TEST(Misuse, AForeignStepThatWasMovedFromStillWorks) {
  Ints seen;
  auto note = weft::Foreign("note").host([&](int value) { seen.push_back(value); });
  emptied(note);
  weft::jit([&](Val<int> x) {
    note(x);
    return x;
  })(3);
  EXPECT_THAT(seen, ElementsAre(3));
}

TEST(Misuse, AnAxisOrDeviceThatDoesNotExist) {
  const auto size = [](Array<int> x) { return x.size(1); };
  EXPECT_THAT(error_of([&] { weft::jit(size)(Ints{}); }), is_error_at(__LINE__ - 1, "axis 1", "rank 1"));
  EXPECT_THAT(error_of([] { weft::jit([] { return 1; }, {.device = "abacus"})(); }), HasSubstr("abacus"));
}

TEST(Misuse, HostDataInTheWrongShape) {
  const Ints six(6);
  const int* none = nullptr;
  EXPECT_THAT(error_of([&] { weft::borrow(six, weft::extents(2, 4)); }), is_error_at(__LINE__, "has 8", "has 6"));
  EXPECT_THAT(error_of([&] { weft::borrow(six, weft::extents(-2, -3)); }), is_error_at(__LINE__, "negative"));
  EXPECT_THAT(error_of([&] { weft::borrow(six.data(), weft::extents(1L << 40, 1L << 40)); }), HasSubstr("that large"));
  EXPECT_THAT(error_of([&] { weft::borrow(none, weft::extents(1)); }), is_error_at(__LINE__, "null"));
  EXPECT_THAT(error_of([&] { Buffer<int>{six}[6]; }), is_error_at(__LINE__, "index 6", "size 6"));
}

}  // namespace
}  // namespace api_test
