// Each work-item keeps the loop's state for a square of elements in registers. The group takes the loop a few trips at
// a time: it first puts into local memory what those trips read for its rows and for its columns.

#include "gpu/invariants.hpp"
#include "gpu/tiles.hpp"
#include "support/lists.hpp"

namespace weft::gpu {

namespace {

constexpr int kShortestSide = 24;
constexpr int kFewestTrips = 4;
/// With fewer tiles than this, a long loop is better shared by a group for each element.
constexpr int kFewTiles = 16;
constexpr int kLongLoop = 4096;
/// The state sees every term in turn, so a longer f32 sum would lose too much.
constexpr int kLongestF32Loop = 1 << 18;
/// From this many elements on, there are enough of the largest tiles to fill a GPU.
constexpr int kManyElements = 1 << 21;
constexpr std::size_t kMostStaged = 6;

/// An element's statements, taken apart.
struct Contraction {
  struct Operand {
    Id value;
    bool is_of_rows;
    bool runs_along_loop;  ///< Neighbouring trips read neighbouring elements.
  };

  Block before;
  Statement loop;
  Block after;
  Block staging[2];  ///< What of `before` and of the loop can run knowing only a column, or only a row.
  Block step;        ///< The rest of a trip.
  std::vector<Operand> operands;
  Ids variables;
  Ids constants;  ///< What `step` uses of `before`.
};

class Analysis {
 public:
  Analysis(Writer& out, const Block& statements, const PerfectNest& nest, Contraction& parts)
      : out_(out),
        parts_(parts),
        down_(statements, nest.levels[nest.levels.size() - 2].counter),
        along_(statements, nest.levels.back().counter),
        onward_(parts.loop.body(), parts.loop.result()) {}

  bool run() {
    for (const Statement& statement : parts_.before) {
      if (statement.kind == Kind::Declare) parts_.variables.push_back(statement.result());
      if (!add_to_staging(statement) && statement.kind == Kind::Check) return false;
    }
    for (const Statement& statement : parts_.loop.body()) {
      if (!statement.blocks.empty()) return false;
      if (add_to_staging(statement)) {
        note_loads(statement);
        if (statement.kind == Kind::Check || loaded_.contains(statement.result())) continue;
      } else if (statement.kind == Kind::Check) {
        return false;
      }
      parts_.step.push_back(statement);
    }
    nest::remove_unused(out_.program(), parts_.step);
    const nest::IdSet made_before = nest::definitions_in(parts_.before);
    for (const Id id : nest::free_values(out_.program(), parts_.step)) {
      if (loaded_.contains(id)) parts_.operands.push_back({id, along_.of(id) == Stride::None, loaded_.at(id)});
      if (made_before.contains(id) && !contains(parts_.variables, id)) parts_.constants.push_back(id);
    }
    const auto some_operand_follows = [&](const Strides& axis) {
      return std::any_of(parts_.operands.begin(), parts_.operands.end(),
                         [&](const Contraction::Operand& operand) { return axis.of(operand.value) != Stride::None; });
    };
    return some_operand_follows(down_) && some_operand_follows(along_) && parts_.operands.size() <= kMostStaged;
  }

 private:
  bool add_to_staging(const Statement& statement) {
    const auto ignores = [&](const Strides& axis) {
      return nest::is_plain(statement) && std::all_of(statement.operands.begin(), statement.operands.end(),
                                                      [&](Id id) { return axis.of(id) == Stride::None; });
    };
    if (ignores(down_)) parts_.staging[0].push_back(statement);
    if (ignores(along_)) parts_.staging[1].push_back(statement);
    return ignores(down_) || ignores(along_);
  }

  void note_loads(const Statement& statement) {
    if (statement.kind == Kind::Check) return;
    if (statement.kind == Kind::Load) {
      loaded_[statement.result()] = onward_.of(statement.operands[1]) == Stride::Unit;
      return;
    }
    for (const Id operand : statement.operands) {
      if (loaded_.contains(operand)) loaded_.try_emplace(statement.result(), loaded_.at(operand));
    }
  }

