#include "cpu/schedule.hpp"

#include <algorithm>
#include <limits>

#include "cpu/cost.hpp"
#include "cpu/rewrites.hpp"
#include "cpu/store_groups.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

constexpr int kMostLanes = 64;
constexpr int kUnrolledTrips = 4;
constexpr int kWideTile = 4;
/// Bounds the search. A deeper nest gets its lanes further in.
constexpr int kDeepestInnerLoops = 5;
/// Splitting a loop into rows makes a second copy of the loops in it.
constexpr int kDeepestInRows = 2;
/// Lanes would scatter over so many branches, and LLVM takes quadratic time over their masks.
constexpr int kMostMaskedBranches = 48;
/// In instructions: a body up to the first size is unrolled further, and one over the second is emitted only once.
constexpr double kTinyBody = 8;
constexpr double kLargeBody = 60;
constexpr double kHugeBody = 600;

/// One way to put the lanes on a loop.
struct Candidate {
  double cost = std::numeric_limits<double>::infinity();
  Statement loop;
  std::optional<SplitLoop> split;
};

bool nests_deeper_than(const nest::Block& block, int loops) {
  return loops < 0 || std::any_of(block.begin(), block.end(), [&](const Statement& statement) {
           return std::any_of(statement.blocks.begin(), statement.blocks.end(), [&](const nest::Block& inner) {
             return nests_deeper_than(inner, loops - (nest::is_loop(statement) ? 1 : 0));
           });
         });
}

/// Their polynomials are long chains, in which each step waits for the last.
bool has_inline_math(const nest::Block& block) {
  return nest::any_statement(block, [](const Statement& statement) {
    return statement.kind == Kind::Compute && (statement.op == ScalarOp::Exp || statement.op == ScalarOp::Log);
  });
}

/// Whether the block has `while` loops, and they keep to registers. Each trip then waits for the last.
bool only_repeats_arithmetic(const nest::Block& block) {
  const auto does_more = [&](const Statement& statement) {
    return statement.kind == Kind::For || (statement.kind == Kind::Loop && nest::has_any(statement.body(), Kind::Load));
  };
  return nest::has_loop(block) && !nest::any_statement(block, does_more);
}

class Scheduler {
 public:
  Scheduler(nest::Writer& out, const Target& target) : out_(out), program_(out.program()), target_(target) {}

  /// Gives the lanes to the cheapest loop of each nest, and returns the block's cost.
  double choose_lanes(nest::Block& block) {
    double total = 0;
    block = out_.block([&] {
      for (Statement& statement : block) {
        if (statement.kind == Kind::Load) loaded_.insert(statement.result());
        const bool is_shallow = statement.kind == Kind::For && !nests_deeper_than(statement.body(), kDeepestInRows);
        auto rows = is_shallow ? split_into_rows(out_, statement) : std::nullopt;
        if (!rows) {
          total += write_scheduled(std::move(statement));
          continue;
        }
        // The rows together have no more trips than the loop, though their ranges do not show it.
        choose_lanes(rows->nest);
        nest::Block flat = out_.block([&] { total += write_scheduled(std::move(statement)); });
        out_.if_else(
            rows->are_long, [&] { out_.append(std::move(rows->nest)); }, [&] { out_.append(std::move(flat)); });
      }
    });
    return total;
  }

 private:
  double write_scheduled(Statement statement) {
    Candidate best = best_candidate(statement);
    double inside = 0;
    for (nest::Block& inner : statement.blocks) inside += is_combiner(statement, inner) ? 0 : choose_lanes(inner);
    const double scalar = nest::is_loop(statement) ? trips_of(program_, statement) * (inside + 1)
                                                   : inside + scalar_cost(program_, statement);
    const double cost = std::min(scalar, best.cost);
    if (best.cost < scalar) {
      out_.append(vectorised(std::move(best)));
    } else if (is_worth_unrolling(statement)) {
      write_jammed(out_, statement, {kUnrolledTrips, 1});
    } else {
      out_.add(std::move(statement));
    }
    return cost;
  }

  static bool is_combiner(const Statement& statement, const nest::Block& block) {
    return !statement.accumulators.empty() && &block == &statement.blocks.back();
  }

  /// A tiny loop over memory that must stay scalar, as a histogram's does, spends much of its time on counting.
  bool is_worth_unrolling(const Statement& loop) const {
    return loop.kind == Kind::For && !loop.parallel && loop.step == 1 && !nest::has_loop(loop.body()) &&
           code_size(program_, loop.body()) <= 2 * kTinyBody && nest::has_any(loop.body(), Kind::Store);
  }

  Candidate best_candidate(const Statement& loop) {
    if (loop.kind != Kind::For || !loop.parallel || loop.body().empty() ||
        nests_deeper_than(loop.body(), kDeepestInnerLoops))
      return {};
    int branches = 0;
    nest::for_each_statement(loop.body(),
                             [&](const Statement& statement) { branches += statement.kind == Kind::If ? 1 : 0; });
    if (branches > kMostMaskedBranches) return {};
    Candidate best = candidate(loop);
    if (auto swapped = interchange(out_, loop);
        swapped && find_tile(swapped->body()[0], Variations(program_, *swapped))) {
      Candidate other = candidate(*swapped);
      if (other.cost < best.cost) return other;
    }
    return best;
  }

