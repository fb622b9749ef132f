#include "cluster/process.hpp"

#include "ir/foreign.hpp"
#include "passes/shapes.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

namespace {

/// The host version of a step. Its arguments are the token, the numbers, the inputs, the outputs and the next token.
struct HostStep {
  std::shared_ptr<Network> network;
  Communication* account;
  bool counts;
  std::vector<ForeignCall::Argument> arguments;
  Process::Callback callback;

  void run(const detail::CallbackArgument* values) const {
    Passed passed;
    for (std::size_t k = 1; k + 1 < arguments.size(); ++k) {
      if (arguments[k].rank == 0) {
        passed.numbers.push_back(static_cast<std::int64_t>(values[k].bits));
        continue;
      }
      (arguments[k].is_result() ? passed.outputs : passed.inputs)
          .push_back({reinterpret_cast<std::byte*>(values[k].bits), values[k].sizes[0], arguments[k].element});
    }
    Line line(network->communicator, *account);
    callback(line, passed);
    account->times += counts && line.was_used() ? 1 : 0;
  }
};

}  // namespace

Process::Process(Builder& builder, std::shared_ptr<Network> network, RegionId body, Id rank, Id token)
    : builder_(builder), network_(std::move(network)), rank_(rank) {
  scopes_.push_back({Scope::Kind::Function, body, Id::None, builder.current_region(), token});
}

Id Process::first(Axis axis) {
  return select(builder_, axis.is_split, block_start(builder_, axis.rows, rank_, processes()), builder_.i64(0));
}

Id Process::count(Axis axis) {
  if (is_never_split(axis)) return builder_.canonical(axis.rows);
  const Id count = select(builder_, axis.is_split, block_length(builder_, axis.rows, rank_, processes()), axis.rows);
  return larger(builder_, count, builder_.i64(0));  // So that the passes know it for a size.
}

Ids Process::step(const Purpose& purpose, const Ids& numbers, const Ids& inputs, const std::vector<Output>& outputs,
                  Callback callback) {
  // Arrays pass as vectors, since a step's ranks are limited.
  Ids operands = joined({token()}, mapped(numbers, [&](Id number) { return builder_.cast(ScalarType::I64, number); }));
  append(operands, mapped(inputs, [&](Id array) { return passes::as_vector(builder_, array); }));
  auto step = std::make_shared<ForeignStep>();
  for (const Id operand : operands)
    step->arguments.push_back({Role::In, builder_.type(operand).element, builder_.type(operand).rank});
  std::vector<Type> types;
  for (const Output& output : joined(outputs, {{kToken.element, {builder_.i64(0)}}})) {
    step->arguments.push_back({Role::Out, output.element, 1});
    operands.push_back(passes::product_of(builder_, output.sizes));
    types.push_back({output.element, 1});
  }
  step->code.name = purpose.kind;
  step->code.versions[slot(Platform::Host)] = {
      .function = std::make_shared<HostStep>(HostStep{network_,
                                                      &network_->account(builder_.site(), purpose.kind, purpose.reason),
                                                      !purpose.only_prepares, step->arguments, std::move(callback)}),
      .call = [](const void* function, const detail::NativeQueue&, const detail::CallbackArgument* values) {
        static_cast<const HostStep*>(function)->run(values);
      }};
  const Ids vectors = take_token(
      builder_.add_form({.kind = Kind::Foreign, .text = purpose.kind, .types = types, .foreign = step}, operands, {}));
  return passes::in_shapes(builder_, vectors, mapped(outputs, [](const Output& output) { return output.sizes; }));
}

Ids Process::elements_of(Id vector, int count) {
  Ids elements;
  for (int k = 0; k < count; ++k) elements.push_back(builder_.index(vector, {builder_.i64(k)}));
  return elements;
}

Ids Process::if_else(Id condition, const std::function<Ids()>& then, const std::function<Ids()>& otherwise) {
  if (const auto known = builder_.module().constant(condition)) return known->bits != 0 ? then() : otherwise();
  const auto side = [&](const std::function<Ids()>& work) {
    return [&] { return in_scope({Scope::Kind::Barrier}, token(), work); };
  };
  return take_token(builder_.if_else(condition, side(then), side(otherwise)));
}

Ids Process::in_scope(Scope scope, Id token, const std::function<Ids()>& work) {
  scope.built = builder_.current_region();
  scope.token = token;
  scopes_.push_back(std::move(scope));
  Ids values = work();
  values.push_back(scopes_.back().token);
  scopes_.pop_back();
  return values;
}

Ids Process::take_token(Ids results) {
  token() = results.back();
  results.pop_back();
  return results;
}

Id Process::gather_once(Id array, RegionId home, const std::function<Id(Id)>& gather) {
  for (const Scope& scope : scopes_) {
    if (const auto found = scope.gathered.find(array); found != scope.gathered.end()) return found->second;
  }
  // It leaves a branch only to leave a loop around that too.
  std::size_t kept = scopes_.size();
  for (std::size_t level = kept - 1; level > 0 && scopes_[level].source != home; --level) {
    if (scopes_[level].kind == Scope::Kind::Barrier) break;
    if (scopes_[level].kind == Scope::Kind::Loop) kept = level;
  }
  const std::vector<Scope> inner(scopes_.begin() + static_cast<std::ptrdiff_t>(kept), scopes_.end());
  scopes_.resize(kept);
  std::size_t valid_from = kept - 1;
  Id whole = Id::None;
  builder_.build_in(scopes_.back().built, [&] {
    Id is_needed = builder_.boolean(true);
    for (std::size_t k = 0; k < inner.size(); ++k) {
      if (inner[k].condition == Id::None || !builder_.in_scope(inner[k].condition)) continue;
      is_needed = both(builder_, is_needed, inner[k].condition);
      valid_from = kept + k;
    }
    whole = gather(is_needed);
  });
  scopes_.insert(scopes_.end(), inner.begin(), inner.end());
  scopes_[valid_from].gathered.emplace(array, whole);
  return whole;
}

Id block_start(Builder& builder, Id rows, Id rank, int processes) {
  const Id least = builder.scalar(ScalarOp::Div, {rows, builder.i64(processes)});
  const Id longer = builder.scalar(ScalarOp::Rem, {rows, builder.i64(processes)});
  return add(builder, multiply(builder, rank, least), smaller(builder, rank, longer));
}

Id block_length(Builder& builder, Id rows, Id rank, int processes) {
  const Id is_longer = is_less(builder, rank, builder.scalar(ScalarOp::Rem, {rows, builder.i64(processes)}));
  return add(builder, builder.scalar(ScalarOp::Div, {rows, builder.i64(processes)}),
             builder.cast(ScalarType::I64, is_longer));
}

Ids row_shape(Builder& builder, Id array) { return drop(builder.shape(array), 1); }

Id row_elements(Builder& builder, Id array) { return passes::product_of(builder, row_shape(builder, array)); }

Id rows_of(Builder& builder, Id array, Id first, Id count) {
  return builder.view(array, multiply(builder, first, row_elements(builder, array)),
                      joined({count}, row_shape(builder, array)));
}

Process::Output rows_like(Builder& builder, Id array, Id count) {
  return {builder.type(array).element, joined({count}, row_shape(builder, array))};
}

}  // namespace weft::cluster
