#pragma once

#include <weft/value.hpp>

/// Lets Weft use a struct: `WEFT_RECORD(Particle, x, v);`, in the struct's namespace or the global one.
///
/// A field is a scalar, a tuple or another record. It may be an array too, unless the struct is itself an array's
/// element. The struct must be default constructible. Fields that are not listed are ignored in arguments, and have
/// their default values in results.
#define WEFT_RECORD(Struct, ...)                                                              \
  [[maybe_unused]] inline auto weft_record(::weft::detail::RecordTag<Struct>) {               \
    struct WeftPlaceholders {                                                                 \
      WEFT_DETAIL_EACH(WEFT_DETAIL_PLACEHOLDER, Struct, __VA_ARGS__)                          \
    };                                                                                        \
    auto places = [](const auto& record) {                                                    \
      return std::make_tuple(WEFT_DETAIL_EACH(WEFT_DETAIL_FIELD, record, __VA_ARGS__));       \
    };                                                                                        \
    auto names = [] { return #__VA_ARGS__; };                                                 \
    return ::weft::detail::RecordInfo<WeftPlaceholders, decltype(places), decltype(names)>{}; \
  }                                                                                           \
  static_assert(true)

#define WEFT_DETAIL_PLACEHOLDER(Struct, field, ...) ::weft::detail::Staged<decltype(Struct::field)> field;
#define WEFT_DETAIL_FIELD(record, field, ...) \
  ::weft::detail::Place<decltype(record.field)>{static_cast<const void*>(&record.field)} __VA_OPT__(, )

// Applies `macro` to each of up to 86 fields. The preprocessor has no recursion, so every rescan takes one more step.
#define WEFT_DETAIL_EACH(macro, context, ...) WEFT_DETAIL_RESCAN_64(WEFT_DETAIL_STEP(macro, context, __VA_ARGS__))
#define WEFT_DETAIL_STEP(macro, context, field, ...) \
  macro(context, field, __VA_ARGS__)                 \
      __VA_OPT__(WEFT_DETAIL_NEXT_STEP WEFT_DETAIL_PARENTHESES(macro, context, __VA_ARGS__))
#define WEFT_DETAIL_NEXT_STEP() WEFT_DETAIL_STEP
#define WEFT_DETAIL_PARENTHESES ()
#define WEFT_DETAIL_RESCAN_64(...) \
  WEFT_DETAIL_RESCAN_16(WEFT_DETAIL_RESCAN_16(WEFT_DETAIL_RESCAN_16(WEFT_DETAIL_RESCAN_16(__VA_ARGS__))))
#define WEFT_DETAIL_RESCAN_16(...) \
  WEFT_DETAIL_RESCAN_4(WEFT_DETAIL_RESCAN_4(WEFT_DETAIL_RESCAN_4(WEFT_DETAIL_RESCAN_4(__VA_ARGS__))))
#define WEFT_DETAIL_RESCAN_4(...) \
  WEFT_DETAIL_RESCAN_1(WEFT_DETAIL_RESCAN_1(WEFT_DETAIL_RESCAN_1(WEFT_DETAIL_RESCAN_1(__VA_ARGS__))))
#define WEFT_DETAIL_RESCAN_1(...) __VA_ARGS__
