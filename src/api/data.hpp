#pragma once

#include <weft/detail/core.hpp>

#include "runtime/datum.hpp"

/// Between the slots of the public headers and the runtime's data.
namespace weft::api {

/// Takes the slot's block, or borrows its memory.
void take(detail::Slot& slot, ScalarType element, int rank, runtime::Datum& datum);

/// Hands the datum's storage to the slot.
void give(runtime::Datum& datum, detail::Slot& slot);

void borrow_array(const void* data, ScalarType element, std::span<const std::int64_t> shape, runtime::Datum& datum);

/// Replaces borrowed storage by a copy.
void make_owned(runtime::Datum& datum, detail::Position position);

}  // namespace weft::api
