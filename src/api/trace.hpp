#pragma once

#include <deque>
#include <variant>
#include <weft/detail/core.hpp>

#include "ops/arrays.hpp"
#include "ops/groups.hpp"
#include "runtime/datum.hpp"

namespace weft::api {

/// One run of a user's function on placeholders. While it lives, it is its thread's current trace.
class Trace {
 public:
  explicit Trace(SitePtr site);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// Throws Error if this thread is not tracing.
  static Trace& current(detail::Position position);

  ir::Builder& builder() { return builder_; }
  ops::Variables& variables() { return variables_; }

  detail::Handle add(ops::Value value);
  detail::Handle add(ops::Subscript slice);
  detail::Handle add(ops::Variable variable) { return add_entry({variable, builder_.site()}); }
  detail::Handle add(ops::Memory memory) { return add_entry({std::move(memory), builder_.site()}); }

  /// Each throws Error unless the handle is good here and now.
  ops::Value value(detail::Handle handle);
  ops::Values values(std::span<const detail::Handle> handles);
  ops::Values given_values(std::span<const detail::Handle> handles);  ///< Without those that are omitted.
  ops::Subscript subscript(detail::Handle handle);
  const ops::Nary& function(detail::Handle handle);
  ops::Variable variable(detail::Handle handle) const { return std::get<ops::Variable>(entry(handle).content); }
  const ops::Memory& memory(detail::Handle handle) const { return std::get<ops::Memory>(entry(handle).content); }
  /// Where the handle was made, or for a constant the present site.
  SitePtr origin(detail::Handle handle) const;

  /// Calls the user's function, and converts its result.
  ops::Value call(const detail::Callback& callback, const ops::Values& arguments);
  /// The same, with a first argument that stands for `helper` until the call returns.
  ops::Value call(const detail::Callback& callback, const ops::Nary& helper, const ops::Values& arguments);

  /// Data that the program takes after the caller's arguments.
  std::vector<runtime::Datum>& constants() { return constants_; }

  ops::GroupKernel* kernel = nullptr;  ///< The one whose function is running.

 private:
  struct Entry {
    std::variant<ops::Value, ops::Subscript, ops::Nary, ops::Variable, ops::Memory> content;
    SitePtr site;
  };

  detail::Handle add_entry(Entry entry);
  const Entry& entry(detail::Handle handle) const;
  ops::Value call_on(const detail::Callback& callback, std::vector<detail::Handle> handles,
                     const ops::Values& arguments);

  ir::Builder builder_;
  ops::Variables variables_{builder_};
  std::deque<Entry> entries_;
  std::vector<runtime::Datum> constants_;
  std::uint64_t number_;
  Trace* enclosing_;
};

/// Makes a position the builder's site for as long as it lives.
class AtPosition {
 public:
  AtPosition(ir::Builder& builder, detail::Position position);
  AtPosition(const AtPosition&) = delete;
  AtPosition& operator=(const AtPosition&) = delete;
  ~AtPosition() { builder_.set_site(std::move(before_)); }

 private:
  ir::Builder& builder_;
  SitePtr before_;
};

}  // namespace weft::api
