#include "text/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runtime/datum.hpp"
#include "support/deep_stack.hpp"
#include "support/lists.hpp"
#include "text/evaluator.hpp"
#include "text/literal_advice.hpp"
#include "text/literals.hpp"
#include "text/loader.hpp"
#include "text/resolver.hpp"
#include "text/wording.hpp"

namespace weft::text {
namespace {

const Param* first_untyped(const Def& def) {
  const auto found = std::ranges::find_if(
      def.code.params, [](const Param& param) { return param.type == nullptr && param.supplied == nullptr; });
  return found == def.code.params.end() ? nullptr : &*found;
}

void append_leaf_sizes(const TypeExpr& type, std::vector<std::string> sizes, Parameter& parameter) {
  for (const SizeExpr& size : type.sizes) {
    sizes.push_back(size.kind == SizeExpr::Kind::Number ? std::to_string(size.number)
                    : size.kind == SizeExpr::Kind::Name ? std::string(size.name)
                                                        : "_");
  }
  for (const TypeExpr* member : type.members) append_leaf_sizes(*member, sizes, parameter);
  if (type.members.empty()) parameter.sizes.push_back(std::move(sizes));
}

Entry entry_of(const Def& def) {
  Entry entry{def.name, {}, site_at(def.source, def.position, def.name), &def};
  for (const Param& param : def.code.params) {
    if (param.supplied != nullptr) continue;
    const SitePtr site = site_at(def.source, param.pattern->position, def.name);
    entry.parameters.push_back({std::string(param.pattern->name), type_of(*param.type), site});
    append_leaf_sizes(*param.type, {}, entry.parameters.back());
  }
  return entry;
}

void require_supported_rank(const ops::ValueType& type, const SitePtr& site) {
  for (const ir::Type leaf : ops::leaf_types(type)) {
    if (leaf.rank <= runtime::kMaxRank) continue;
    fail_at(site, fmt::format("an argument or result may have rank {} at most, not {}", runtime::kMaxRank, leaf.rank));
  }
}

ops::Values declare_parameters(ir::Builder& builder, const Entry& entry) {
  const SiteKeeper keeper(builder);
  ops::Values values;
  for (const Parameter& parameter : entry.parameters) {
    builder.set_site(parameter.site);
    values.push_back(ops::parameter(builder, parameter.type));
  }
  return values;
}

/// Leaves the builder's site at the entry point's body.
TermPtr evaluate_entry(Evaluator& evaluator, const Entry& entry, const ops::Values& arguments) {
  Stage& stage = evaluator.stage();
  const Def& def = *entry.def;
  const TermPtr definition = evaluator.definition(def, nullptr);
  auto next = arguments.begin();
  const auto argument_for = [&](const Param& param) {
    return param.supplied != nullptr ? stage.terms.supplied(*param.supplied) : stage.terms.data(*next++);
  };
  const TermPtr result =
      def.is_constant ? definition : evaluator.apply(definition, mapped(def.code.params, argument_for));
  stage.builder.set_site(site_at(def.source, def.code.body->position, def.name, stage.builder.site()));
  return result;
}

ops::Value settle_result(Stage& stage, const Entry& entry, TermPtr result) {
  if (!result->is_data)
    stage.fail(fmt::format("'{}' cannot be run, as its result is {}", entry.name, describe(result)));
  return settle(stage, result);
}

/// Adds the definitions that it staged on the way to `checked`.
void check_entry(const Entry& entry, std::size_t program_size, std::unordered_set<const Def*>& checked) {
  ir::Builder builder;
  Stage stage(builder);
  Evaluator evaluator(stage, program_size);
  const TermPtr result = evaluate_entry(evaluator, entry, declare_parameters(builder, entry));
  // A helper may well give a function, and a constant a literal that only its users give a type to.
  if (entry.name == "main" || (result->is_data && !entry.def->is_constant)) settle_result(stage, entry, result);
  checked.insert(evaluator.staged().begin(), evaluator.staged().end());
}

}  // namespace

struct Script::State {
  std::vector<Supplied> functions;
  std::deque<File> files;
  std::vector<Mistake> alias_mistakes;
  std::vector<Entry> entries;
  std::size_t expression_count = 0;

