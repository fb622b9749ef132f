#include "api/statements.hpp"

#include "api/types.hpp"
#include "support/lists.hpp"

namespace weft::api {
namespace {

using detail::Handle;
using detail::Operation;
using detail::Request;
using Handles = std::span<const Handle>;

/// From the sizes of the grid and then of its groups, with some omitted.
ops::Grid grid_of(Trace& trace, Handles sizes) {
  return ops::grid_of(trace.builder(), trace.given_values(sizes.first(kGridAxes)),
                      trace.given_values(sizes.subspan(kGridAxes, kGridAxes)));
}

Handle along_axis(Trace& trace, const ir::Ids& values, const Request& request) {
  if (request.option < 0 || request.option >= std::ssize(values))
    detail::fail_out_of_range(request.position, "axis", request.option, "rank", std::ssize(values));
  return trace.add(ops::Value::of(values[request.option]));
}

Handle launch(Trace& trace, const Request& request, Handles operands) {
  if (trace.kernel != nullptr) fail_at(trace.builder().site(), "a work-group kernel cannot launch another");
  ops::GroupKernel kernel(trace.builder(), trace.variables(), grid_of(trace, operands));
  struct Ending {
    Trace& trace;
    ~Ending() { trace.kernel = nullptr; }
  };
  const Ending ending{trace};
  trace.kernel = &kernel;
  const auto body = [&](const std::vector<ops::Memory>& arrays) {
    const auto handles = mapped(arrays, [&](const ops::Memory& array) { return trace.add(array); });
    request.first.call(request.first.function, handles.data());
  };
  return trace.add(kernel.stage(std::string(request.text), trace.value(operands.back()), body));
}

Handle in_kernel(Trace& trace, ops::GroupKernel& kernel, const Request& request, Handles operands) {
  const auto memory = [&] { return trace.memory(operands[0]); };
  switch (request.operation) {
    case Operation::GlobalId: return along_axis(trace, kernel.place().size, request);
    case Operation::LocalId: return along_axis(trace, kernel.place().group_size, request);
    case Operation::GroupId: return along_axis(trace, kernel.place().groups, request);
    case Operation::GridSize: return along_axis(trace, kernel.grid().size, request);
    case Operation::GroupSize: return along_axis(trace, kernel.grid().group_size, request);
    case Operation::GroupCount: return along_axis(trace, kernel.grid().groups, request);
    case Operation::InGrid: return trace.add(kernel.is_in_grid());
    case Operation::LocalArray:
      return trace.add(kernel.local_array(value_type(*request.result), trace.given_values(operands)));
    case Operation::MutableSize: return along_axis(trace, memory().sizes, request);
    case Operation::Load: return trace.add(kernel.load(memory(), trace.values(operands.subspan(1))));
    case Operation::Atomic:
      return trace.add(kernel.atomic(memory(), static_cast<ScalarOp>(request.option), {trace.value(operands[1])},
                                     trace.values(operands.subspan(2))));
    case Operation::Store: kernel.store(trace.value(operands[0]), trace.value(operands[1])); return {};
    case Operation::Barrier: kernel.barrier(); return {};
    default: internal_fault("an operation that is no statement");
  }
}

}  // namespace

Handle stage_statement(Trace& trace, const Request& request, Handles operands) {
  const auto converted = [&] {
    return convert(trace.builder(), trace.value(operands.back()), value_type(*request.result));
  };
  switch (request.operation) {
    case Operation::Declare: return trace.add(trace.variables().declare(converted()));
    case Operation::Assign: trace.variables().assign(trace.variable(operands[0]), converted()); return {};
    case Operation::GroupsOfGrid: return along_axis(trace, grid_of(trace, operands).groups, request);
    case Operation::Launch: return launch(trace, request, operands);
    default: break;
  }
  if (trace.kernel != nullptr) return in_kernel(trace, *trace.kernel, request, operands);
  if (request.operation == Operation::Store) {
    fail_at(trace.origin(operands[0]),
            "this cannot be assigned to: a weft::Array never changes; use weft::update, or a work-group kernel");
  }
  fail_at(trace.builder().site(), "a weft::WorkItem or weft::Mutable is used outside its work-group kernel");
}

}  // namespace weft::api
