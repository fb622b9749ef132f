#include "gpu/share.hpp"

#include "gpu/invariants.hpp"
#include "gpu/rewrites.hpp"
#include "gpu/tiles.hpp"
#include "nest/rewrites.hpp"

namespace weft::gpu {

namespace {

constexpr std::int64_t kMostGroups = 1 << 20;
/// Inner loops this long keep half a group busy.
constexpr std::int64_t kLongRow = 128;
constexpr std::int64_t kShortRow = 16;
/// With fewer trips than these, a work-item for each would leave a large GPU partly, or almost wholly, idle.
constexpr std::int64_t kFewTrips = 1 << 15;
constexpr std::int64_t kVeryFewTrips = 1 << 10;
constexpr std::int64_t kMostLooseBytesOfGroup = 256 << 20;
constexpr std::int64_t kMostLooseBytes = 8 << 10;

Block sequential_code(const Target& target, const KernelWriter::Work& write) {
  Block body = target.out.block(write);
  nest::remove_unused(target.out.program(), body);
  if (target.options.math != Math::Strict)
    nest::contract_multiply_adds(target.out.program(), body, target.options.math);
  return body;
}

Statement& main_loop(Block& body) {
  return *std::find_if(body.begin(), body.end(), [](const Statement& loop) { return loop.chunk_axis == 0; });
}

class Sharer {
 public:
  Sharer(const Target& target, const std::string& description, const Sharing& sharing)
      : target_(target),
        out_(target.out),
        description_(description),
        sharing_(sharing),
        kernel_(target),
        groups_(out_.fresh(ScalarType::I64)),
        unknown_{kernel_.group, groups_} {}

  Shares run(const std::function<void(Id group, Id groups)>& write) {
    Block by_items = sequential_code(target_, [&] { write(kernel_.group, groups_); });
    // A loop that turned out to do nothing has been removed.
    if (std::none_of(by_items.begin(), by_items.end(), [](const Statement& loop) { return loop.chunk_axis == 0; })) {
      by_items.insert(by_items.begin(), {.kind = Kind::For,
                                         .operands = {out_.i64(0), out_.i64(0)},
                                         .results = {out_.fresh(ScalarType::I64)},
                                         .blocks = {{}},
                                         .parallel = true,
                                         .chunk_axis = 0});
    }
    Statement& loop = main_loop(by_items);
    const std::optional<PerfectNest> nest = perfect_nest(out_, loop, unknown_);
    if (!nest || nest->levels.size() == 1) return share_trips(by_items, loop.result());
    loop = collapse(out_, *nest);
    loop.chunk_axis = 0;
    const auto plainly = [&] { return share_trips(by_items, nest->levels.back().counter); };
    if (!target_.options.tiles || by_items.size() > 1 || sharing_.most_groups != Id::None) return plainly();
    std::optional<Tiling> tiling = tile_contraction(target_, *nest);
    if (!tiling) tiling = tile_transpose(target_, *nest);
    out_.if_else(
        tiling ? tiling->pays : out_.boolean(false), [&] { tiling->dispatch(); }, plainly);
    return {Id::None, Id::None};
  }

 private:
  /// `neighbours` is the counter in which neighbouring trips differ.
  Shares share_trips(Block& by_items, Id neighbours) {
    const Statement& loop = main_loop(by_items);
    count_ = *Invariants(out_, by_items, unknown_).trips(loop);
    Block by_groups;
    std::optional<Footprint> groups_need;
    Id takes_groups = out_.boolean(false);
    if (!sharing_.is_light && nest::any_statement(loop.body(), is_parallel_loop)) {
      by_groups = by_items;
      run_in_order(out_, main_loop(by_groups));
      groups_need = place_arrays(kernel_, by_groups, target_.group_size, unknown_);
    }
    if (groups_need) takes_groups = out_.both(suits_groups(loop, neighbours), has_room_for(*groups_need));
    const Shares shares = shares_of(loop, takes_groups);
    out_.if_else(
        takes_groups, [&] { dispatch(description_ + ", a group for each row", by_groups, shares, *groups_need); },
        [&] { dispatch_by_items(by_items, shares); });
    return shares;
  }

  /// Otherwise work-items take the rows, since only they can ask for memory as they run, and so only if they need it.
  Id has_room_for(const Footprint& group) {
    const Id half = out_.times(out_.cast(ScalarType::F64, group.arrays), out_.f64(0.5));
    const Id halves =
        out_.add({Kind::PieceLength, {target_.device, out_.i64(2), out_.f64(0), half, half}}, {{ScalarType::I64}})[0];
    const Id fits = out_.equal(halves, out_.i64(2));
    return group.loose == Id::None ? fits
                                   : out_.both(fits, out_.at_most(group.loose, out_.i64(kMostLooseBytesOfGroup)));
  }

  /// A bound may be no more than a limit that is never reached, so a large one gives way to the heap.
  void dispatch_by_items(const Block& body, Shares shares) {
    const Id items = out_.clamp(out_.min(count_, shares.chunk), out_.i64(1), target_.group_size);
    Block bounded = body;
    const Footprint need = place_arrays(kernel_, bounded, items, unknown_).value();
    const auto with_heap = [&] {
      Block exact = body;
      const Footprint less = place_arrays(kernel_, exact, items, unknown_, Room::ByExactSizes).value();
      dispatch(description_, exact, shares, less);
    };
    out_.if_else(need.loose == Id::None ? out_.boolean(false) : out_.less(out_.i64(kMostLooseBytes), need.loose),
                 with_heap, [&] { dispatch(description_, bounded, shares, need); });
  }

