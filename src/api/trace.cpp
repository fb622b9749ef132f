#include "api/trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/data.hpp"
#include "api/inputs.hpp"
#include "api/position.hpp"
#include "api/types.hpp"

namespace weft::api {
namespace {

using detail::Handle;

thread_local Trace* current_trace = nullptr;
std::atomic<std::uint64_t> traces_begun;

}  // namespace

Trace::Trace(SitePtr site) : number_(++traces_begun), enclosing_(std::exchange(current_trace, this)) {
  builder_.set_site(std::move(site));
}

Trace::~Trace() { current_trace = enclosing_; }

Trace& Trace::current(detail::Position position) {
  if (current_trace != nullptr) return *current_trace;
  fail_at(site_of(position),
          "a placeholder is used outside its trace: weft::Val, weft::Array and the operations on them work only while "
          "weft::jit runs a function, and on that thread");
}

Handle Trace::add(ops::Value value) { return add_entry({std::move(value), builder_.site()}); }

Handle Trace::add(ops::Subscript slice) { return add_entry({std::move(slice), builder_.site()}); }

Handle Trace::add_entry(Entry entry) {
  entries_.push_back(std::move(entry));
  return {.kind = Handle::Kind::Traced, .index = static_cast<std::uint32_t>(entries_.size() - 1), .bits = number_};
}

const Trace::Entry& Trace::entry(Handle handle) const {
  if (handle.kind != Handle::Kind::Traced) fail_at(builder_.site(), "a placeholder is used before it is given a value");
  if (handle.bits != number_) {
    fail_at(builder_.site(), "a placeholder is used outside its trace: pass it to this function as an argument");
  }
  return entries_[handle.index];
}

ops::Value Trace::value(Handle handle) {
  if (handle.kind == Handle::Kind::Constant) {
    return ops::Value::of(builder_.constant(Scalar::load(handle.type, &handle.bits)));
  }
  const Entry& found = entry(handle);
  const auto* variable = std::get_if<ops::Variable>(&found.content);
  const ops::Value& value = variable != nullptr ? variables_.read(*variable) : std::get<ops::Value>(found.content);
  const ir::Ids leaves = ops::leaves(value);
  if (std::all_of(leaves.begin(), leaves.end(), [&](ir::Id id) { return builder_.in_scope(id); })) return value;
  fail_at(
      builder_.site(),
      fmt::format("a placeholder is used outside its scope: it was made{} in a loop body, branch or mapped function "
                  "that has ended; return it from there, or assign it to a weft::Var",
                  found.site ? " at " + position_of(*found.site) + "," : ""));
}

ops::Values Trace::values(std::span<const Handle> handles) {
  ops::Values values;
  for (const Handle handle : handles) values.push_back(value(handle));
  return values;
}

ops::Values Trace::given_values(std::span<const Handle> handles) {
  ops::Values values;
  for (const Handle handle : handles) {
    if (handle.kind != Handle::Kind::Omitted) values.push_back(value(handle));
  }
  return values;
}

ops::Subscript Trace::subscript(Handle handle) {
  const auto* slice =
      handle.kind == Handle::Kind::Traced ? std::get_if<ops::Subscript>(&entry(handle).content) : nullptr;
  return slice != nullptr ? *slice : ops::Subscript::at(value(handle));
}

const ops::Nary& Trace::function(Handle handle) {
  const auto& function = std::get<ops::Nary>(entry(handle).content);
  if (!function) fail_at(builder_.site(), "'at' or 'self' is used after the function that got it has returned");
  return function;
}

SitePtr Trace::origin(Handle handle) const {
  return handle.kind == Handle::Kind::Traced ? entry(handle).site : builder_.site();
}

ops::Value Trace::call(const detail::Callback& callback, const ops::Values& arguments) {
  return call_on(callback, {}, arguments);
}

ops::Value Trace::call(const detail::Callback& callback, const ops::Nary& helper, const ops::Values& arguments) {
  struct Expiry {
    Entry& entry;
    ~Expiry() { entry.content = ops::Nary(); }
  };
  const Handle handle = add_entry({helper, builder_.site()});
  const Expiry expiry{entries_.back()};
  return call_on(callback, {handle}, arguments);
}

ops::Value Trace::call_on(const detail::Callback& callback, std::vector<Handle> handles, const ops::Values& arguments) {
  for (const ops::Value& argument : arguments) handles.push_back(add(argument));
  return convert(builder_, value(callback.call(callback.function, handles.data())), value_type(*callback.result));
}

AtPosition::AtPosition(ir::Builder& builder, detail::Position position) : builder_(builder), before_(builder.site()) {
  if (SitePtr site = site_of(position)) builder.set_site(std::move(site));
}

}  // namespace weft::api

namespace weft::detail {

Handle capture(const Type& type, Slot* slots, Position position) {
  api::Trace& trace = api::Trace::current(position);
  const api::AtPosition here(trace.builder(), position);
  api::Inputs inputs;
  ops::Value value = inputs.declare(trace.builder(), type);

  std::vector<runtime::Datum>& constants = trace.constants();
  const std::size_t first = constants.size();
  constants.resize(first + inputs.parameter_count());
  inputs.bind(slots, constants.data() + first);
  for (runtime::Datum& datum : std::span(constants).subspan(first)) api::make_owned(datum, position);
  return trace.add(std::move(value));
}

}  // namespace weft::detail
