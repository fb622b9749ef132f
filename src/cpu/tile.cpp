// A contraction, whatever its operator: with the lanes on one outer axis, a second axis is jammed so that each vector
// loaded serves several accumulators.

#include <algorithm>

#include "cpu/rewrites.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

/// Trips of the reduction in one block. Tiles of every width have the same blocks, and so round alike.
constexpr std::int64_t kBlock = 256;
/// For when each trip also touches a new cache line of the other operand.
constexpr std::int64_t kShortBlock = 64;

class TileBuilder {
 public:
  TileBuilder(nest::Writer& out, const Tile& tile, const Variations& variations, TileShape shape)
      : out_(out),
        tile_(tile),
        loop_(*tile.jammed),
        reduction_(*tile.reduction),
        variations_(variations),
        shape_(shape),
        dependent_(trip_dependent_values(loop_)) {
    const auto middle = loop_.body().begin() + (tile.reduction - loop_.body().data());
    prelude_ = {loop_.body().begin(), middle};
    epilogue_ = {middle + 1, loop_.body().end()};
  }

  void write() {
    const int trips = shape_.trips;
    const Id begin = loop_.operands[0];
    const Id end = loop_.operands[1];
    const Id length = reduction_.operands[1];
    const std::int64_t block = shape_.block;
    out_.if_else(out_.less(begin, end), [&] {
      const Id is_long = out_.less(out_.i64(block), length);
      const Id room = out_.compute(ScalarOp::Select, {is_long, out_.minus(end, begin), out_.i64(0)});
      partials_ = mapped(tile_.totals, [&](Id total) { return out_.allocate(out_.type(total), {room}, loop_.site); });
      const auto one_block = [&](Id first) {
        const Id last = out_.min(out_.plus(first, out_.i64(block)), length);
        pack(first, last);
        write_jammed(out_, block_of_trips(first, last), trips > 2 ? std::vector{trips, 2, 1} : std::vector{2, 1});
        for (const auto& [load, panel] : panels_) out_.release(panel);
      };
      out_.for_loop(out_.i64(0), out_.max(length, out_.i64(1)), one_block, {.step = block, .site = reduction_.site});
      for (const Id partial : partials_) out_.release(partial);
    });
  }

 private:
  bool is_packed(const Statement& load) const {
    const bool is_contiguous =
        !variations_.of(load.operands[0]).is_uniform() && variations_.of(load.operands[1]).is_uniform();
    return contains(tile_.shared_loads, load.result()) && !is_contiguous;
  }

  /// Runs what all trips have in common, checks included, and keeps what it loads.
  void pack(Id first, Id last) {
    nest::Renaming renaming;
    const auto write_common = [&](const nest::Block& statements, Id position) {
      for (const Statement& statement : statements) {
        if (!is_plain(statement) || uses_any(statement, dependent_)) continue;
        const nest::Ids results = out_.add(nest::clone(out_.program(), statement, renaming));
        if (statement.kind == Kind::Load && is_packed(statement))
          out_.store(panels_.at(statement.result()), position, results[0]);
      }
    };
    for (const Statement& statement : reduction_.body()) {
      if (statement.kind != Kind::Load || !is_packed(statement)) continue;
      panels_[statement.result()] = out_.allocate(out_.type(statement.result()), {out_.i64(shape_.block)}, loop_.site);
    }
    write_common(prelude_, Id::None);
    out_.for_loop(first, last, [&](Id k) {
      renaming[reduction_.result()] = k;
      write_common(reduction_.body(), out_.minus(k, first));
    });
  }

  /// The jammed loop, still one trip at a time, for one block of its reduction.
  Statement block_of_trips(Id first, Id last) {
    Statement trips = loop_;
    trips.body() = out_.block([&] {
      out_.append(without_common_checks(prelude_));
      if (!reduction_.parallel) if_resumed(first, [&](const nest::Ids& earlier) { return earlier; });
      if (shape_.prefetches) prefetch_next_rows(out_, tile_, variations_, shape_, first, last);
      Statement reduction = reduction_;
      reduction.operands = {first, last};
      reduction.body() = out_.block([&] {
        if (shape_.prefetches) prefetch_next_block(out_, tile_, variations_, shape_);
        for (Statement& statement : without_common_checks(reduction_.body())) {
          if (statement.kind == Kind::Load && is_packed(statement)) {
            statement.operands = {panels_.at(statement.result()), out_.minus(reduction_.result(), first)};
          }
          out_.add(std::move(statement));
        }
      });
      out_.add(std::move(reduction));
      finish_trip(first, last);
    });
    return trips;
  }

  Id position() { return out_.minus(loop_.result(), loop_.operands[0]); }

  /// After the first block, sets the totals from what the block before has kept.
  void if_resumed(Id first, const std::function<nest::Ids(const nest::Ids&)>& from_earlier) {
    out_.if_else(out_.less(out_.i64(0), first), [&] {
      out_.assign(tile_.totals,
                  from_earlier(mapped(partials_, [&](Id partial) { return out_.load(partial, position()); })));
    });
  }

