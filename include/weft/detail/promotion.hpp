#pragma once

// C++'s promotion rules, and their lifting over arrays, tuples and records.

#include <weft/detail/types.hpp>

namespace weft::detail {

constexpr bool is_floating(ScalarType type) { return type >= ScalarType::F32; }

constexpr ScalarType integer_promotion(ScalarType type) {
  using enum ScalarType;
  return type == Bool || type == I8 || type == I16 || type == U8 || type == U16 ? I32 : type;
}

constexpr ScalarType usual_conversion(ScalarType a, ScalarType b) {
  using enum ScalarType;
  for (const ScalarType type : {F64, F32, U64, I64, U32}) {
    if (a == type || b == type) return type;
  }
  return I32;
}

/// The type in which `op` works on operands of these types. With one operand, `b` repeats `a`.
constexpr ScalarType operand_type(ScalarOp op, ScalarType a, ScalarType b) {
  using enum ScalarOp;
  const ScalarType usual = usual_conversion(a, b);
  if (op == Shl || op == Shr) return integer_promotion(a);
  if (op == And || op == Or || op == Xor) return a == ScalarType::Bool && a == b ? a : usual;
  if (op == Min || op == Max || op == Select || op == Sign || op == Popcount || op == Clz) return a == b ? a : usual;
  if (op == IsNan || op == IsInf || op >= Fma) return is_floating(usual) ? usual : ScalarType::F64;
  return usual;
}

constexpr bool gives_bool(ScalarOp op) { return op >= ScalarOp::Eq && op <= ScalarOp::IsInf; }

// A rule gives the result type for two scalars. Where it keeps records, the fields of a result are converted back as by
// assignment; where it does not, a record gives a tuple.

template <ScalarOp Op>
struct OpRule {
  static constexpr bool kKeepsRecords = !gives_bool(Op);
  template <class A, class B>
  static constexpr auto result() {
    constexpr ScalarType kResult =
        gives_bool(Op) ? ScalarType::Bool : operand_type(Op, scalar_type<A>(), scalar_type<B>());
    return std::conditional_t<kResult == scalar_type<A>(), A, ScalarFor<kResult>>{};
  }
};

template <class To>
struct CastRule {
  static constexpr bool kKeepsRecords = false;
  template <class, class>
  static constexpr To result() {
    return {};
  }
};

/// For state that gets a new value of type B.
struct AssignRule {
  static constexpr bool kKeepsRecords = true;
  template <class A, class B>
  static constexpr auto result() {
    static_assert(
        std::is_floating_point_v<A> || !std::is_floating_point_v<B>,
        "A float would be truncated to an integer here. Start from a float, such as 0.0f, or use weft::cast.");
    return A{};
  }
};

/// Part `I` of a tuple or record, or of an array of them. A scalar fits every part.
template <std::size_t I, class P>
constexpr auto part_type() {
  if constexpr (Composite<ElementOf<P>>) {
    return std::type_identity<ArrayOf<std::tuple_element_t<I, Parts<ElementOf<P>>>, kRankOf<P>>>{};
  } else {
    return std::type_identity<P>{};
  }
}

template <class Rule, class A, class B>
constexpr auto lifted_type();

template <class Rule, class A, class B = A>
using Lifted = typename decltype(lifted_type<Rule, Plain<A>, Plain<B>>())::type;

template <class Rule, class A, class B, std::size_t... I>
constexpr auto lifted_parts(std::index_sequence<I...> /*positions*/) {
  return std::type_identity<std::tuple<
      Lifted<Rule, typename decltype(part_type<I, A>())::type, typename decltype(part_type<I, B>())::type>...>>{};
}

template <class Rule, class A, class B>
constexpr auto lifted_type() {
  constexpr int kRank = kRankOf < A >> kRankOf<B> ? kRankOf<A> : kRankOf<B>;
  if constexpr (Scalar<A> && Scalar<B>) {
    return std::type_identity<decltype(Rule::template result<A, B>())>{};
  } else if constexpr (kRank > 0 && !kType<A>.holds_arrays() && !kType<B>.holds_arrays()) {
    return std::type_identity<Buffer<Lifted<Rule, ElementOf<A>, ElementOf<B>>, kRank>>{};
  } else {
    using Whole = std::conditional_t<Composite<A>, A, B>;
    constexpr bool kBothHaveParts = Composite<ElementOf<A>> && Composite<ElementOf<B>>;
    static_assert(!kBothHaveParts || std::is_same_v<ElementOf<A>, ElementOf<B>> ||
                      (kIsTuple<ElementOf<A>> && kIsTuple<ElementOf<B>> && kType<A>.part_count == kType<B>.part_count),
                  "These operands do not fit together: records must have one type, and tuples one length.");
    if constexpr (Record<Whole> && Rule::kKeepsRecords) {
      return std::type_identity<Whole>{};
    } else {
      return lifted_parts<Rule, A, B>(std::make_index_sequence<kType<Whole>.part_count>{});
    }
  }
}

template <class First, class... Rest>
struct CommonOf : std::type_identity<Plain<First>> {};
template <class First, class Second, class... Rest>
struct CommonOf<First, Second, Rest...> : CommonOf<Lifted<OpRule<ScalarOp::Select>, First, Second>, Rest...> {};

/// As std::common_type, lifted.
template <class... Ts>
using Common = typename CommonOf<Ts...>::type;

}  // namespace weft::detail
