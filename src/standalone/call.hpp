#pragma once

#include "standalone/context.hpp"

namespace weft::standalone {

/// The caller broke a rule of the C interface.
class BadArgument : public Error {
 public:
  using Error::Error;
};

/// `parameters` is as for weft__call. It writes the results only once nothing can fail.
void call(Context& context, int entry, void* const* parameters);

/// Takes back an array that a call gave out. It ignores any other address.
void take_back(const void* array);

}  // namespace weft::standalone