  void finish_trip(Id first, Id last) {
    const nest::Ids& totals = tile_.totals;
    if (reduction_.parallel)
      if_resumed(first, [&](const nest::Ids& earlier) {
        return inline_combiner(out_, reduction_, earlier, out_.read(totals));
      });
    const auto keep = [&] {
      for (std::size_t k = 0; k < totals.size(); ++k) out_.store(partials_[k], position(), out_.read(totals[k]));
    };
    out_.if_else(out_.less(last, reduction_.operands[1]), keep, [&] { out_.append(epilogue_); });
  }

  nest::Block without_common_checks(nest::Block statements) const {
    std::erase_if(statements, [&](const Statement& statement) {
      return statement.kind == Kind::Check && !uses_any(statement, dependent_);
    });
    return statements;
  }

  nest::Writer& out_;
  const Tile& tile_;
  const Statement& loop_;
  const Statement& reduction_;
  const Variations& variations_;
  TileShape shape_;
  nest::IdSet dependent_;
  nest::Block prelude_;
  nest::Block epilogue_;
  nest::Ids partials_;
  std::map<Id, Id> panels_;
};

/// What a block of the loop's trips hands on to the next. Nothing if that is more than variables of `outer`.
nest::Ids totals_of(const Statement& loop, const nest::Block& outer) {
  if (loop.parallel) return loop.accumulators;
  const nest::IdSet own = nest::definitions_in(loop.body());
  const nest::IdSet around = nest::definitions_in(outer);
  nest::Ids variables;
  bool has_other_effects = false;
  nest::for_each_statement(loop.body(), [&](const Statement& statement) {
    const Kind kind = statement.kind;
    if (is_plain(statement) || kind == Kind::Read || kind == Kind::Declare || kind == Kind::If) return;
    if (kind != Kind::Assign || !around.contains(statement.operands[0])) {
      has_other_effects = true;
    } else if (!own.contains(statement.operands[0]) && !contains(variables, statement.operands[0])) {
      variables.push_back(statement.operands[0]);
    }
  });
  return has_other_effects ? nest::Ids() : variables;
}

}  // namespace

std::optional<Tile> find_tile(const Statement& loop, const Variations& variations) {
  const auto has_uniform_range = [&](const Statement& statement) {
    return statement.kind == Kind::For && variations.of(statement.operands[1]).is_uniform();
  };
  if (!has_uniform_range(loop) || !loop.parallel) return std::nullopt;
  const nest::Block& body = loop.body();
  const auto reduction = std::find_if(body.begin(), body.end(), nest::is_loop);
  if (reduction == body.end() || !has_uniform_range(*reduction) || nest::has_loop(reduction->body()) ||
      nest::has_loop({reduction + 1, body.end()}) || nest::has_loop(reduction->blocks.back())) {
    return std::nullopt;
  }
  const nest::IdSet inside = nest::definitions_in(body);
  if (inside.contains(reduction->operands[1]) || reduction->operands[1] == loop.result()) return std::nullopt;

  // All that comes before the totals is repeated for each block, and a shared load moves ahead of every trip's checks.
  const nest::IdSet dependent = trip_dependent_values(loop);
  Tile tile{&loop, &*reduction, totals_of(*reduction, body)};
  for (auto statement = body.begin(); statement != reduction; ++statement) {
    const bool repeatable =
        statement->kind == Kind::Compute || statement->kind == Kind::Load || statement->kind == Kind::Declare;
    if (!repeatable && (statement->kind != Kind::Check || uses_any(*statement, dependent))) return std::nullopt;
  }
  for (const Statement& statement : reduction->body()) {
    if (statement.kind != Kind::Load || uses_any(statement, dependent) ||
        variations.of(statement.result()).is_uniform())
      continue;
    tile.shared_loads.push_back(statement.result());
  }
  const auto is_trips_check = [&](const Statement& statement) {
    return statement.kind == Kind::Check && uses_any(statement, dependent);
  };
  if (tile.totals.empty() || tile.shared_loads.empty() || nest::any_statement(reduction->body(), is_trips_check) ||
      nest::has_any(body, Kind::Allocate))
    return std::nullopt;
  return tile;
}

std::int64_t block_length(const nest::Program& program, const Tile& tile) {
  const Variations along(program, *tile.reduction);
  const nest::IdSet dependent = trip_dependent_values(*tile.jammed);
  const auto is_strided = [&](const Statement& statement) {
    const bool is_own_load = statement.kind == Kind::Load && uses_any(statement, dependent);
    const Variation index = is_own_load ? along.of(statement.operands[1]) : Variation();
    return !index.is_uniform() && !index.is_consecutive();
  };
  return nest::any_statement(tile.reduction->body(), is_strided) ? kShortBlock : kBlock;
}

nest::Block build_tile(nest::Writer& out, const Tile& tile, const Variations& variations, TileShape shape) {
  return out.block([&] { TileBuilder(out, tile, variations, shape).write(); });
}

}  // namespace weft::cpu
