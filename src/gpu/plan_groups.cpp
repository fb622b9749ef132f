// The user's own work-group kernels.

#include "gpu/rewrites.hpp"
#include "gpu/step.hpp"
#include "ir/groups.hpp"
#include "ir/walk.hpp"
#include "nest/work_items.hpp"
#include "runtime/device_kernel.hpp"
#include "support/lists.hpp"

namespace weft::gpu {

using ir::GridPart;

namespace {

/// A work-item whose check has failed skips its stretches, and still comes to every barrier. The others may then read
/// what it never wrote, so before any loop whose end that could put off, the group votes on whether to stop.
class DeviceItems : private nest::WorkItems {
 public:
  DeviceItems(KernelWriter& kernel, Ids place) : kernel_(kernel), out_(kernel.out), place_(std::move(place)) {}

  void run(Block work_item, const Ids& place) {
    has_check_ = nest::has_any(work_item, Kind::Check);
    defined_ = nest::definitions_in(work_item);
    failed_ = out_.declare(out_.boolean(false));
    Block preparation = out_.block([&] {
      ballot_ = kernel_.exchange(ScalarType::I64, 0, 1);
      veto_ = kernel_.exchange(ScalarType::I32, 0, 1);
      on_first_item(veto_, flag(0));
    });
    Block stretches = out_.block([&] { split_at_barriers(out_, std::move(work_item), place, *this); });
    if (has_voted_) out_.append(std::move(preparation));
    out_.append(std::move(stretches));
  }

 private:
  Id new_cell(ScalarType type) override { return out_.declare(out_.constant({type, 0})); }
  Id read(Id cell) override { return out_.read(cell); }
  void write(Id cell, Id value) override { out_.assign(cell, value); }
  void barrier() override { out_.add({Kind::Barrier}); }

  void for_each(const Block& stretch, const std::function<void(const Ids& place)>& work) override {
    const auto may_not_end = [&](const Statement& loop) {
      return loop.kind == Kind::Loop || (loop.kind == Kind::For && defined_.contains(loop.operands[1]));
    };
    if (nest::any_statement(stretch, may_not_end)) stop_if_failed();
    unless_failed([&] { work(place_); });
  }

  Id agreed(Id cell, int message) override {
    const Id way = out_.read(cell);
    const Id wide = out_.cast(ScalarType::I64, way);
    on_first_item(ballot_, wide);
    vote([&] {
      const Id agrees = out_.equal(out_.load(ballot_, out_.i64(0)), wide);
      out_.add({.kind = Kind::Check, .operands = {agrees}, .message = message});
    });
    return way;
  }

  /// PoCL copies all that follows a conditional barrier, so its time to compile doubles with each.
  bool takes_both_sides() const override { return true; }

  void stop_if_failed() override {
    if (has_check_) vote([] {});
  }

  void on_first_item(Id storage, Id value) {
    out_.if_else(out_.equal(kernel_.item, out_.i64(0)), [&] { out_.store(storage, out_.i64(0), value); });
  }

  Id flag(std::uint64_t value) { return out_.constant({ScalarType::I32, value}); }

  void unless_failed(const KernelWriter::Work& work) {
    Block statements = out_.block(work);
    const bool has_check = nest::has_any(statements, Kind::Check);
    out_.if_else(has_check_ ? out_.compute(ScalarOp::Not, {out_.read(failed_)}) : out_.boolean(true), [&] {
      if (!has_check) return out_.append(std::move(statements));
      const Id completed = out_.add({.kind = Kind::Guard, .blocks = {std::move(statements)}}, {{ScalarType::Bool}})[0];
      out_.assign(failed_, out_.compute(ScalarOp::Not, {completed}));
    });
  }

  /// The first barrier also keeps a veto from coming before a slow work-item has counted the last vote.
  void vote(const KernelWriter::Work& test) {
    has_voted_ = true;
    barrier();
    unless_failed(test);
    out_.if_else(out_.read(failed_), [&] { out_.add(atomic_store(out_, veto_, out_.i64(0), flag(1))); });
    barrier();
    out_.add({Kind::Stop, {out_.less(flag(0), out_.load(veto_, out_.i64(0)))}});
  }

