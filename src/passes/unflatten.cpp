#include <unordered_map>

#include "ir/arithmetic.hpp"
#include "passes/passes.hpp"
#include "passes/versioning.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;
using enum ScalarOp;

namespace {

/// Shorter rows would leave most lanes idle.
constexpr std::int64_t kShortestRow = 16;

using RowLengths = std::unordered_map<Id, Id>;

bool divides(const Node& node, Id counter) {
  const bool is_division = node.op == Div || node.op == FloorDiv || node.op == Rem || node.op == FloorMod;
  return node.kind == Kind::Scalar && is_division && node.operands[0] == counter;
}

/// The one number that the map divides its counter by, if it is fixed.
Id row_length_of(const Module& module, Id map) {
  const Node& form = module[map];
  const auto is_vector = [&](Id result) { return module[result].type.rank == 1; };
  if (form.kind != Kind::Generate || !std::all_of(form.results.begin(), form.results.end(), is_vector) ||
      !any_node(module, form.regions[0], is_contraction))
    return Id::None;
  Ids divisors;
  ir::for_each_node(module, form.regions[0], [&](Id id) {
    if (!divides(module[id], module[form.regions[0]].params[0])) return;
    const Id divisor = module[id].operands[1];
    const Id unchecked = module[divisor].kind == Kind::Check ? module[divisor].operands[1] : divisor;
    if (!contains(divisors, unchecked)) divisors.push_back(unchecked);
  });
  if (divisors.size() != 1 || is_made_in(module, divisors[0], map)) return Id::None;
  const auto constant = module.constant(divisors[0]);
  return constant && constant->as_int() < kShortestRow ? Id::None : divisors[0];
}

class Unflattener : public Copier {
 public:
  Unflattener(const Module& module, Builder& builder, const RowLengths& lengths)
      : Copier(module, builder), lengths_(lengths) {}

 private:
  void rewrite(Id id) override {
    const Node& node = source[id];
    if (counter_ != Id::None && divides(node, counter_))
      return bind(id, node.op == Div || node.op == FloorDiv ? row_ : column_);
    if (!lengths_.contains(id)) return copy(id);
    const Id count = lookup(node.operands[0]);
    const Id length = lookup(lengths_.at(id));
    // A remainder by 0 is some number, and no error.
    const Id is_whole = builder.scalar(Eq, {builder.scalar(Rem, {count, length}), builder.i64(0)});
    // There must be a row, since work that all rows share moves out of them, and `length` may be any number.
    const Id has_long_row =
        both(builder, is_at_most(builder, builder.i64(kShortestRow), length), is_at_most(builder, length, count));
    const Id suits = both(builder, is_whole, has_long_row);
    const auto flat = [&] {
      copy(id);
      return lookup_all(node.results);
    };
    bind(node.results, builder.if_else(
                           suits, [&] { return in_rows(node, count, length); }, flat));
  }

  Ids in_rows(const Node& map, Id count, Id length) {
    counter_ = source[map.regions[0]].params[0];
    const Ids tables = builder.generate(builder.scalar(Div, {count, length}), [&](Id row) {
      return builder.generate(length, [&](Id column) {
        row_ = row;
        column_ = column;
        return expand(map.regions[0], {builder.scalar(Add, {builder.scalar(Mul, {row, length}), column})});
      });
    });
    counter_ = Id::None;
    return mapped(tables, [&](Id table) { return builder.view(table, builder.i64(0), {count}); });
  }

  const RowLengths& lengths_;
  Id counter_ = Id::None;  ///< In the source, of the map that is being built in rows.
  Id row_ = Id::None;
  Id column_ = Id::None;
};

}  // namespace

std::optional<Module> unflatten(const Module& module) {
  RowLengths lengths;
  for_each_outer_nest(module, [&](Id form) {
    if (const Id length = row_length_of(module, form); length != Id::None) lengths.emplace(form, length);
  });
  if (lengths.empty()) return std::nullopt;
  return rebuild<Unflattener>(module, lengths);
}

}  // namespace weft::passes