  Writer& out_;
  Contraction& parts_;
  Strides down_;
  Strides along_;
  Strides onward_;
  std::unordered_map<Id, bool> loaded_;  ///< What a trip stages, and whether its load runs along the loop.
};

class TileWriter {
 public:
  TileWriter(KernelWriter& kernel, TileGrid& grid, const Contraction& parts, int scale)
      : kernel_(kernel), out_(kernel.out), grid_(grid), parts_(parts), scale_(scale) {}

  void write(Id begin, Id trips) {
    grid_.locate(kernel_);
    side_ = kernel_.side();
    own_ = unflatten(out_, kernel_.item, {side_, side_});
    const auto registers_for = [&](Id id) { return kernel_.private_array(out_.type(id), scale_ * scale_); };
    state_ = mapped(parts_.variables, registers_for);
    constants_ = mapped(parts_.constants, registers_for);
    panels_ = mapped(parts_.operands, [&](const Contraction::Operand& operand) {
      return kernel_.exchange(out_.type(operand.value), scale_, kLongestSide);
    });

    kernel_.apart([&] { for_own_elements([&](Id row, Id column, Id slot) { start(row, column, slot); }); });
    kernel_.repeat(out_.i64(0), out_.pieces(trips, side_), [&](Id round) {
      const Id done = out_.times(round, side_);
      const Id first = out_.plus(begin, done);
      const Id count = out_.min(side_, out_.minus(trips, done));
      kernel_.expect(KernelWriter::Access::Write);
      kernel_.apart([&] { stage(first, count); });
      kernel_.expect(KernelWriter::Access::Read);
      out_.for_loop(out_.i64(0), count, [&](Id trip) {
        for_own_elements([&](Id row, Id column, Id slot) { advance(row, column, slot, first, trip); });
      });
    });
    kernel_.apart([&] {
      for_own_elements([&](Id row, Id column, Id slot) {
        out_.if_else(grid_.holds(row, column), [&] { finish(row, column, slot); });
      });
    });
  }

 private:
  /// They lie a group's side apart, so that neighbouring work-items store neighbouring elements.
  void for_own_elements(const std::function<void(Id row, Id column, Id slot)>& body) {
    kernel_.unroll(out_.i64(scale_), [&](Id down) {
      kernel_.unroll(out_.i64(scale_), [&](Id along) {
        body(spaced(own_[0], down), spaced(own_[1], along), out_.plus(out_.times(down, out_.i64(scale_)), along));
      });
    });
  }

  Id spaced(Id first, Id number) { return out_.plus(first, out_.times(number, side_)); }

  /// The spare cell after each trip keeps the trips in different banks.
  Id cell(Id trip, Id place) {
    return out_.plus(out_.times(trip, out_.plus(out_.times(side_, out_.i64(scale_)), out_.i64(1))), place);
  }

  void write_part(const Block& part, nest::Renaming& names) {
    write_in_order(out_, nest::clone(out_.program(), part, names));
  }

  void start(Id row, Id column, Id slot) {
    nest::Renaming names = grid_.counters_at(row, column);
    write_part(parts_.before, names);
    store_each(out_, state_, slot, out_.read(nest::renamed(parts_.variables, names)));
    store_each(out_, constants_, slot, nest::renamed(parts_.constants, names));
  }

  void stage(Id first, Id count) {
    for (std::size_t k = 0; k < panels_.size(); ++k) {
      const Contraction::Operand& operand = parts_.operands[k];
      const Id trip = own_[operand.runs_along_loop ? 1 : 0];
      out_.if_else(out_.less(trip, count), [&] {
        kernel_.unroll(out_.i64(scale_), [&](Id number) {
          const Id place = spaced(own_[operand.runs_along_loop ? 0 : 1], number);
          nest::Renaming names = grid_.counters_at(place, place);
          names[parts_.loop.result()] = out_.plus(first, trip);
          write_part(parts_.staging[operand.is_of_rows ? 1 : 0], names);
          out_.store(panels_[k], cell(trip, place), names.at(operand.value));
        });
      });
    }
  }

  void advance(Id row, Id column, Id slot, Id first, Id trip) {
    nest::Renaming names = grid_.counters_at(row, column);
    names[parts_.loop.result()] = out_.plus(first, trip);
    for (std::size_t k = 0; k < panels_.size(); ++k) {
      names[parts_.operands[k].value] = out_.load(panels_[k], cell(trip, parts_.operands[k].is_of_rows ? row : column));
    }
    const Ids variables = out_.declare(load_each(out_, state_, slot));
    nest::rename_all(names, parts_.variables, variables);
    nest::rename_all(names, parts_.constants, load_each(out_, constants_, slot));
    write_part(parts_.step, names);
    store_each(out_, state_, slot, out_.read(variables));
  }