  /// Runs `work`, which stages `entry`, on the deep stack, and adds any advice to its error.
  void stage_with_advice(const Entry& entry, const std::function<void()>& work) const {
    on_deep_stack([&] {
      try {
        work();
      } catch (const Error& error) {
        if (!functions.empty()) throw;  // The host's functions know only the builder of their own trace.
        const std::string advice = advice_on_literals(error.what(), expression_count, [&](Evaluator& evaluator) {
          evaluate_entry(evaluator, entry, declare_parameters(evaluator.stage().builder, entry));
        });
        if (advice.empty()) throw;
        throw Error(error.what() + advice);
      }
    });
  }
};

Script Script::load(const std::string& path, std::vector<Supplied> functions) {
  return parse(path, read_source(path), std::move(functions));
}

Script Script::parse(std::string name, std::string text, std::vector<Supplied> functions) {
  const auto state = std::make_shared<State>();
  load_files(std::move(name), std::move(text), state->files);
  state->functions = std::move(functions);
  supply(state->functions, state->files);
  state->alias_mistakes = resolve(state->files);
  for (const File& file : state->files) {
    state->expression_count += file.exprs.size();
    for (const Def& def : file.defs) {
      const Visible<Def>& visible = state->files.front().visible_defs.at(def.name);
      if (visible.declaration != &def || visible.rival != nullptr || def.mistake || first_untyped(def) != nullptr)
        continue;
      state->entries.push_back(entry_of(def));
    }
  }
  return Script(state);
}

const std::vector<Entry>& Script::entries() const { return state_->entries; }

const SourceFile& Script::source() const { return *state_->files.front().source; }

const Entry& Script::entry(std::string_view name) const {
  const auto entry = std::ranges::find(entries(), name, &Entry::name);
  if (entry != entries().end()) return *entry;

  const Namespace<Def>& defs = state_->files.front().visible_defs;
  const auto found = defs.find(name);
  if (found == defs.end()) {
    constexpr std::size_t kMostListed = 12;
    std::vector<std::string_view> names;
    for (const Entry& each : entries()) names.push_back(each.name);
    std::string help = suggestion(name, names);
    if (names.size() > kMostListed) names[kMostListed] = "...";
    names.resize(std::min(names.size(), kMostListed + 1));
    if (help.empty() && !names.empty()) help = fmt::format("; it has {}", fmt::join(names, ", "));
    throw NoSuchEntry(
        describe_error({}, fmt::format("{} has no entry point '{}'{}", source().name, abridged(name), help)));
  }
  const Def& def = *found->second.declaration;
  if (const Def* rival = found->second.rival) {
    fail_at(site_at(def.source, def.position),
            fmt::format("'{}' is ambiguous: {} defines it too", name, rival->source->name));
  }
  if (def.mistake) fail_at(def.mistake->site, def.mistake->message);
  fail_at(site_at(def.source, first_untyped(def)->pattern->position),
          fmt::format("'{}' is not an entry point, because this parameter has no type; declare one, as in x: f32[_]",
                      name));
}

Staged Script::stage(const Entry& entry) const {
  for (const Parameter& parameter : entry.parameters) require_supported_rank(parameter.type, parameter.site);
  ir::Builder builder;
  const ops::Value result = call(builder, entry, declare_parameters(builder, entry));
  ops::ValueType type = ops::type_of(builder, result);
  require_supported_rank(type, entry.site);
  return {builder.finish(ops::leaves(result)), std::move(type)};
}

ops::Value Script::call(ir::Builder& builder, const Entry& entry, const ops::Values& arguments) const {
  const SiteKeeper keeper(builder);
  ops::Value result;
  state_->stage_with_advice(entry, [&] {
    Stage stage(builder);
    Evaluator evaluator(stage, state_->expression_count);
    result = settle_result(stage, entry, evaluate_entry(evaluator, entry, arguments));
  });
  return result;
}

std::vector<std::string> Script::check() const {
  std::vector<const Def*> defs;
  for (const File& file : state_->files) {
    for (const Def& def : file.defs) defs.push_back(&def);
  }
  // Callers go first. An entry point that one of them has staged needs no turn of its own, which keeps the time linear.
  std::vector<const Def*> callers_first = defs;
  std::ranges::sort(callers_first, std::greater(), &Def::group);
  std::unordered_set<const Def*> checked;
  std::unordered_map<const Def*, std::string> errors;
  for (const Def* def : callers_first) {
    try {
      if (def->mistake) fail_at(def->mistake->site, def->mistake->message);
      if (first_untyped(*def) != nullptr || checked.contains(def)) continue;
      const Entry entry = entry_of(*def);
      state_->stage_with_advice(entry, [&] { check_entry(entry, state_->expression_count, checked); });
    } catch (const Error& error) {
      errors[def] = error.what();
    }
  }

  std::vector<std::string> messages;
  for (const Mistake& mistake : state_->alias_mistakes)
    messages.push_back(describe_error(mistake.site, mistake.message));
  for (const Def* def : defs) {
    if (errors.contains(def)) messages.push_back(errors[def]);
  }
  std::set<std::string> headlines;
  std::erase_if(messages,
                [&](const std::string& text) { return !headlines.insert(text.substr(0, text.find('\n'))).second; });
  return messages;
}

}  // namespace weft::text