  KernelWriter& kernel_;
  Writer& out_;
  Ids place_;
  nest::IdSet defined_;
  Id failed_ = Id::None;
  Id ballot_ = Id::None;  ///< The first work-item's way through a branch or loop.
  Id veto_ = Id::None;
  bool has_check_ = false;
  bool has_voted_ = false;
};

}  // namespace

/// The code of one work-item, with its arrays and the group's in their places.
struct Step::Item {
  Ids group;
  Ids place;
  Block body;
  Footprint footprint;
};

Step::Item Step::lower_item(KernelWriter& kernel, Lowereds memory) {
  const Ids size = scalars(grid_part(node_, GridPart::GroupSize));
  const auto fresh_ids = [&] { return mapped(size, [&](Id) { return out.fresh(ScalarType::I64); }); };
  Item item{fresh_ids(), fresh_ids()};
  const std::size_t globals = memory.size();
  for (const ir::Ids& shape : local_shapes(node_)) {
    const ScalarType element = node_.types[memory.size() - globals].element;
    memory.push_back({out.program().add({element, true}), out.i64(0), scalars(shape)});
  }
  // In a parallel loop, arrays are placed as a work-item's.
  const auto trip = [&](Id) { write_in_order(out, work_item(node_, memory, item.group, item.place)); };
  Block loop = out.block([&] { out.for_loop(out.i64(0), out.i64(1), trip, {.parallel = true}); });
  item.footprint = place_arrays(kernel, loop, out.product(size), joined(item.group, item.place)).value();
  for (const Lowered& local : drop(memory, globals)) {
    const Id bytes = out.times(out.product(local.sizes), out.i64(byte_size(out.type(local.id))));
    const Id offset = claim_bytes(out, item.footprint.arrays, bytes);
    item.body.push_back(
        {.kind = Kind::Carve, .operands = {offset}, .results = {local.id}, .space = nest::Space::Arrays});
  }
  append(item.body, loop[0].body());
  return item;
}

bool Step::allocates_in_work_items() {
  if (node_.kind != ir::Kind::Groups) return false;
  KernelWriter kernel(target_);
  const Lowereds arrays = mapped(ir::array_operands(module, node_), [&](ir::Id id) { return value(id); });
  const Block trial = out.block([&] { out.append(lower_item(kernel, arrays).body); });
  return nest::has_any(trial, Kind::Allocate);
}

void Step::plan_groups(const Lowereds& arrays) {
  const ir::Ids groups = grid_part(node_, GridPart::Groups);
  const ir::Ids size = grid_part(node_, GridPart::GroupSize);
  const Ids grid = scalars(grid_part(node_, GridPart::GridSize));
  KernelWriter kernel(target_);
  Item item = lower_item(kernel, arrays);
  const auto body = [&] {
    const Ids place = place_of(kernel.item, size);
    const Ids group = place_of(kernel.group, groups);
    nest::Renaming names;
    Id exists = out.boolean(true);
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
      names[item.group[axis]] = group[axis];
      exists =
          out.both(exists, out.less(out.plus(out.times(group[axis], scalar(size[axis])), place[axis]), grid[axis]));
    }
    if (nest::has_any(item.body, Kind::Barrier)) {
      nest::rename_uses(item.body, names);
      DeviceItems(kernel, place).run(std::move(item.body), item.place);
    } else {
      for (std::size_t axis = 0; axis < size.size(); ++axis) names[item.place[axis]] = place[axis];
      nest::rename_uses(item.body, names);
      kernel.apart([&] { out.if_else(exists, [&] { out.append(std::move(item.body)); }); });
    }
    kernel.expect(KernelWriter::Access::Write);
  };
  kernel.dispatch(description_of(node_), out.product(scalars(groups)), body, item.footprint);
  out.program().kernels.back().group_size = static_cast<int>(out.program().integer(out.product(scalars(size))).value());
}

}  // namespace weft::gpu
