// Control flow, and what runs on whole arrays.

#include "cluster/splitter.hpp"

#include "ir/held_call.hpp"
#include "ir/walk.hpp"
#include "support/deep_stack.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

namespace {

/// A call with no split argument may still make large arrays, but hardly from deeper than this.
constexpr int kDeepestWholeCall = 4;
/// Far less than a plan allows around foreign steps. Deeper calls gather their arguments.
constexpr int kDeepestSplitCall = 1000;

std::vector<Type> types_of(const Module& module, const Ids& ids) {
  return mapped(ids, [&](Id id) { return module[id].type; });
}

}  // namespace

Ids carriers_of(const Builder& builder, const Parts& parts) {
  Ids carriers;
  for (const Part& part : parts) {
    carriers.push_back(part.local);
    if (builder.type(part.local).is_array()) append(carriers, {part.axis.rows, part.axis.is_split});
  }
  return carriers;
}

std::vector<Type> carrier_types(const std::vector<Type>& types) {
  std::vector<Type> carriers;
  for (const Type type : types) {
    carriers.push_back(type);
    if (type.is_array()) append(carriers, {Type{}, Type{ScalarType::Bool}});
  }
  return carriers;
}

Parts carried_by(const Builder& builder, const Ids& carriers) {
  Parts parts;
  for (auto next = carriers.begin(); next != carriers.end();) {
    Part& part = parts.emplace_back(Part{*next++});
    if (!builder.type(part.local).is_array()) continue;
    part.axis.rows = *next++;
    part.axis.is_split = *next++;
  }
  return parts;
}

Splitter::Splitter(Shared& shared, RegionId body, Id rank, Id token, Id depth)
    : shared(shared),
      source(shared.local_functions.source),
      builder(shared.local_functions.builder),
      process(builder, shared.network, body, rank, token),
      depth_(depth) {}

Parts Splitter::expand(RegionId region, const Parts& arguments) {
  if (deep_stack_is_full()) fail_at(builder.site(), "the program is nested too deeply to compile");
  const auto bind = [&](const Ids& ids, const Parts& values) {
    for (std::size_t k = 0; k < ids.size(); ++k) parts_[ids[k]] = values.at(k);
  };
  bind(source[region].params, arguments);
  const SitePtr site = builder.site();
  for (const Id id : source[region].nodes) {
    builder.set_site(source[id].site);
    bind(ir::values_of(source, id), rewrite(id));
  }
  builder.set_site(site);
  return parts(source[region].results);
}

Part Splitter::part(Id id) const {
  if (const auto constant = source.constant(id)) return {builder.constant(*constant)};
  return parts_.at(id);
}

Parts Splitter::parts(const Ids& ids) const {
  return mapped(ids, [&](Id id) { return part(id); });
}

Part Splitter::replicated(Id value) {
  return builder.type(value).is_array() ? Part{value, {builder.size(value, 0), builder.boolean(false)}} : Part{value};
}

Id Splitter::speaks(Axis axis) { return either(builder, is_zero(builder, process.rank()), axis.is_split); }

Parts Splitter::rewrite(Id id) {
  const Node& node = source[id];
  if (node.is_parallel()) return form(node);
  switch (node.kind) {
    case Kind::Size: {
      const Part array = part(node.operands[0]);
      return {{node.position == 0 ? array.axis.rows : builder.size(array.local, node.position)}};
    }
    case Kind::Index: return {element(node)};
    case Kind::View: return {view(node)};
    case Kind::Update: return {update(node)};
    case Kind::Sort: return {sort(node)};
    case Kind::If: return branch(node);
    case Kind::Call: return call(id);
    case Kind::For:
    case Kind::While: {
      const Id is_large = has_parallel_work(source, node)
                              ? shared.threshold.is_reached_in(node, [&](Id size) { return scalar(size); })
                              : builder.boolean(false);
      return either_way(
          id, is_large, [&] { return loop(node); }, "by a loop that has no large parallel operation");
    }
    case Kind::Foreign: return on_whole_arrays(id, "by a foreign step");
    case Kind::Groups: return on_whole_arrays(id, "by a work-group kernel");
    default: return on_whole_arrays(id, "as a row of a list");
  }
}

Parts Splitter::on_whole_arrays(Id id, const std::string& why) {
  std::unordered_map<Id, Id> inputs;
  for (const Id input : inputs_of(source, source[id])) inputs.emplace(input, whole(input, why));
  LocalCopier copier(
      shared.local_functions, [&](Id input) { return inputs.at(input); }, is_zero(builder, process.rank()));
  return mapped(copier.values_of(id), [&](Id value) { return replicated(value); });
}

/// Small work is quicker as ordinary code, which has no steps in it, and so can be one kernel.
Parts Splitter::either_way(Id id, Id is_worth_splitting, const std::function<Parts()>& split, const std::string& why) {
  if (const auto known = builder.module().constant(is_worth_splitting))
    return known->bits != 0 ? split() : on_whole_arrays(id, why);
  const auto side = [&](const Scope& scope, const std::function<Parts()>& work) {
    return process.in_scope(scope, process.token(), [&] { return carriers_of(builder, work()); });
  };
  const Ids carried = builder.if_else(
      is_worth_splitting,
      [&] {
        return side({Scope::Kind::Branch, RegionId::None, is_worth_splitting}, split);
      },
      [&] { return side({Scope::Kind::Barrier}, [&] { return on_whole_arrays(id, why); }); });
  return results_of(source[id], process.take_token(carried));
}

