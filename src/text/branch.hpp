#pragma once

#include "text/stage.hpp"

namespace weft::text {

using TermThunk = std::function<TermPtr()>;

/// `if`, for any terms. Each thunk is called once. Literals take the other side's type, or stay literals if both sides
/// are; two functions give one that chooses when it is called.
TermPtr branch(Stage& stage, TermPtr condition, const TermThunk& then, const TermThunk& otherwise);

/// `left && right` or `left || right` for a scalar `left`, where `right` runs only if it decides the result.
/// Null, with nothing added to the program, if `right` is not a scalar bool.
TermPtr short_circuit(Stage& stage, bool is_and, TermPtr left, const TermThunk& right);

}  // namespace weft::text