  Candidate candidate(const Statement& loop) {
    const Variations variations(program_, loop);
    if (!variations.can_vectorise() || is_sparse_row(loop, variations)) return {};
    Candidate result{vector_cost(program_, loop, variations, target_), loop, split_interior(out_, loop)};
    if (result.split) {
      const Statement& interior = result.split->interior;
      const double cost =
          interior.body().empty() ? 0 : vector_cost(program_, interior, Variations(program_, interior), target_);
      result.cost = cost * trips_of(program_, loop) / trips_of(program_, interior);
    }
    return result;
  }

  /// A gather loads no faster than scalar code does, and a row whose length is data rarely fills many vectors.
  bool is_sparse_row(const Statement& loop, const Variations& variations) const {
    const auto gathers = [&](const Statement& statement) {
      return statement.kind == Kind::Load && variations.of(statement.operands[1]).kind == Variation::Kind::Varying;
    };
    return loaded_.contains(loop.operands[1]) && code_size(program_, loop.body()) <= 2 * kTinyBody &&
           nest::any_statement(loop.body(), gathers);
  }

  nest::Block vectorised(Candidate chosen) {
    if (!chosen.split) {
      if (suits_wide_tiles(chosen.loop)) return with_wide_tiles(std::move(chosen.loop));
      give_lanes(chosen.loop, true);
      return {std::move(chosen.loop)};
    }
    give_lanes(chosen.split->interior, true);
    if (chosen.split->has_long_edges) give_lanes(chosen.loop, false);
    chosen.loop.chunk_axis = -1;
    chosen.loop.is_edge = !chosen.split->has_long_edges;
    return join_edges(out_, std::move(*chosen.split), std::move(chosen.loop));
  }

  /// With 32 registers a tile can be four vectors wide, which halves the loads of the other operand.
  bool suits_wide_tiles(const Statement& loop) const {
    const Variations variations(program_, loop);
    const int lanes = kWideTile * target_.vector_bits / variations.data_bits();
    if (!target_.has_many_registers() || lanes > kMostLanes || trips_of(program_, loop) < lanes ||
        loaded_.contains(loop.operands[1]) || has_own(loop.body(), Kind::Fold) || !loop.accumulators.empty() ||
        code_size(program_, loop.body()) > kLargeBody)
      return false;
    bool has_tile = false;
    for (const Statement& statement : loop.body()) {
      const auto tile = find_tile(statement, variations);
      if (tile && jammed_trips(*tile, variations, kWideTile) < kWideTile) return false;
      has_tile = has_tile || tile;
    }
    return has_tile;
  }

  /// The last trips go to a narrower copy of the loop if they would leave half of a wide tile idle.
  nest::Block with_wide_tiles(Statement wide) {
    nest::Renaming renaming;
    Statement narrow = nest::clone(program_, wide, renaming);
    give_lanes(narrow, true);
    const Variations variations(program_, wide);
    wide.lanes = kWideTile * target_.vector_bits / variations.data_bits();
    tile_inner_loops(wide, variations, kWideTile);
    return out_.block([&] {
      const Id begin = wide.operands[0];
      const Id end = out_.max(wide.operands[1], begin);
      const Id left = out_.remainder(out_.minus(end, begin), out_.i64(wide.lanes));
      const Id border = out_.select(out_.less(out_.i64(narrow.lanes), left), end, out_.minus(end, left));
      wide.operands = {begin, border};
      narrow.operands = {border, end};
      out_.add(std::move(wide));
      out_.add(std::move(narrow));
    });
  }

  void give_lanes(Statement& loop, bool is_hot) {
    if (loop.body().empty()) return;
    // Rows whose lengths are data are mostly short, and each further loop is one more branch to mispredict.
    is_hot = is_hot && !loaded_.contains(loop.operands[1]);
    const Variations variations(program_, loop);
    const int native = target_.vector_bits / variations.data_bits();
    const double size = code_size(program_, loop.body());
    const bool has_loops = nest::has_loop(loop.body());
    // Several vectors at once hide the latency of a chain of operations, or of a total.
    const bool is_one_total = size <= kTinyBody && loop.accumulators.size() == 1;
    const bool is_long_chain = !has_loops && size > kLargeBody && size <= kHugeBody / 4 && has_inline_math(loop.body());
    const bool is_short_repeat =
        target_.has_many_registers() && size <= kLargeBody && only_repeats_arithmetic(loop.body());
    int vectors = !is_hot || size > kHugeBody ? 1 : is_one_total || is_long_chain || is_short_repeat ? 4 : 2;

    if (has_own(loop.body(), Kind::Fold)) vectors = std::min(vectors, size <= kTinyBody ? 2 : 1);
    while (vectors > 1 && trips_of(program_, loop) < native * vectors) vectors /= 2;
    loop.lanes = std::min(native * vectors, kMostLanes);
    loop.tail_lanes = is_hot && !has_loops && size <= kLargeBody ? native : 0;
    if (has_loops) tile_inner_loops(loop, variations, vectors);
  }

