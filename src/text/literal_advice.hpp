#pragma once

#include "text/evaluator.hpp"

namespace weft::text {

/// A literal that becomes an array's elements is i64 or f64, which may cause a type error far from it. For such an
/// `error`, this gives a note to append that names the cast to write; for any other, nothing. It finds the cast by
/// trying: `stage_entry` must stage the faulty code again, and have no other effect. Use it on the deep stack.
std::string advice_on_literals(std::string_view error, std::size_t program_size,
                               const std::function<void(Evaluator&)>& stage_entry);

}  // namespace weft::text
