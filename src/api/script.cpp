// Calls of `.weft` entry points from C++.

#include "api/script.hpp"

#include <fmt/core.h>

#include "api/trace.hpp"
#include "api/types.hpp"
#include "support/lists.hpp"

namespace weft::detail {
namespace {

text::Supplied supplied(const NamedFunction& function) {
  if (!function.owner) fail_moved_from("a weft::Definition");
  const auto call = [function](const ops::Values& arguments) {
    return api::Trace::current({}).call(function.callback, arguments);
  };
  return {function.name, api::value_type(*function.parameters).parts, call};
}

}  // namespace

ParsedScript::ParsedScript(const std::string& path, const std::vector<NamedFunction>& functions)
    : text::Script(text::Script::load(path, mapped(functions, supplied))) {}

class ScriptEntry {
 public:
  ScriptEntry(text::Script script, std::string_view name) : script_(std::move(script)), entry_(script_.entry(name)) {}

  ops::Value stage(ir::Builder& builder, ops::Values arguments, const ops::ValueType& result) const {
    const std::size_t count = entry_.parameters.size();
    if (arguments.size() != count) {
      fail_at(builder.site(), fmt::format("{} takes {} argument{}, but got {}", entry_.name, count,
                                          count == 1 ? "" : "s", arguments.size()));
    }
    for (std::size_t i = 0; i < count; ++i) {
      const ops::ValueType& type = entry_.parameters[i].type;
      arguments[i] = ops::conform(builder, fmt::format("argument {} of {}", i + 1, entry_.name),
                                  with_numbers_converted(builder, arguments[i], type), type);
    }
    return ops::conform(builder, fmt::format("the result of {}", entry_.name), script_.call(builder, entry_, arguments),
                        result);
  }

 private:
  /// A number converts as it would for a C++ function, except from a float to an integer. Nothing else does.
  static ops::Value with_numbers_converted(ir::Builder& builder, const ops::Value& value, const ops::ValueType& type) {
    if (!value.is_scalar() || !type.is_scalar()) return value;
    const bool truncates = is_float(builder.type(value.leaf).element) && !is_float(type.leaf);
    return truncates ? value : api::convert(builder, value, type);
  }

  text::Script script_;
  const text::Entry& entry_;
};

std::shared_ptr<const ParsedScript> load_script(const std::string& path, const std::vector<NamedFunction>& functions) {
  return std::make_shared<ParsedScript>(path, functions);
}

std::vector<std::string> entry_names(const ParsedScript& script) {
  std::vector<std::string> names;
  for (const text::Entry& entry : script.entries()) names.push_back(entry.name);
  return names;
}

std::shared_ptr<const ScriptEntry> find_entry(const ParsedScript& script, std::string_view name) {
  return std::make_shared<ScriptEntry>(script, name);
}

Handle stage_entry(const ScriptEntry& entry, std::initializer_list<Handle> arguments, const Type& result,
                   Position position) {
  api::Trace& trace = api::Trace::current(position);
  const api::AtPosition here(trace.builder(), position);
  return trace.add(entry.stage(trace.builder(), trace.values(arguments), api::value_type(result)));
}

}  // namespace weft::detail
