// Reordering the trips of parallel loops: interchange, and unroll-and-jam.

#include <algorithm>

#include "cpu/rewrites.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

class Jammer {
 public:
  Jammer(nest::Writer& out, const Statement& loop, int trips)
      : out_(out), dependent_(trip_dependent_values(loop)), copies_(trips) {}

  void bind_counter(Id original, Id first) {
    for (std::size_t k = 0; k < copies_.size(); ++k)
      copies_[k][original] = out_.plus(first, out_.i64(static_cast<std::int64_t>(k)));
  }

  /// Loops are shared. Between them each copy's statements stay together and in order, since they may update one
  /// variable.
  void write(const nest::Block& block) {
    for (auto first = block.begin(); first != block.end();) {
      const auto loop =
          std::find_if(first, block.end(), [](const Statement& statement) { return statement.kind == Kind::For; });
      for (nest::Renaming& copy : copies_) {
        for (auto statement = first; statement != loop; ++statement) write_copy(*statement, copy);
      }
      if (loop == block.end()) return;
      const auto shared = [&](Id id) { return copies_[0].contains(id) ? copies_[0].at(id) : id; };
      out_.for_loop(shared(loop->operands[0]), shared(loop->operands[1]),
                    [&](Id counter) {
                      for (nest::Renaming& copy : copies_) copy[loop->result()] = counter;
                      write(loop->body());
                    },
                    {.step = loop->step, .site = loop->site});
      first = loop + 1;
    }
  }

 private:
  void write_copy(const Statement& statement, nest::Renaming& copy) {
    const bool is_shared = (statement.kind == Kind::Prefetch && statement.jam > 1) ||
                           (is_plain(statement) && !uses_any(statement, dependent_));
    if (!is_shared || &copy == copies_.data()) {
      out_.add(nest::clone(out_.program(), statement, copy));
    } else {
      for (const Id result : statement.results) copy[result] = copies_[0].at(result);
    }
  }

  nest::Writer& out_;
  nest::IdSet dependent_;
  std::vector<nest::Renaming> copies_;
};

}  // namespace

nest::IdSet trip_dependent_values(const Statement& loop) {
  nest::IdSet dependent{loop.result()};
  nest::for_each_statement(loop.body(), [&](const Statement& statement) {
    if (statement.kind == Kind::Store || statement.kind == Kind::Append || statement.kind == Kind::Atomic)
      dependent.insert(statement.operands[0]);
  });
  nest::for_each_statement(loop.body(), [&](const Statement& statement) {
    const bool follows_operands = is_plain(statement) || statement.kind == Kind::For;
    if (!follows_operands || uses_any(statement, dependent)) {
      dependent.insert(statement.results.begin(), statement.results.end());
    }
  });
  return dependent;
}

void write_jammed(nest::Writer& out, const Statement& loop, const std::vector<int>& trips) {
  Id done = loop.operands[0];
  const Id end = out.max(loop.operands[1], done);
  for (const int together : trips) {
    const Id next =
        together == 1 ? end : out.minus(end, out.compute(ScalarOp::Rem, {out.minus(end, done), out.i64(together)}));
    Jammer jammer(out, loop, together);
    const auto body = [&](Id first) {
      jammer.bind_counter(loop.result(), first);
      jammer.write(loop.body());
    };
    out.for_loop(done, next, body,
                 {.step = together, .jam = together, .chunk_axis = loop.chunk_axis, .site = loop.site});
    done = next;
  }
}

std::optional<Statement> interchange(nest::Writer& out, const Statement& loop) {
  const auto is_free_order = [](const Statement& statement) {
    return statement.kind == Kind::For && statement.parallel && statement.accumulators.empty() &&
           !has_own(statement.body(), Kind::Fold) && !has_own(statement.body(), Kind::Tally);
  };
  const nest::Block& body = loop.body();
  if (!is_free_order(loop) || body.empty() || !is_free_order(body.back()) ||
      !std::all_of(body.begin(), body.end() - 1, nest::is_plain)) {
    return std::nullopt;
  }
  const nest::IdSet inside = nest::definitions_in(body);
  const auto is_inside = [&](Id id) { return inside.contains(id) || id == loop.result(); };
  if (std::any_of(body.back().operands.begin(), body.back().operands.end(), is_inside)) return std::nullopt;

  nest::Renaming renaming;
  Statement rows = nest::clone(out.program(), loop, renaming);
  Statement columns = std::move(rows.body().back());
  rows.body().pop_back();
  append(rows.body(), columns.body());
  columns.body() = {std::move(rows)};
  return columns;
}

}  // namespace weft::cpu
