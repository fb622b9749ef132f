#include "text/library.hpp"

#include <algorithm>
#include <limits>

#include "ops/hints.hpp"
#include "ops/ops.hpp"
#include "text/invocation.hpp"
#include "text/literals.hpp"
#include "text/loop_state.hpp"
#include "text/number.hpp"
#include "text/operators.hpp"

namespace weft::text {
namespace {

using Kind = Term::Kind;
using Call = const Invocation&;
using Rule = ops::Edge::Rule;

constexpr std::size_t kMany = std::numeric_limits<std::size_t>::max();
constexpr std::array<std::string_view, 3> kEdgeNames = {"wrap", "clamp", "mirror"};  // In the order of Rule.

// The operations fall into a few patterns of arguments.

template <auto operation>
TermPtr of_value(Call call) {
  return call.give(operation(call.builder, call.value(0)));
}

template <auto operation>
TermPtr of_bools(Call call) {
  const Sketch bools = sketch_of(ops::ValueType::of(ScalarType::Bool));
  return call.give(operation(call.builder, settle(call.stage, call.data(0), bools)));
}

template <auto operation>
TermPtr of_two(Call call) {
  const ops::Values values = call.values_from(0);
  return call.give(operation(call.builder, values[0], values[1]));
}

template <auto operation>
TermPtr of_two_alike(Call call) {
  return call.give(operation(call.builder, call.value_like(0, 1), call.value_like(1, 0)));
}

template <auto operation>
TermPtr of_function(Call call) {
  const ops::Values arrays = call.arrays_for_function();
  return call.give(operation(call.builder, call.unary(0), arrays[0]));
}

template <auto operation>
TermPtr reducing(Call call) {
  const ops::Binary op = call.combiner(0);
  return call.give(operation(call.builder, op, call.seed(call.data(1)), call.value_like(2, 1)));
}

template <auto operation>
TermPtr segmented(Call call) {
  const ops::Binary op = call.combiner(0);
  return call.give(operation(call.builder, op, call.seed(call.data(1)), call.value(2), call.value_like(3, 1)));
}

template <auto operation>
TermPtr scattering(Call call) {
  const ops::Values alike = settle_alike(call.stage, {call.data(0), call.data(2)});
  return call.give(operation(call.builder, alike[0], call.value(1), alike[1]));
}

template <auto operation>
TermPtr folding(Call call) {
  const TermPtr function = call.function(0);
  Terms& terms = call.stage.terms;
  const TermPtr start = terms.tuple({call.data(1), sample_element(call.stage, call.array(2))});
  const TermPtr typed = typed_state(call.stage, start, [&](TermPtr state) {
    return terms.tuple({call.evaluator.apply(function, state->parts), state->parts[1]});
  });
  if (call.stage.is_probing() && start->has_literal && call.builtin.name == "fold") return typed->parts[0];
  const ops::Value array = settle(call.stage, call.array(2), sketch_of(typed->parts[1]));
  return call.give(operation(call.builder, call.combiner(0), settle(call.stage, typed->parts[0]), array));
}

TermPtr averaging(Call call) {
  return call.give(ops::mean(call.builder, settle(call.stage, call.data(0), Sketch::of(Wish::literal(true)))));
}

TermPtr mapping(Call call) {
  const ops::Values arrays = call.arrays_for_function();
  return call.give(ops::map(call.builder, call.nary(0), arrays));
}

TermPtr mapping_with_index(Call call) {
  const ops::Values arrays = call.arrays_for_function({call.stage.terms.scalar(call.builder.i64(0))});
  return call.give(ops::mapi(call.builder, call.nary(0), arrays));
}

TermPtr lifted(Call call) { return elementwise(call.stage, call.builtin, call.arguments); }

template <auto operation>
TermPtr extreme(Call call) {
  return call.arguments.size() == 1 ? of_value<operation>(call) : lifted(call);
}

TermPtr casting(Call call) {
  const auto* type = std::ranges::find(kScalarTypes, call.builtin.name, [](ScalarType each) { return name_of(each); });
  return cast(call.stage, *type, call.data(0));
}

TermPtr choosing(Call call) { return where(call.stage, call.data(0), call.data(1), call.data(2)); }

TermPtr piping(Call call) { return call.evaluator.apply(call.function(1), {call.arguments[0]}); }

TermPtr generating(Call call) { return call.give(ops::generate(call.builder, call.value(0), call.nary(1))); }

TermPtr zipping(Call call) { return call.give(ops::zip(call.builder, call.values_from(0))); }

TermPtr joining(Call call) { return call.give(ops::concat(call.builder, settle_alike(call.stage, call.arguments))); }

TermPtr along_axis(Call call) {
  return call.give(ops::along(call.builder, call.constant_integer(0), call.unary(1), call.value(2)));
}

TermPtr sorting_with(Call call) {
  const ops::Binary less = call.binary(0);
  return call.give(ops::sort_with(call.builder, less, call.value(1)));
}

TermPtr binning(Call call) {
  const ops::Binary op = call.combiner(0);
  return call.give(
      ops::histogram(call.builder, op, call.seed(call.data(1)), call.value(2), call.value(3), call.value_like(4, 1)));
}

TermPtr updating(Call call) {
  return call.give(ops::update(call.builder, call.value_like(0, 2), call.value(1), call.seed(call.data(2))));
}

TermPtr filling(Call call) {
  return call.stage.terms.make({.kind = Kind::Edge, .parts = {call.data(0)}, .number = std::size_t(Rule::Fill)});
}

TermPtr stencilling(Call call) {
  const TermPtr function = call.function(0);
  const TermPtr rule = call.arguments[1];
  if (rule->kind != Kind::Edge) call.fail_argument(1, "wrap, clamp, mirror or fill(value)");
  const TermPtr fill = rule->parts.empty() ? nullptr : rule->parts[0];
  const ops::Edge edge{static_cast<Rule>(rule->number), fill != nullptr ? call.seed(fill) : ops::Seed{}};
  const ops::Value array = settle(call.stage, call.data(2), fill != nullptr ? sketch_of(fill) : Sketch{});
  const auto body = [&](const ops::Nary& at) { return call.call_back(function, {call.evaluator.neighbour(at)}); };
  return call.give(ops::stencil(call.builder, body, edge, array));
}

TermPtr asserting(Call call) {
  const ops::Value condition = call.value(0);
  const std::string why = call.arguments.size() == 3 ? call.string(1) : "";
  const TermPtr term = call.arguments.back();
  // An assertion guards all that follows it, so a literal or a function need not pass through it.
  const bool passes = term->is_data && !term->has_literal;
  const ops::Value result =
      ops::assert_that(call.builder, condition, why, passes ? settle(call.stage, term) : condition);
  return passes ? call.give(result) : term;
}

TermPtr tracing(Call call) {
  call.evaluator.note_trace();
  const std::string& label = call.string(0);
  const ops::Value traced = ops::trace(call.builder, label, call.value(1));
  return call.data(1)->has_literal ? call.data(1) : call.give(traced);
}

TermPtr placing(Call call) {
  const std::string& device = call.string(0);
  return call.give(
      ops::on(call.builder, device, [&, function = call.function(1)] { return call.call_back(function, {}); }));
}

constexpr Builtin kOperations[] = {
    {"len", 1, 1, of_value<ops::len>},
    {"shape", 1, 1, of_value<ops::shape>},
    {"iota", 1, 1, of_value<ops::iota>},
    {"replicate", 2, 2, of_two<ops::replicate>},
    {"generate", 2, 2, generating},
    {"map", 2, kMany, mapping},
    {"mapi", 2, kMany, mapping_with_index},
    {"zip", 2, kMany, zipping},
    {"unzip", 1, 1, of_value<ops::unzip>},
    {"reduce", 3, 3, reducing<ops::reduce>},
    {"reduce_comm", 3, 3, reducing<ops::reduce_comm>},
    {"scan", 3, 3, reducing<ops::scan>},
    {"exscan", 3, 3, reducing<ops::exscan>},
    {"fold", 3, 3, folding<ops::fold>},
    {"traverse", 3, 3, folding<ops::traverse>},
    {"sum", 1, 1, of_value<ops::sum>},
    {"product", 1, 1, of_value<ops::product>},
    {"mean", 1, 1, averaging},
    {"any", 1, 1, of_bools<ops::any>},
    {"all", 1, 1, of_bools<ops::all>},
    {"min", 1, 2, extreme<ops::min>, ScalarOp::Min},
    {"max", 1, 2, extreme<ops::max>, ScalarOp::Max},
    {"along", 3, 3, along_axis},
    {"where", 3, 3, choosing},
    {"count", 2, 2, of_function<ops::count>},
    {"argsort", 1, 1, of_value<ops::argsort>},
    {"unique", 1, 1, of_value<ops::unique>},
    {"argmin", 1, 1, of_value<ops::argmin>},
    {"argmax", 1, 1, of_value<ops::argmax>},
    {"filter", 2, 2, of_function<ops::filter>},
    {"partition", 2, 2, of_function<ops::partition>},
    {"flat_map", 2, 2, of_function<ops::flat_map>},
    {"gather", 2, 2, of_two<ops::gather>},
    {"scatter", 3, 3, scattering<ops::scatter>},
    {"scatter_unique", 3, 3, scattering<ops::scatter_unique>},
    {"histogram", 5, 5, binning},
    {"segmented_reduce", 4, 4, segmented<ops::segmented_reduce>},
    {"segmented_scan", 4, 4, segmented<ops::segmented_scan>},
    {"sort", 1, 1, of_value<ops::sort>},
    {"sort_by", 2, 2, of_function<ops::sort_by>},
    {"sort_with", 2, 2, sorting_with},
    {"group_by", 2, 2, of_function<ops::group_by>},
    {"search_sorted", 2, 2, of_two_alike<ops::search_sorted>},
    {"concat", 2, kMany, joining},
    {"reverse", 1, 1, of_value<ops::reverse>},
    {"rotate", 2, 2, of_two<ops::rotate>},
    {"transpose", 1, 1, of_value<ops::transpose>},
    {"flatten", 1, 1, of_value<ops::flatten>},
    {"reshape", 2, 2, of_two<ops::reshape>},
    {"update", 3, 3, updating},
    {"stencil", 3, 3, stencilling},
    {"fill", 1, 1, filling},
    {"dot", 2, 2, of_two_alike<ops::dot>},
    {"matmul", 2, 2, of_two_alike<ops::matmul>},
    {"uniform", 2, 2, of_two<ops::uniform>},
    {"normal", 2, 2, of_two<ops::normal>},
    {"assert", 2, 3, asserting},
    {"trace", 2, 2, tracing},
    {"expect_trips", 2, 2, of_two<ops::expect_trips>},
    {"on", 2, 2, placing},
    {"|>", 2, 2, piping},
};

constexpr Builtin kNegation = {"-", 1, 1, lifted, ScalarOp::Neg};

using enum ScalarOp;
constexpr std::pair<std::string_view, ScalarOp> kElementwise[] = {
    {"+", Add},
    {"-", Sub},
    {"*", Mul},
    {"/", FloorDiv},
    {"%", FloorMod},
    {"**", Pow},
    {"&", And},
    {"|", Or},
    {"^", Xor},
    {"!", Not},
    {"&&", And},
    {"||", Or},
    {"<<", Shl},
    {">>", Shr},
    {"==", Eq},
    {"!=", Ne},
    {"<", Lt},
    {"<=", Le},
    {">", Lt},
    {">=", Le},
    {"abs", Abs},
    {"sign", Sign},
    {"sqrt", Sqrt},
    {"cbrt", Cbrt},
    {"hypot", Hypot},
    {"fma", Fma},
    {"exp", Exp},
    {"expm1", Expm1},
    {"log", Log},
    {"log1p", Log1p},
    {"log2", Log2},
    {"log10", Log10},
    {"sin", Sin},
    {"cos", Cos},
    {"tan", Tan},
    {"asin", Asin},
    {"acos", Acos},
    {"atan", Atan},
    {"atan2", Atan2},
    {"sinh", Sinh},
    {"cosh", Cosh},
    {"tanh", Tanh},
    {"erf", Erf},
    {"erfc", Erfc},
    {"lgamma", Lgamma},
    {"floor", Floor},
    {"ceil", Ceil},
    {"round", Round},
    {"isnan", IsNan},
    {"isinf", IsInf},
    {"quot", Div},
    {"rem", Rem},
    {"popcount", Popcount},
    {"clz", Clz},
};

const std::map<std::string_view, Builtin>& builtins() {
  static const auto kTable = [] {
    std::map<std::string_view, Builtin> table;
    for (const Builtin& builtin : kOperations) table[builtin.name] = builtin;
    for (const ScalarType type : kScalarTypes) table[name_of(type)] = {name_of(type), 1, 1, casting};
    for (const auto& [name, op] : kElementwise) {
      const auto count = static_cast<std::size_t>(arity(op));
      table[name] = {name, count, count, lifted, op};
    }
    return table;
  }();
  return kTable;
}

}  // namespace

bool is_library_name(std::string_view name) {
  return builtins().contains(name) || is_named_number(name) || std::ranges::count(kEdgeNames, name) > 0;
}

std::vector<std::string_view> library_names() {
  std::vector<std::string_view> names(kEdgeNames.begin(), kEdgeNames.end());
  names.insert(names.end(), kNamedNumbers.begin(), kNamedNumbers.end());
  for (const auto& [name, builtin] : builtins()) {
    if (!builtin.is_operator()) names.push_back(name);
  }
  return names;
}

TermPtr library_term(Terms& terms, std::string_view name) {
  if (is_named_number(name)) return terms.number(std::string(name));
  const std::size_t rule = std::ranges::find(kEdgeNames, name) - kEdgeNames.begin();
  if (rule < kEdgeNames.size()) return terms.make({.kind = Kind::Edge, .number = rule});
  return terms.make({.kind = Kind::Builtin, .builtin = &builtins().at(name)});
}

const Builtin& operator_named(std::string_view symbol, std::size_t operands) {
  return symbol == "-" && operands == 1 ? kNegation : builtins().at(symbol);
}

}  // namespace weft::text
