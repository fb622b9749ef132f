#pragma once

#include <array>

#include "text/term.hpp"

namespace weft::text {

class Evaluator;
class Invocation;

inline constexpr std::array kScalarTypes = {ScalarType::Bool, ScalarType::I8,  ScalarType::I16, ScalarType::I32,
                                            ScalarType::I64,  ScalarType::U8,  ScalarType::U16, ScalarType::U32,
                                            ScalarType::U64,  ScalarType::F32, ScalarType::F64};

/// A function of the library, or an operator.
struct Builtin {
  std::string_view name;
  std::size_t least = 1;  ///< Of arguments.
  std::size_t most = 1;
  TermPtr (*run)(const Invocation&) = nullptr;
  std::optional<ScalarOp> op;  ///< For one that works element by element.

  bool is_operator() const { return name.front() < 'a' || name.front() > 'z'; }
};

bool is_library_name(std::string_view name);
std::vector<std::string_view> library_names();

/// What a library name or a binary operator stands for.
TermPtr library_term(Terms& terms, std::string_view name);
const Builtin& operator_named(std::string_view symbol, std::size_t operands);

}  // namespace weft::text
