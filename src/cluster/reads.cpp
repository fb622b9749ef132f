#include "cluster/reads.hpp"

#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

namespace {

constexpr std::size_t kMostTerms = 256;

bool fits_a_term(Type type) { return !type.is_array() && !is_float(type.element) && type.element != ScalarType::U64; }

bool is_known_operation(const Module& module, const Node& node) {
  return node.kind == Kind::Scalar && has_known_range(node.op) && fits_a_term(node.type) &&
         std::ranges::all_of(node.operands, [&](Id id) { return fits_a_term(module[id].type); });
}

/// The loop that a value counts the trips of, or null.
const Node* loop_of(const Module& module, const Node& node) {
  return node.kind == Kind::Param && node.position == 0 ? ir::counted_loop(module, node.home) : nullptr;
}

bool is_long(const Module& module, const Node& loop) {
  constexpr std::int64_t kManyTrips = 16;
  const auto trips = module.constant(loop.operands[0]);
  return !trips || trips->as_int() >= kManyTrips;
}

}  // namespace

FormReads::FormReads(const Module& module, const Node& form) : module(module), form(form) {
  for (const Id input : inputs_of(module, form)) inputs_.insert(input);
  for (const RegionId region : form.regions) survey(region, {});
}

void FormReads::survey(RegionId region, const Read& around) {
  const auto note = [&](Id user, const Ids& values) {
    for (const Id value : values) {
      if (module[value].type.is_array() && is_outside(value))
        reads_.push_back({user, value, around.guards, around.is_in_long_loop});
    }
  };
  for (const Id id : module[region].nodes) {
    const Node& node = module[id];
    note(id, node.operands);
    for (const RegionId inner : node.regions) {
      Read within = around;
      if (node.kind == Kind::If) within.guards.push_back({node.operands[0], inner == node.regions[0]});
      if (node.is_parallel() && is_long(module, node)) within.is_in_long_loop = true;
      survey(inner, within);
    }
  }
  note(module[region].owner, module[region].results);
}

bool FormReads::is_counter(Id id) const { return loop_of(module, module[id]) == &form; }

Dependence FormReads::dependence_of(Id index) const {
  Dependence found;
  Ids pending{index};
  std::unordered_set<Id> seen;
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    const Node& node = module[id];
    if (is_outside(id) || !seen.insert(id).second) continue;
    if (const Node* loop = loop_of(module, node)) {
      (loop == &form ? found.on_counter : is_long(module, *loop) ? found.on_long_loop : found.on_short_loop) = true;
    } else if (node.kind == Kind::Check) {
      pending.push_back(node.operands[1]);
    } else if (!is_known_operation(module, node)) {
      found.on_data = true;
    } else if (node.op == ScalarOp::Select) {
      // Whatever decides it, the choice is one of two.
      append(pending, drop(node.operands, 1));
    } else {
      found.is_scaled = found.is_scaled || node.op == ScalarOp::Mul || node.op == ScalarOp::Shl;
      append(pending, node.operands);
    }
  }
  found.on_data = found.on_data || seen.size() > kMostTerms / 2;
  return found;
}

Reach ReachWriter::of_index(const Read& read, Id index) {
  start(read);
  reach_.first = reach_.last = term_of(index);
  return reach_;
}

Reach ReachWriter::of_view(const Read& read, int row_elements) {
  start(read);
  const auto apply = [&](ScalarOp op, int x, int y) {
    return add({Term::Kind::Operation, ScalarType::I64, op, {x, y}});
  };
  const Ids& operands = form_.module[read.node].operands;
  const int offset = term_of(operands[1]);
  int length = term_of(operands[2]);
  for (const Id size : drop(operands, 3)) length = apply(ScalarOp::Mul, length, term_of(size));
  const int row = add({.kind = Term::Kind::Given, .position = row_elements});
  // The complement of -x is x - 1.
  const int minus_end =
      add({Term::Kind::Operation, ScalarType::I64, ScalarOp::Neg, {apply(ScalarOp::Add, offset, length)}});
  reach_.first = apply(ScalarOp::FloorDiv, offset, row);
  reach_.last =
      apply(ScalarOp::FloorDiv, add({Term::Kind::Operation, ScalarType::I64, ScalarOp::Not, {minus_end}}), row);
  return reach_;
}

int ReachWriter::reserve() {
  given_.push_back(Id::None);
  return static_cast<int>(given_.size()) - 1;
}

void ReachWriter::start(const Read& read) {
  reach_ = {};
  terms_.clear();
  for (const auto& [condition, holds] : read.guards) {
    if (reach_.terms.size() > kMostTerms / 4) break;
    const int test = term_of(condition);
    reach_.guards.push_back(holds ? test : add({Term::Kind::Operation, ScalarType::Bool, ScalarOp::Not, {test}}));
  }
}

int ReachWriter::term_of(Id id) {
  if (const auto known = terms_.find(id); known != terms_.end()) return known->second;
  const Node& node = form_.module[id];
  const Node* loop = loop_of(form_.module, node);
  Term term{.type = node.type.element};
  if (form_.is_outside(id)) {
    if (!contains(given_, id)) given_.push_back(id);
    term.kind = Term::Kind::Given;
    term.position = static_cast<int>(std::ranges::find(given_, id) - given_.begin());
  } else if (loop == &form_.form) {
    term.kind = Term::Kind::Counter;
  } else if (reach_.terms.size() < kMostTerms) {
    if (node.kind == Kind::Check) return term_of(node.operands[1]);
    if (loop != nullptr) term = {.kind = Term::Kind::InnerCounter, .operands = {term_of(loop->operands[0])}};
    if (is_known_operation(form_.module, node))
      term = {Term::Kind::Operation, term.type, node.op, mapped(node.operands, [&](Id of) { return term_of(of); })};
  }
  return terms_[id] = add(std::move(term));
}

int ReachWriter::add(Term term) {
  reach_.terms.push_back(std::move(term));
  return static_cast<int>(reach_.terms.size()) - 1;
}

}  // namespace weft::cluster
