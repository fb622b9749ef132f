#include "nest/work_items.hpp"

#include "support/lists.hpp"

namespace weft::nest {

namespace {

bool defines_storage(const Program& program, const Statement& statement) {
  return std::any_of(statement.results.begin(), statement.results.end(), [&](Id id) { return program[id].is_storage; });
}

int barrier_message(const Statement& control) {
  int message = -1;
  for (const Block& block : control.blocks) {
    for_each_statement(block, [&](const Statement& inner) {
      if (message < 0 && is_barrier(inner)) message = inner.message;
    });
  }
  return message;
}

bool is_variable_access(const Statement& statement) {
  return statement.kind == Kind::Declare || statement.kind == Kind::Read || statement.kind == Kind::Assign;
}

Id variable_of(const Statement& access) { return access.kind == Kind::Declare ? access.result() : access.operands[0]; }

class Splitter {
 public:
  Splitter(Writer& out, const Ids& place, WorkItems& items)
      : out_(out), program_(out.program()), place_(place), items_(items), own_(place.begin(), place.end()) {}

  void run(Block body) {
    for (std::size_t known = 0; known != own_.size();) {
      known = own_.size();
      find_own_values(body);
    }
    body = gathered(std::move(body), -1);
    defined_ = definitions_in(body);
    for_each_statement(body, [&](const Statement& statement) {
      if (writes_element(statement)) written_.insert(statement.operands[0]);
    });
    make_cells(body);
    write_for_group(body);
  }

 private:
  /// Whether the group can run the statement once for all. Loads are left to the work-items, since they may need a
  /// check or a store of theirs to come first.
  bool is_common(const Statement& statement) const {
    if (statement.kind == Kind::Carve || statement.kind == Kind::HasScratch) return true;
    if (statement.kind != Kind::Compute && !is_variable_access(statement)) return false;
    return !uses_any(statement, own_) && !defines_storage(program_, statement) &&
           (statement.results.empty() || !own_.contains(statement.result()));
  }

  void find_own_values(const Block& block) {
    const auto note = [&](const Statement& statement) {
      own_.insert(statement.results.begin(), statement.results.end());
      own_.insert(statement.accumulators.begin(), statement.accumulators.end());
      if (is_variable_access(statement)) own_.insert(variable_of(statement));
    };
    for (const Statement& statement : block) {
      if (holds_barrier(statement)) {
        for (const Block& inner : statement.blocks) find_own_values(inner);
      } else if (!is_common(statement)) {
        note(statement);
        for (const Block& inner : statement.blocks) for_each_statement(inner, note);
      }
    }
  }

  /// Puts each stretch in a Guard, after what is common in it. A condition or bound that may differ between work-items
  /// becomes a variable, and its statement gets the message for that.
  Block gathered(Block block, int loop_message) {
    Block pieces;
    Block stretch;
    const auto end_stretch = [&] {
      if (!stretch.empty()) pieces.push_back({.kind = Kind::Guard, .blocks = {std::exchange(stretch, {})}});
    };
    for (Statement& statement : block) {
      if (!holds_barrier(statement) && statement.kind != Kind::Continue) {
        (is_common(statement) ? pieces : stretch).push_back(std::move(statement));
        continue;
      }
      statement.message = statement.kind == Kind::Continue ? loop_message : barrier_message(statement);
      if (uses_any(statement, own_)) {
        Id& way = statement.operands.back();
        append(stretch,
               out_.block([&] { way = out_.declare(statement.kind == Kind::For ? out_.max(way, out_.i64(0)) : way); }));
        own_.insert(way);
      }
      end_stretch();
      for (Block& inner : statement.blocks) inner = gathered(std::move(inner), statement.message);
      pieces.push_back(std::move(statement));
    }
    end_stretch();
    return pieces;
  }

  /// Indices are worked out again so that it stays plain that they are consecutive. That holds for their bases too.
  bool is_worth_repeating(const Statement& statement) const {
    constexpr int kDearest = 4;
    const auto is_at_hand = [&](Id id) { return !own_.contains(id) || contains(place_, id) || repeated_.contains(id); };
    if (statement.kind == Kind::Load) {
      const Id storage = statement.operands[0];
      return !uses_any(statement, own_) && !defined_.contains(storage) && !written_.contains(storage);
    }
    return statement.kind == Kind::Compute && !is_float(out_.type(statement.result())) &&
           cost_of(statement.op, out_.type(statement.operands.back())) <= kDearest &&
           std::all_of(statement.operands.begin(), statement.operands.end(), is_at_hand);
  }