  Id suits_groups(const Statement& loop, Id neighbours) {
    Invariants invariants(out_, {loop}, unknown_);
    // With very few trips the device is idle anyway, so a length that only the kernel knows is taken to be worth a
    // group.
    const Id guess =
        out_.max(out_.quotient(sharing_.elements_read, out_.max(count_, out_.i64(1))), out_.i64(kShortRow));
    const Id row = longest_inner_loop(loop.body(), invariants, guess);
    const Id has_few_trips =
        out_.either(out_.less(count_, out_.i64(kFewTrips)), out_.boolean(runs_along_rows(loop, neighbours)));
    return out_.either(out_.both(out_.at_most(out_.i64(kLongRow), row), has_few_trips),
                       out_.both(out_.at_most(out_.i64(kShortRow), row), out_.less(count_, out_.i64(kVeryFewTrips))));
  }

  /// Of the loops that a group would share, with those perfectly nested in them.
  Id longest_inner_loop(const Block& block, Invariants& invariants, Id guess) {
    Id longest = out_.i64(0);
    for (const Statement& statement : block) {
      if (!is_parallel_loop(statement)) {
        for (const Block& inner : statement.blocks)
          longest = out_.max(longest, longest_inner_loop(inner, invariants, guess));
        continue;
      }
      // Rows are seldom shorter on average than a sixteenth of their bound.
      const Id likely =
          out_.max(guess, out_.quotient(invariants.upper_bound(statement.operands[1]).value_or(guess), out_.i64(16)));
      Id trips = invariants.trips(statement).value_or(likely);
      for (const Statement* level = &statement; nests_perfectly(*level);) {
        level = &level->body().back();
        trips = out_.times(trips, invariants.trips(*level).value_or(out_.i64(1)));
      }
      longest = out_.max(longest, trips);
    }
    return longest;
  }

  /// Whether each trip runs along memory of its own, so that neighbouring trips would read far apart.
  static bool runs_along_rows(const Statement& loop, Id neighbours) {
    const Strides across(loop.body(), neighbours);
    return nest::any_statement(loop.body(), [&](const Statement& inner) {
      if (inner.kind == Kind::Allocate) return true;
      if (!is_parallel_loop(inner)) return false;
      const Strides along(inner.body(), inner.result());
      return nest::any_statement(inner.body(), [&](const Statement& access) {
        return (access.kind == Kind::Load || access.kind == Kind::Store) &&
               along.of(access.operands[1]) == Stride::Unit && across.of(access.operands[1]) == Stride::Other;
      });
    });
  }

  Shares shares_of(const Statement& loop, Id takes_groups) {
    Id chunk = sharing_.chunk;
    if (chunk == Id::None) {
      // Several trips for each work-item repay starting a group, and more still its combining them.
      const bool combines = sharing_.most_groups != Id::None;
      const int each = nest::has_loop(loop.body()) ? 1 : combines ? 14 : 4;
      const Id unit = out_.select(takes_groups, out_.i64(1), out_.times(target_.group_size, out_.i64(each)));
      const Id least = out_.pieces(count_, combines ? sharing_.most_groups : out_.i64(kMostGroups));
      chunk = out_.times(out_.pieces(least, unit), unit);
    }
    return {out_.pieces(count_, chunk), chunk};
  }

  void dispatch(std::string description, Block& body, Shares shares, Footprint footprint) {
    nest::rename_uses(body, {{groups_, shares.groups}});
    Ids& range = main_loop(body).operands;

    const auto write = [&] {
      const Id skipped = out_.times(kernel_.group, shares.chunk);
      const Id begin = out_.plus(range[0], skipped);
      range = {begin, out_.plus(begin, out_.min(shares.chunk, out_.minus(count_, skipped)))};
      spread(kernel_, body);
    };
    kernel_.dispatch(std::move(description), out_.minus(shares.groups, out_.i64(sharing_.skips_last_group ? 1 : 0)),
                     write, footprint);
  }

  const Target& target_;
  Writer& out_;
  const std::string& description_;
  const Sharing& sharing_;
  KernelWriter kernel_;
  Id groups_;  ///< Stands in for their number until that is known.
  Ids unknown_;
  Id count_ = Id::None;
};

}  // namespace

Shares share_out(const Target& target, const std::string& description, const Sharing& sharing,
                 const std::function<void(Id group, Id groups)>& write) {
  return Sharer(target, description, sharing).run(write);
}

bool may_use_heap(const Target& target, const KernelWriter::Work& write) {
  KernelWriter kernel(target);
  Block body;
  target.out.block([&] {
    body = target.out.block(write);
    place_arrays(kernel, body, target.group_size, {}, Room::ByExactSizes);
  });
  return nest::has_any(body, Kind::Allocate);
}

SingleGroup::SingleGroup(const Target& target, const KernelWriter::Work& write)
    : kernel_(target),
      body_(sequential_code(target, write)),
      footprint_(place_arrays(kernel_, body_, target.group_size, {})) {}

void SingleGroup::dispatch(std::string description) {
  kernel_.dispatch(
      std::move(description), kernel_.out.i64(1), [&] { spread(kernel_, body_); }, footprint_.value());
}

}  // namespace weft::gpu
