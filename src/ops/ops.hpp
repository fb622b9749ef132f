#pragma once

/// The operations of the language, written once for every front end.
///
/// Each checks the types and ranks of its operands, converts nothing implicitly, and reports a mistake by throwing
/// weft::Error at the builder's site. A callback may move that site; it is put back when the callback returns.
/// Sizes and indices may have any integer type.

#include "ops/arrays.hpp"
#include "ops/collectives.hpp"
#include "ops/control.hpp"
#include "ops/elementwise.hpp"
#include "ops/value.hpp"