Parts Splitter::results_of(const Node& node, const Ids& carried) {
  Parts results = carried_by(builder, carried);
  for (std::size_t k = 0; k < results.size(); ++k) {
    const Ids& shape = source[node.results[k]].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const bool is_known = shape[axis] != Id::None && (source.constant(shape[axis]) || parts_.contains(shape[axis]));
      if (!is_known || !builder.in_scope(scalar(shape[axis]))) continue;
      if (axis == 0) results[k].axis.rows = scalar(shape[axis]);
      if (axis > 0) builder.state_shape(results[k].local, static_cast<int>(axis), scalar(shape[axis]));
    }
  }
  return results;
}

Parts Splitter::branch(const Node& node) {
  const auto side = [&](RegionId region, Id holds) {
    return [this, region, holds] {
      return process.in_scope({Scope::Kind::Branch, region, holds}, process.token(),
                              [&] { return carriers_of(builder, expand(region, {})); });
    };
  };
  const Id condition = scalar(node.operands[0]);
  const Ids carried =
      builder.if_else(condition, side(node.regions[0], condition), side(node.regions[1], negation(builder, condition)));
  return results_of(node, process.take_token(carried));
}

Parts Splitter::loop(const Node& node) {
  const Parts initial = parts(node.operands);
  const auto copy_region = [&](RegionId region) {
    const Ids& params = source[region].params;
    const auto types = joined(carrier_types(types_of(source, params)), {Process::kToken});
    return builder.region(Builder::Flow::Loop, types, [&](const Ids& carriers) {
      Parts state = carried_by(builder, take(carriers, carriers.size() - 1));
      for (std::size_t k = 0; k < state.size(); ++k) {
        for (int axis = 0; axis < source[params[k]].type.rank; ++axis) {
          if (source[params[k]].shape[axis] == Id::None) continue;
          if (axis == 0) state[k].axis.rows = initial[k].axis.rows;
          if (axis > 0) builder.state_shape(state[k].local, axis, builder.size(initial[k].local, axis));
        }
      }
      const Ids next = process.in_scope({Scope::Kind::Loop, region}, carriers.back(),
                                        [&] { return carriers_of(builder, expand(region, state)); });
      // A condition gives only its Bool. The body runs after it in any case.
      return region == node.regions.back() ? next : take(next, 1);
    });
  };
  std::vector<RegionId> regions = mapped(node.regions, copy_region);
  // Only now, since gathers may have been put ahead of the loop.
  const Ids operands = joined(carriers_of(builder, initial), {process.token()});
  return results_of(node, process.take_token(builder.add_form(node, operands, std::move(regions))));
}

Parts Splitter::call(Id id) {
  const Node& node = source[id];
  const Parts arguments = parts(node.operands);
  Id has_split_argument = builder.boolean(false);
  for (const Part& argument : arguments) {
    if (argument.axis.is_split != Id::None)
      has_split_argument = either(builder, has_split_argument, argument.axis.is_split);
  }
  const Id deepest =
      select(builder, has_split_argument, builder.i64(kDeepestSplitCall), builder.i64(kDeepestWholeCall));
  const Id is_worth_splitting = !has_parallel_work(source, node) ? builder.boolean(false)
                                : is_held_call(node)             ? builder.boolean(true)
                                                                 : is_less(builder, depth_, deepest);
  const auto split = [&] {
    const auto [entry, is_new] = shared.functions.try_emplace(node.callee);
    if (is_new) {
      const Function& callee = source[node.callee];
      entry->second =
          builder.declare_function(callee.name, joined(carrier_types(callee.result_types), {Process::kToken}));
      shared.undefined.push_back(node.callee);
    }
    Attributes attributes = node;
    attributes.callee = entry->second;
    const Ids context{process.rank(), process.token(), offset_by(builder, depth_, 1)};
    const Ids carried = builder.add_form(attributes, joined(context, carriers_of(builder, arguments)), {});
    return results_of(node, process.take_token(carried));
  };
  return either_way(id, is_worth_splitting, split, "by a call that is very deep or has no parallel operation");
}

void Splitter::define_functions(Shared& shared) {
  const Module& source = shared.local_functions.source;
  Builder& builder = shared.local_functions.builder;
  while (!shared.undefined.empty()) {
    const FunctionId function = shared.undefined.back();
    shared.undefined.pop_back();
    const RegionId body = source[function].body;
    const std::vector<Type> context{{}, Process::kToken, {}};
    const auto types = joined(context, carrier_types(types_of(source, source[body].params)));
    builder.define_function(shared.functions.at(function), types, [&](const Ids& params) {
      Splitter splitter(shared, body, params[0], params[1], params[2]);
      const Ids results =
          carriers_of(builder, splitter.expand(body, carried_by(builder, drop(params, context.size()))));
      return joined(results, {splitter.process.token()});
    });
  }
  shared.local_functions.define();
}

}  // namespace weft::cluster