  void finish(Id row, Id column, Id slot) {
    nest::Renaming names = grid_.counters_at(row, column);
    write_part(parts_.before, names);
    out_.assign(nest::renamed(parts_.variables, names), load_each(out_, state_, slot));
    write_part(parts_.after, names);
  }

  KernelWriter& kernel_;
  Writer& out_;
  TileGrid& grid_;
  const Contraction& parts_;
  int scale_;
  Id side_ = Id::None;
  Ids own_;
  Ids state_;
  Ids constants_;
  Ids panels_;
};

std::optional<Contraction> take_apart(Writer& out, const PerfectNest& nest) {
  const Block statements = TileGrid::statements_of(nest);
  const auto loop = std::find_if_not(statements.begin(), statements.end(), [](const Statement& statement) {
    return nest::is_plain(statement) || (statement.kind == Kind::Declare && !statement.operands.empty());
  });
  const auto counts_references = [](const Statement& statement) {
    return statement.kind == Kind::Allocate || statement.kind == Kind::Retain;
  };
  if (loop == statements.end() || loop->kind != Kind::For || loop->step != 1 ||
      nest::any_statement(statements, counts_references))
    return {};
  Contraction parts{{statements.begin(), loop}, *loop, {loop + 1, statements.end()}};
  run_in_order(out, parts.loop);
  if (nest::any_statement(parts.loop.body(), nest::writes_element)) return {};
  return Analysis(out, joined(parts.before, {parts.loop}), nest, parts).run() ? std::optional(std::move(parts))
                                                                              : std::nullopt;
}

}  // namespace

std::optional<Tiling> tile_contraction(const Target& target, const PerfectNest& nest) {
  Writer& out = target.out;
  const std::optional<Contraction> parts = take_apart(out, nest);
  if (!parts) return std::nullopt;
  Invariants invariants(out, parts->before,
                        mapped(nest.levels, [](const PerfectNest::Level& level) { return level.counter; }));
  const std::optional<Id> trips = invariants.trips(parts->loop);
  if (!trips) return std::nullopt;
  const Id begin = *invariants.value(parts->loop.operands[0]);

  int bytes = 0;
  bool has_f32_state = false;
  for (const Id id : joined(parts->variables, parts->constants)) bytes += std::max(4, byte_size(out.type(id)));
  for (const Id id : parts->variables) has_f32_state = has_f32_state || out.type(id) == ScalarType::F32;
  const int scale = bytes <= 16 && parts->step.size() <= 32 ? 4 : 2;
  const std::size_t row_axis = nest.levels.size() - 2;
  const TileGrid grid(target, nest, row_axis, scale);
  Id pays = out.both(out.at_most(out.i64(kShortestSide), out.min(grid.rows(), grid.columns())),
                     out.at_most(out.i64(kFewestTrips), *trips));
  pays = out.both(pays,
                  out.either(out.at_most(out.i64(kFewTiles), grid.tiles()), out.at_most(*trips, out.i64(kLongLoop))));
  if (has_f32_state) pays = out.both(pays, out.at_most(*trips, out.i64(kLongestF32Loop)));

  const auto dispatch_at = [=, &target, &nest](int chosen) {
    TileGrid tiles(target, nest, row_axis, chosen);
    KernelWriter kernel(target);
    kernel.dispatch("map, in tiles of " + std::to_string(chosen * chosen) + " elements for each work-item",
                    tiles.tiles(), [&] { TileWriter(kernel, tiles, *parts, chosen).write(begin, *trips); });
  };
  const bool is_light = bytes == 4 && parts->step.size() <= 6 && parts->operands.size() == 2;
  const Id is_large =
      out.both(out.at_most(out.i64(kManyElements), out.times(grid.rows(), grid.columns())), out.boolean(is_light));
  return Tiling{pays, [=, &out] {
                  out.if_else(
                      is_large, [&] { dispatch_at(2 * scale); }, [&] { dispatch_at(scale); });
                }};
}

}  // namespace weft::gpu
