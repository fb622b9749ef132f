#include "nest/work_item_loops.hpp"

#include "nest/fixed_arrays.hpp"
#include "nest/rewrites.hpp"
#include "support/lists.hpp"

namespace weft::nest {

namespace {

bool is_atomic(const Statement& statement) { return statement.kind == Kind::Atomic; }

/// Whether the storage that a block's statement allocates is only read and written, and lasts past a barrier.
bool lasts_past_barrier(const Block& block, Block::const_iterator allocation) {
  const Id storage = allocation->result();
  const auto uses = [&](const Statement& statement) { return contains(statement.operands, storage); };
  const auto keeps = [&](const Statement& statement) { return uses(statement) && !accesses_element(statement); };
  const Block later(std::find_if(allocation, block.end(), holds_barrier), block.end());
  return any_statement(later, uses) && !any_statement(block, keeps);
}

/// A loop with an Atomic gets no vectors. So more barriers, which cost nothing here, keep the heavy work of a stretch
/// apart from the part that lies between its first Atomic and its last.
void isolate_atomics(const Program& program, Block& block) {
  constexpr int kHeavyCost = 10;
  const auto is_heavy = [&](const Statement& statement) {
    return is_loop(statement) ||
           (statement.kind == Kind::Compute && cost_of(statement.op, program[statement.result()].type) > kHeavyCost);
  };
  const auto holds_atomic = [](const Statement& statement) { return holds_within(statement, is_atomic); };
  const auto is_read = [](const Statement& statement) { return statement.kind == Kind::Read; };
  const auto is_declare = [](const Statement& statement) { return statement.kind == Kind::Declare; };
  if (has_own(block, Kind::Allocate) || has_own(block, Kind::Retain) || has_own(block, Kind::Release)) return;
  Block result;
  for (auto begin = block.begin(); begin != block.end();) {
    const auto end = std::find_if(begin, block.end(), holds_barrier);
    // A statement stays with the variables that it assigns.
    auto first = std::find_if(begin, end, holds_atomic);
    while (first != begin && first != end && is_declare(first[-1])) --first;
    auto last = end;
    while (last != first && !holds_atomic(last[-1])) --last;
    last = std::find_if_not(last, end, is_read);
    const Block before(begin, first);
    const Block after(last, end);
    append(result, before);
    if (first != last && any_statement(before, is_heavy)) result.push_back({Kind::Barrier});
    result.insert(result.end(), first, last);
    if (first != last && any_statement(after, is_heavy)) result.push_back({Kind::Barrier});
    append(result, after);
    if (end == block.end()) break;
    for (Block& inner : end->blocks) isolate_atomics(program, inner);
    result.push_back(*end);
    begin = end + 1;
  }
  block = std::move(result);
}

}  // namespace

Id WorkItemLoops::group_storage(ScalarType type, Id count) {
  return storage_.emplace_back(out_.allocate(type, {count}, site_));
}

void WorkItemLoops::run(Block work_item, const Ids& place, const Ids& extents) {
  extents_ = extents;
  isolate_atomics(out_.program(), work_item);
  IdSet defined = definitions_in(work_item);
  defined.insert(place.begin(), place.end());
  const FixedArrays fixed(work_item);
  IdSet candidates;
  for_each_statement(work_item, [&](const Statement& statement) {
    if (statement.kind == Kind::Allocate && !uses_any(statement, defined) && fixed.contains(statement.result()))
      candidates.insert(statement.result());
  });
  Block uncounted = work_item;
  fixed.stop_counting(uncounted, candidates);
  IdSet shared;
  share_lasting_arrays(uncounted, candidates, shared);
  fixed.stop_counting(work_item, shared);
  interleave(work_item, shared, place);
  split_at_barriers(out_, std::move(work_item), place, *this);
  for (const Id storage : storage_) out_.release(storage);
}

Id WorkItemLoops::number_of(const Ids& place) {
  Id number = out_.i64(0);
  for (std::size_t axis = 0; axis < place.size(); ++axis)
    number = out_.plus(out_.times(number, size_[axis]), place[axis]);
  return number;
}

/// The work-items' copies of such an array become one of the group's, in which they alternate element by element.
void WorkItemLoops::share_lasting_arrays(const Block& block, const IdSet& candidates, IdSet& shared) {
  for (auto statement = block.begin(); statement != block.end(); ++statement) {
    for (const Block& inner : statement->blocks) share_lasting_arrays(inner, candidates, shared);
    if (statement->kind != Kind::Allocate || !candidates.contains(statement->result()) ||
        !lasts_past_barrier(block, statement))
      continue;
    shared.insert(storage_.emplace_back(statement->result()));
    Statement allocation = *statement;
    allocation.operands.push_back(out_.product(size_));
    out_.add(std::move(allocation));
  }
}

void WorkItemLoops::interleave(Block& block, const IdSet& shared, const Ids& place) {
  block = out_.block([&] {
    for (Statement& statement : block) {
      Ids& in = statement.operands;
      if (statement.kind == Kind::Allocate && shared.contains(statement.result())) continue;
      for (Block& inner : statement.blocks) interleave(inner, shared, place);
      if (accesses_element(statement) && shared.contains(in[0]))
        in[1] = out_.plus(out_.times(in[1], out_.product(size_)), number_of(place));
      out_.add(std::move(statement));
    }
  });
}

void WorkItemLoops::for_each(const Block& stretch, const std::function<void(const Ids& place)>& work) {
  const Statement loop{.parallel = !has_any(stretch, Kind::Atomic), .site = site_};
  const auto nest = [&](const auto& self, const Ids& place) -> void {
    if (place.size() < size_.size()) {
      const auto trip = [&](Id counter) { self(self, joined(place, {counter})); };
      return out_.for_loop(out_.i64(0), extents_[place.size()], trip, loop);
    }
    item_ = number_of(place);
    write_with_plain_updates(out_.block([&] { work(place); }));
  };
  nest(nest, {});
}

/// No other thread has the group's storage.
void WorkItemLoops::write_with_plain_updates(Block block) {
  for (Statement& statement : block) {
    const Ids& in = statement.operands;
    if (is_atomic(statement) && contains(storage_, in[0])) {
      const Ids old = out_.add({Kind::Load, take(in, 2), statement.results});
      out_.store(in[0], in[1], inline_combiner(out_, statement, old, {in[2]})[0]);
      continue;
    }
    for (Block& inner : statement.blocks) inner = out_.block([&] { write_with_plain_updates(std::move(inner)); });
    out_.add(std::move(statement));
  }
}

Id WorkItemLoops::agreed(Id cell, int message) {
  const Id first = out_.load(cell, out_.i64(0));
  const auto compare = [&](Id item) {
    out_.add({.kind = Kind::Check, .operands = {out_.equal(out_.load(cell, item), first)}, .message = message});
  };
  out_.for_loop(out_.i64(0), out_.product(size_), compare, {.parallel = true, .site = site_});
  return first;
}

}  // namespace weft::nest
