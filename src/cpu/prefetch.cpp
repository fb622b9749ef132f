// A tile meets new memory in bursts, and between them the processor's own prefetching has nothing to follow.

#include "cpu/rewrites.hpp"
#include "cpu/target.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

/// The processor follows a row by itself after so many lines.
constexpr std::int64_t kLinesOfRow = 8;

enum class Walk : std::uint8_t { Other, AlongRow, DownColumn, AlongLanesArray };

/// How a load moves as the reduction goes on.
Walk walk_of(const nest::Program& program, const Tile& tile, const Variations& variations, const Statement& load) {
  if (load.kind != Kind::Load || !variations.of(load.operands[1]).is_uniform()) return Walk::Other;
  const Variation along = Variations(program, *tile.reduction).of(load.operands[1]);
  if (along.kind != Variation::Kind::Linear) return Walk::Other;
  const bool is_shared = !nest::uses_any(load, trip_dependent_values(*tile.jammed));
  if (!variations.of(load.operands[0]).is_uniform()) return is_shared ? Walk::AlongLanesArray : Walk::Other;
  return is_shared ? Walk::Other : along.is_consecutive() ? Walk::AlongRow : Walk::DownColumn;
}

std::int64_t line_length(const nest::Writer& out, const Statement& load) {
  return kCacheLine / byte_size(out.type(load.result()));
}

/// Prefetches what `load` would read with the counters renamed. Nothing if its index takes more than arithmetic.
void prefetch_at(nest::Writer& out, const Tile& tile, const Statement& load, nest::Renaming counters, Id lane,
                 int trips_served) {
  const auto definers = nest::definers_in(tile.jammed->body());
  const auto rewritten = [&](const auto& self, Id id) -> Id {
    if (counters.contains(id)) return counters.at(id);
    if (!definers.contains(id)) return id;
    const Statement& step = *definers.at(id);
    if (step.kind != Kind::Compute) return Id::None;
    const nest::Ids operands = mapped(step.operands, [&](Id operand) { return self(self, operand); });
    return counters[id] = contains(operands, Id::None) ? Id::None : out.compute(step.op, out.type(id), operands);
  };
  const Id index = rewritten(rewritten, load.operands[1]);
  if (index == Id::None || definers.contains(load.operands[0])) return;
  out.add({.kind = Kind::Prefetch, .operands = {load.operands[0], index, lane}, .jam = trips_served});
}

}  // namespace

void prefetch_next_block(nest::Writer& out, const Tile& tile, const Variations& variations, TileShape shape) {
  const Id step = tile.reduction->result();
  for (const Statement& load : tile.reduction->body()) {
    const Walk walk = walk_of(out.program(), tile, variations, load);
    if (walk != Walk::DownColumn && walk != Walk::AlongLanesArray) continue;
    // Groups of trips take turns over the cache lines that the lanes fill.
    const Id group = out.quotient(tile.jammed->result(), out.i64(shape.trips));
    const Id lane = walk == Walk::DownColumn
                        ? out.i64(0)
                        : out.remainder(out.times(group, out.i64(line_length(out, load))), out.i64(shape.lanes));
    prefetch_at(out, tile, load, {{step, out.plus(step, out.i64(shape.block))}}, lane, shape.trips);
  }
}

void prefetch_next_rows(nest::Writer& out, const Tile& tile, const Variations& variations, TileShape shape, Id first,
                        Id last) {
  const Id row = tile.jammed->result();
  for (const Statement& load : tile.reduction->body()) {
    if (walk_of(out.program(), tile, variations, load) != Walk::AlongRow) continue;
    const std::int64_t line = line_length(out, load);
    const auto one_line = [&](Id step) {
      const Id later_row = out.plus(row, out.i64(2 * std::int64_t{shape.trips}));
      prefetch_at(out, tile, load, {{row, later_row}, {tile.reduction->result(), step}}, out.i64(0), 1);
    };
    out.for_loop(first, out.min(last, out.plus(first, out.i64(kLinesOfRow * line))), one_line, {.step = line});
  }
}

}  // namespace weft::cpu