  void tile_inner_loops(Statement& loop, const Variations& variations, int vectors) {
    nest::Block body;
    for (const Statement& statement : loop.body()) {
      const auto tile = find_tile(statement, variations);
      const int trips = tile ? jammed_trips(*tile, variations, vectors) : 1;
      if (trips > 1) {
        const TileShape shape{loop.lanes, trips, block_length(program_, *tile), vectors == kWideTile};
        const auto write_tile = [&](const Statement& part) {
          out_.append(build_tile(out_, *find_tile(part, variations), variations, shape));
        };
        // Once jammed, the loop no longer shows that it is a sum.
        append(body, out_.block([&] { nest::write_in_blocks(out_, statement, write_tile); }));
      } else if (transposes(statement, variations)) {
        const int side = std::min(target_.vector_bits / variations.data_bits(), kLongestStoredRow);
        append(body, out_.block([&] { write_jammed(out_, statement, {side, 1}); }));
      } else {
        body.push_back(statement);
      }
    }
    loop.body() = std::move(body);
  }

  /// A small inner loop that stores along a row for each lane. Several trips at once can store a square of vectors.
  bool transposes(const Statement& inner, const Variations& across) const {
    if (inner.kind != Kind::For || !inner.parallel || !inner.accumulators.empty() ||
        !across.of(inner.operands[1]).is_uniform() || code_size(program_, inner.body()) > 2 * kTinyBody)
      return false;
    const Variations along(program_, inner);
    const auto stores_row = [&](const Statement& statement) {
      if (statement.kind != Kind::Store) return false;
      const Id index = statement.operands[1];
      return along.of(index).is_consecutive() && across.of(index).kind == Variation::Kind::Linear;
    };
    const nest::Block& body = inner.body();
    return nest::any_statement(body, stores_row) &&
           std::all_of(body.begin(), body.end(),
                       [&](const Statement& statement) { return nest::is_plain(statement) || stores_row(statement); });
  }

  /// As many as have room for their accumulators beside the shared vectors and two more.
  int jammed_trips(const Tile& tile, const Variations& variations, int vectors) const {
    const auto registers = [&](const nest::Ids& values) {
      int total = 0;
      for (const Id id : values)
        total += vectors * std::max(1, 8 * byte_size(program_[id].type) / variations.data_bits());
      return total;
    };
    const int room = target_.vector_registers - registers(tile.shared_loads) - 2;
    const int affordable = static_cast<int>(kHugeBody / 2 / code_size(program_, tile.jammed->body()));
    // Each trip may also need a general register for its row.
    const int most = target_.has_many_registers() ? 8 : 6;
    return std::min({most, room / registers(tile.totals), affordable});
  }

  nest::Writer& out_;
  nest::Program& program_;
  const Target& target_;
  nest::IdSet loaded_;
};

/// Only whole vectors that are not read again are worth sending past the cache, and only where memory is the limit.
void limit_streaming(nest::Block& body) {
  nest::IdSet read;
  std::unordered_set<const Statement*> worthwhile;
  nest::for_each_statement(body, [&](const Statement& statement) {
    if (statement.kind == Kind::Load) read.insert(statement.operands[0]);
    if (statement.lanes == 1 || nest::has_loop(statement.body())) return;
    for (const Statement& inner : statement.body()) worthwhile.insert(&inner);
  });
  nest::for_each_statement(body, [&](Statement& statement) {
    if (statement.kind == Kind::Store && (!worthwhile.contains(&statement) || read.contains(statement.operands[0])))
      statement.streaming = Id::None;
  });
}

}  // namespace

void schedule(nest::Program& program, nest::Function& function, const Target& target, Math math) {
  nest::Writer out(program);
  nest::remove_unused(program, function.body);
  // First, so that every copy of a computation rounds alike.
  if (math != Math::Strict && target.has_fma) contract_multiply_adds(program, function.body, math);
  share_trip_counts(out, function.body);
  Scheduler(out, target).choose_lanes(function.body);
  limit_streaming(function.body);
  sum_in_blocks(out, function.body);
  reuse_scratch(program, function.body);
  nest::remove_unused(program, function.body);
}

nest::Granularity granularity_of(const nest::Kernel& kernel) {
  nest::Granularity unit;
  nest::for_each_statement(kernel.function.body, [&](const Statement& loop) {
    if (loop.chunk_axis == 0) unit.rows = std::max({unit.rows, loop.lanes, loop.jam});
    if (loop.chunk_axis == 1) unit.columns = std::max({unit.columns, loop.lanes, loop.jam});
    unit.tall_tiles = unit.tall_tiles || (loop.chunk_axis == 0 && loop.jam > 1);
  });
  return unit;
}

}  // namespace weft::cpu