  void make_cells(const Block& pieces) {
    for (const Statement& piece : pieces) {
      for (const Id id : piece.kind == Kind::Guard ? free_values(program_, piece.body()) : piece.operands) {
        if (!own_.contains(id) || contains(place_, id) || repeated_.contains(id) || cells_.contains(id)) continue;
        if (program_[id].is_storage) {
          fail_at(sites_.at(id), "a work-item cannot keep this array past a barrier; use a local array or variables");
        }
        cells_.emplace(id, items_.new_cell(out_.type(id)));
      }
      if (piece.kind != Kind::Guard) {
        for (const Block& inner : piece.blocks) make_cells(inner);
        continue;
      }
      for (const Statement& statement : piece.body()) {
        for (const Id id : statement.results) sites_.emplace(id, statement.site);
        if (statement.kind == Kind::Declare) variables_.insert(statement.result());
        if (is_worth_repeating(statement)) repeated_.emplace(statement.result(), &statement);
      }
    }
  }

  void write_for_group(const Block& pieces) {
    for (const Statement& piece : pieces) {
      if (piece.kind == Kind::Guard) {
        items_.for_each(piece.body(), [&](const Ids& place) {
          out_.if_else(is_taken_, [&] { write_stretch(piece.body(), place); });
        });
      } else if (is_barrier(piece)) {
        items_.barrier();
      } else {
        write_common(piece);
      }
    }
  }

  void write_common(Statement statement) {
    const bool may_not_end = statement.kind == Kind::Continue ||
                             (statement.kind == Kind::For && !program_[statement.operands.back()].constant);
    if (uses_any(statement, own_)) {
      statement.operands.back() = items_.agreed(cells_.at(statement.operands.back()), statement.message);
    } else if (may_not_end) {
      items_.stop_if_failed();
    }
    Ids& in = statement.operands;
    if (statement.kind == Kind::If && items_.takes_both_sides()) return write_both_sides(statement);
    if (statement.kind == Kind::Assign) return out_.if_else(is_taken_, [&] { out_.add(std::move(statement)); });
    if (statement.kind == Kind::For) in[1] = out_.select(is_taken_, in[1], in[0]);
    if (statement.kind == Kind::Continue) in[0] = out_.both(in[0], is_taken_);
    for (Block& inner : statement.blocks) inner = out_.block([&] { write_for_group(inner); });
    out_.add(std::move(statement));
  }

  /// On a side that is not taken, a cell still holds what the group last agreed on.
  void write_both_sides(const Statement& branch) {
    const Id outer = is_taken_;
    is_taken_ = out_.both(outer, branch.operands[0]);
    write_for_group(branch.blocks[0]);
    is_taken_ = out_.both(outer, out_.compute(ScalarOp::Not, branch.operands));
    write_for_group(branch.blocks[1]);
    is_taken_ = outer;
  }

  void write_stretch(const Block& stretch, const Ids& place) {
    Renaming names;
    for (std::size_t axis = 0; axis < place.size(); ++axis) names[place_[axis]] = place[axis];
    for (const Id id : free_values(program_, stretch)) restore(id, names);
    write_for_item(stretch, names);
  }

  /// Gives a name here to a value of an earlier stretch.
  void restore(Id id, Renaming& names) {
    if (names.contains(id) || variables_.contains(id)) return;
    if (const auto cell = cells_.find(id); cell != cells_.end()) names[id] = items_.read(cell->second);
    if (const auto source = repeated_.find(id); source != repeated_.end()) {
      for (const Id operand : source->second->operands) restore(operand, names);
      out_.add(clone(program_, *source->second, names));
    }
  }

  void write_for_item(const Block& block, Renaming& names) {
    for (Statement statement : block) {
      const auto cell = is_variable_access(statement) ? cells_.find(variable_of(statement)) : cells_.end();
      const Ids results = statement.results;
      for_each_use(statement, [&](Id& id) { id = names.contains(id) ? names.at(id) : id; });
      if (cell == cells_.end()) {
        for (Block& inner : statement.blocks) inner = out_.block([&] { write_for_item(inner, names); });
        out_.add(std::move(statement));
      } else if (statement.kind == Kind::Read) {
        names[results[0]] = items_.read(cell->second);
      } else if (!statement.operands.empty()) {
        items_.write(cell->second, statement.operands.back());
      }
      for (const Id id : results) {
        if (cells_.contains(id) && !variables_.contains(id))
          items_.write(cells_.at(id), names.contains(id) ? names.at(id) : id);
      }
    }
  }

  Writer& out_;
  Program& program_;
  const Ids& place_;
  WorkItems& items_;
  IdSet own_;  ///< The values and variables that each work-item has for itself.
  Id is_taken_ = out_.boolean(true);
  IdSet defined_;
  IdSet written_;
  IdSet variables_;
  std::unordered_map<Id, SitePtr> sites_;
  std::unordered_map<Id, const Statement*> repeated_;
  Renaming cells_;
};

}  // namespace

void split_at_barriers(Writer& out, Block work_item, const Ids& place, WorkItems& items) {
  Splitter(out, place, items).run(std::move(work_item));
}

}  // namespace weft::nest
