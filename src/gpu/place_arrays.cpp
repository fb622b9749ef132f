// Where the arrays that a kernel makes live.

#include "gpu/invariants.hpp"
#include "gpu/rewrites.hpp"
#include "nest/fixed_arrays.hpp"
#include "runtime/device_kernel.hpp"
#include "support/lists.hpp"

namespace weft::gpu {

using nest::Space;

namespace {

constexpr std::int64_t kMostPrivateBytes = 256;
/// More than any device has, yet far from overflowing when summed and multiplied by the size of a group.
constexpr double kMostElements = 1e12;

class ArrayPlacer {
 public:
  ArrayPlacer(KernelWriter& kernel, const Block& body, Id items, const Ids& unknown, Room room)
      : kernel_(kernel),
        out_(kernel.out),
        items_(items),
        room_(room),
        fixed_(body),
        invariants_(out_, body, unknown),
        footprint_{out_.i64(0), out_.i64(0)} {}

  std::optional<Footprint> run(Block& body) {
    place(body, Level::Group);
    if (failed_) return std::nullopt;
    fixed_.stop_counting(body, carved_);
    if (!interleaved_.empty()) interleave(body);
    return footprint_;
  }

 private:
  enum class Level : std::uint8_t { Group, Item, Operator };

  void place(Block& block, Level level) {
    Block placed;
    for (Statement& statement : block) {
      const auto is_storage = [&](Id id) { return out_.program()[id].is_storage; };
      if (level == Level::Group && statement.kind == Kind::Declare && is_storage(statement.result())) failed_ = true;
      for (Block& inner : statement.blocks) {
        const bool combines = !statement.params.empty() && &inner == &statement.blocks.back();
        const bool is_shared_out = level == Level::Group && is_parallel_loop(statement);
        place(inner, combines ? Level::Operator : is_shared_out ? Level::Item : level);
      }
      const Block instead = statement.kind == Kind::Allocate ? carving(statement, level) : Block();
      failed_ = failed_ || (statement.kind == Kind::Allocate && level == Level::Group && instead.empty());
      if (instead.empty()) placed.push_back(std::move(statement));
      append(placed, instead);
    }
    block = std::move(placed);
  }

  /// What replaces an allocation, or nothing if it needs the heap.
  Block carving(const Statement& allocation, Level level) {
    const Id storage = allocation.result();
    if (!fixed_.contains(storage)) return {};
    Ids bounds;
    Id elements = out_.f64(1);
    for (const Id size : allocation.operands) {
      const std::optional<Id> bound = invariants_.upper_bound(size);
      if (!bound) return {};
      bounds.push_back(*bound);
      elements = out_.times(elements, out_.cast(ScalarType::F64, out_.max(*bound, out_.i64(0))));
    }
    const Id count = out_.cast(ScalarType::I64, out_.min(elements, out_.f64(kMostElements)));
    const std::int64_t width = byte_size(out_.type(storage));
    const bool is_tiny = out_.program().integer(count).value_or(kMostPrivateBytes + 1) * width <= kMostPrivateBytes;
    if (level == Level::Operator && !is_tiny) return {};
    if (!is_tiny && !std::ranges::all_of(allocation.operands, [&](Id size) { return is_exact(size); })) {
      if (level == Level::Item && room_ == Room::ByExactSizes) return {};
      footprint_.loose =
          out_.plus(footprint_.loose == Id::None ? out_.i64(0) : footprint_.loose, out_.times(count, out_.i64(width)));
    }

    Statement carve{.kind = Kind::Carve, .results = {storage}, .site = allocation.site};
    if (level == Level::Group) {
      carve.space = Space::Arrays;
      carve.operands = {claim_bytes(out_, footprint_.arrays, out_.times(count, out_.i64(width)))};
    } else if (is_tiny) {
      carve.operands = {out_.max(count, out_.i64(1))};
    } else {
      carve.space = Space::Scratch;
      carve.operands = {claim_bytes(out_, footprint_.scratch, out_.times(out_.times(count, out_.i64(width)), items_))};
      interleaved_.insert(storage);
    }
    carved_.insert(storage);
    return out_.block([&] {
      // Running out of memory is an error only for code that runs.
      Id fits =
          carve.space == Space::Scratch ? out_.add({Kind::HasScratch}, {{ScalarType::Bool}})[0] : out_.boolean(true);
      for (std::size_t axis = 0; axis < bounds.size(); ++axis) {
        const Id size = allocation.operands[axis];
        if (!is_exact(size)) fits = out_.both(fits, out_.at_most(size, bounds[axis]));
      }
      const std::size_t details = out_.program().messages[allocation.message].details.size();
      if (out_.program().integer(fits) != 1) {
        out_.add({.kind = Kind::Check,
                  .operands = joined({fits}, take(allocation.operands, details)),
                  .message = allocation.message,
                  .site = allocation.site});
      }
      out_.add(std::move(carve));
    });
  }

  /// upper_bound has already asked, so this writes nothing.
  bool is_exact(Id size) { return invariants_.value(size).has_value(); }

  /// The work-items' copies of an array alternate element by element, so that their accesses coalesce.
  void interleave(Block& block) {
    block = out_.block([&] {
      for (Statement& statement : block) {
        for (Block& inner : statement.blocks) interleave(inner);
        if (nest::accesses_element(statement) && interleaved_.contains(statement.operands[0])) {
          statement.operands[1] = out_.plus(out_.times(statement.operands[1], items_), kernel_.item);
        }
        out_.add(std::move(statement));
      }
    });
  }

  KernelWriter& kernel_;
  Writer& out_;
  Id items_;
  Room room_;
  nest::FixedArrays fixed_;
  Invariants invariants_;
  Footprint footprint_;
  nest::IdSet carved_;
  nest::IdSet interleaved_;
  bool failed_ = false;
};

}  // namespace

Id claim_bytes(Writer& out, Id& used, Id bytes) {
  const Id unit = out.i64(runtime::kDeviceAlignment);
  return std::exchange(used, out.plus(used, out.times(out.pieces(bytes, unit), unit)));
}

std::optional<Footprint> place_arrays(KernelWriter& kernel, Block& body, Id items, const Ids& unknown, Room room) {
  return ArrayPlacer(kernel, body, items, unknown, room).run(body);
}

}  // namespace weft::gpu
