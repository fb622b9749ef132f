#pragma once

#include "ir/module.hpp"

namespace weft::nest {

/// Whether a loop's array state number `state` can live in one piece of storage from the first trip to the last: each
/// trip only reads it and updates it at its last use, and nothing else keeps a reference.
bool stays_in_place(const ir::Module& module, const ir::Node& loop, std::size_t state);

/// The arrays that a form could write its result number `result` over: it reads each of their elements only while it
/// makes the element at the same place.
ir::Ids overwritable_inputs(const ir::Module& module, const ir::Node& form, std::size_t result);

}  // namespace weft::nest
