#pragma once

#include "api/trace.hpp"

namespace weft::api {

/// A grid comes as so many sizes, and then as many of its groups.
constexpr std::size_t kGridAxes = 3;

inline bool is_statement(detail::Operation operation) {
  return operation >= detail::Operation::Declare && operation <= detail::Operation::Barrier;
}

/// Stages an operation on variables or of a work-group kernel.
detail::Handle stage_statement(Trace& trace, const detail::Request& request, std::span<const detail::Handle> operands);

}  // namespace weft::api
