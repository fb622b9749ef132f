// Foreign steps in a trace.

#include "ops/foreign.hpp"

#include <algorithm>
#include <weft/foreign.hpp>

#include "api/position.hpp"
#include "api/statements.hpp"
#include "api/trace.hpp"
#include "text/loader.hpp"

namespace weft::detail {

std::string read_kernel_file(const std::string& path, Position position) {
  return text::without_byte_order_mark(text::read_source(path, api::site_of(position)));
}

Handle stage_foreign(const ForeignCode& code, const Handle* grid, std::initializer_list<ForeignOperand> arguments,
                     Position position) {
  // A call with any number of arguments cannot see its own line, but weft::out and the like have seen theirs.
  const auto* marked =
      std::ranges::find_if(arguments, [](const ForeignOperand& each) { return each.role != Role::In; });
  if (marked != arguments.end()) position = marked->position;
  api::Trace& trace = api::Trace::current(position);
  const api::AtPosition here(trace.builder(), position);
  std::vector<ops::ForeignArgument> values;
  for (const ForeignOperand& argument : arguments) {
    const bool is_shapeless = argument.handle.kind == Handle::Kind::Omitted;
    values.push_back(
        {argument.role, is_shapeless ? ops::Value::tuple({}) : trace.value(argument.handle), argument.element});
  }
  const auto sizes = [&](std::size_t first) {
    return grid == nullptr ? ops::Values() : trace.given_values({grid + first, api::kGridAxes});
  };
  return trace.add(ops::foreign(trace.builder(), code, sizes(0), sizes(api::kGridAxes), values));
}

}  // namespace weft::detail
