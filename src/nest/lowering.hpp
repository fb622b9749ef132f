#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "ir/module.hpp"
#include "nest/walk.hpp"
#include "nest/writer.hpp"

namespace weft::nest {

/// What an IR value becomes: a scalar, or an array's storage with its place there.
struct Lowered {
  Id id = Id::None;
  Id offset = Id::None;
  Ids sizes;
  Id streaming = Id::None;  ///< For the stores into it.

  bool is_array() const { return offset != Id::None; }
  bool operator==(const Lowered&) const = default;
};
using Lowereds = std::vector<Lowered>;

/// Turns IR into sequential loops, and decides where each array lives and when it is freed.
///
/// Every array is owned by one region, which releases it after its last use, or moves it into a node that needs a
/// reference of its own. So an update at the last use finds no other reference, and happens in place. A row is written
/// straight into the array that it is a row of.
///
/// The planner derives from this, to launch kernels where this class writes loops.
class Lowering {
 public:
  Lowering(const ir::Module& module, Writer& out) : module(module), out(out) {}
  virtual ~Lowering() = default;

 protected:
  struct Range {
    Id begin;
    Id end;
    int chunk_axis = -1;
  };
  using Produce = std::function<Lowereds()>;
  using Combine = std::function<Ids(const Ids& left, const Ids& right)>;

  /// Lowers the node, and as many of those after it as it likes. Returns how many in all.
  virtual std::size_t lower_next(const ir::Ids& nodes, std::size_t first);
  /// Whether statements now go to a kernel, rather than to a plan.
  virtual bool writes_kernel() const = 0;
  /// Whether a loop should copy each trip's arrays back into the same storage where it can, rather than swap storage.
  virtual bool copies_state_back() const { return false; }
  void lower(ir::Id id);
  /// For lower_next: the node after the current one becomes current.
  void advance() { ++frames_.back().position; }

  // Values and ownership (lowering.cpp).
  const Lowered& value(ir::Id id);
  Id scalar(ir::Id id) { return value(id).id; }
  Ids scalars(const ir::Ids& ids);
  /// Binds a value that someone else owns.
  void lend(ir::Id id, Lowered lowered) { values_[id] = std::move(lowered); }
  /// Binds a node's value. An array is then owned by the current region.
  void define(ir::Id id, Lowered lowered);
  void define(const ir::Ids& ids, const Lowereds& values);
  /// The value, with a reference that the caller must pass on or release.
  Lowered take(ir::Id id);
  /// The same, in storage that nothing else refers to.
  Lowered take_writable(ir::Id id);
  /// Lowers a region that owns none of its arguments. `use` gets the results while they are alive.
  void expand(ir::RegionId region, const Lowereds& arguments, const std::function<void(const Lowereds&)>& use);
  Ids expand_scalars(ir::RegionId region, const Ids& arguments);
  /// Lowers a region that owns the arrays among its arguments and `handed`. Its results come with their references.
  Lowereds expand_owning(ir::RegionId region, const Lowereds& arguments, const ir::Ids& handed = {});
  /// An If whose branches give values. An array that only one takes over, the other releases.
  Lowereds choose(Id condition, const Produce& then, const Produce& otherwise);
  /// The next time that this Generate is lowered, it makes only some of its rows.
  void limit_rows(ir::Id generate, Range rows) { partial_rows_[generate] = rows; }
  /// The storage of the arrays that the current region has given up while `work` ran.
  Ids storage_taken_by(const std::function<void()>& work);

  // Arrays (lower_arrays.cpp).
  Lowered allocate(ScalarType element, const Ids& sizes, const SitePtr& site);
  /// Storage for a node's value: its place in an enclosing array, or one of `spares` that is no longer needed, or new.
  Lowered output(ir::Id id, const Ids& sizes, const ir::Ids& spares = {});
  /// Whether an array of these sizes may be made straight in a place of those.
  bool fills_place(const Ids& sizes, const Ids& room) const;
  /// The element or row at some leading indices. An element is an array without sizes.
  Lowered row(const Lowered& array, const Ids& indices);
  Id load(const Lowered& array, const Ids& indices) { return out.load(array.id, row(array, indices).offset); }
  /// The element at a flat position. A scalar stands for itself.
  Id element_of(const Lowered& value, Id position) {
    return value.is_array() ? out.load(value.id, out.plus(value.offset, position)) : value.id;
  }
  /// In a plan: gives up the storage beyond the end of each vector.
  Lowereds shrunk(Lowereds values);
  /// Writes a scalar or copies an array, unless it is there already.
  void write(const Lowered& place, const Lowered& value);
  /// A parallel loop over the flat positions of a shape.
  void for_each_element(const Ids& sizes, const std::function<void(Id)>& body);
  virtual Lowered sorted(const ir::Node& sort);

  // Parallel forms, over a part of their indices (lower_forms.cpp).
  /// The sizes to allocate for each array among the results.
  std::vector<std::pair<ir::Id, Ids>> output_shapes(const ir::Node& form);
  Lowereds mapped_outputs(const ir::Node& form);
  Lowereds take_destinations(const ir::Node& form);
  /// Runs a Generate or Reduce, and returns its totals.
  Ids map_and_reduce(const ir::Node& form, Range range, const Lowereds& outputs);
  /// Combines the elements of a range with the operator of a Reduce or Scan.
  Ids reduce(const ir::Node& form, Range range, const std::function<Ids(Id index)>& element);
  void scan(const ir::Node& form, Range range, const Ids& start, const std::function<Ids(Id index)>& element,
            const Lowereds& outputs);
  /// Returns the count of each group. The outputs need kAppendSlack to spare.
  virtual Ids compact(const ir::Node& form, Range range, const Lowereds& outputs);
  /// Puts each value at the position in the variable `count` of its output, and counts it, if `keep` holds.
  void append_if(Id keep, Id count, const Lowereds& outputs, const Ids& values);
  /// The results of a Compact, in their order.
  static Lowereds with_counts(const ir::Node& form, const Lowereds& outputs, const Ids& counts);
  virtual void accumulate(const ir::Node& form, Range range, const Lowereds& destinations);
  void accumulate_one(const ir::Node& form, Id index, const Lowereds& destinations);
  void expand_rows(const ir::Node& form, Range range, const Lowereds& outputs);
  Ids combine(const ir::Node& form, const Ids& left, const Ids& right);
  Ids neutrals(const ir::Node& form);
  /// Completes a reduction or a Fold with its combine block.
  Statement with_combiner(Statement statement, const Ids& accumulators, const Ids& neutrals, const Combine& combine);
  static Statement parallel_loop(const ir::Node& form, Range range) {
    return {.parallel = true, .chunk_axis = range.chunk_axis, .site = form.site};
  }

  // Work-group kernels (lower_groups.cpp).
  /// The group with this number, or the work-item with this number in its group, along each axis.
  Ids place_of(Id number, const ir::Ids& sizes);
  /// What one work-item does, with its Barriers. `memory` is the kernel's arrays, then its local ones.
  Block work_item(const ir::Node& kernel, const Lowereds& memory, const Ids& group, const Ids& place_in_group);
  /// Runs groups one after another, as loops over their work-items.
  void run_groups(const ir::Node& kernel, Range groups, const Lowereds& arrays);

  // Control flow (lower_control.cpp).
  Lowereds lower_loop(const ir::Node& loop);
  /// A function that takes arrays is also told its `load`: how many new elements the calls in progress have been given.
  Lowereds call_kernel_function(ir::FunctionId function, const Lowereds& arguments, const SitePtr& site,
                                Id load = Id::None);
  /// Lowers the kernel functions that calls have asked for.
  void finish_kernel_functions();
  Lowereds take_all(const ir::Ids& ids);
  Lowereds fresh_values(const std::vector<ir::Type>& types);
  std::vector<ir::Type> types_of(const ir::Ids& ids) const;
  static Ids flatten(const Lowereds& values);

  const ir::Module& module;
  Writer& out;

 private:
  /// A region that is being lowered.
  struct Frame {
    std::set<ir::Id> owned;
    std::unordered_map<ir::Id, std::size_t> last_use;
    std::set<ir::Id> overwritten;
    std::size_t position = 0;
    const ir::Region* region = nullptr;
  };

  struct Place {
    Lowered room;
    bool any_shape = false;  ///< The array is on its way through a View, so only its number of elements counts.
  };

  void enter(ir::RegionId region, const Lowereds& arguments, const ir::Ids& owned);
  void leave();
  void release_unused();
  void learn_size(const ir::Node& fact);
  bool dies_here(ir::Id id) const;
  bool can_move(ir::Id id) const;
  void copy_elements(const Lowered& to, const Lowered& from);
  Lowered copy_of(const Lowered& array, const SitePtr& site);
  void offer_place(ir::Id id, const Lowered& place, bool any_shape = false);
  std::optional<Lowered> offered_place(ir::Id id, const Ids& sizes);
  bool lies_in_its_place(ir::Id id, const Lowered& array) const;
  Lowered reuse_or_allocate(const Lowered& spare, const Ids& sizes, const SitePtr& site);
  void accumulate_entry(const ir::Node& form, const Lowereds& entry, const Lowereds& destinations);
  void lower_literal(ir::Id id);
  void lower_view(ir::Id id);
  void lower_update(ir::Id id);

  void lower_form(ir::Id id);
  void lower_effect(const ir::Node& effect);
  Lowereds lower_call(const ir::Node& call);
  void lower_if(const ir::Node& node);
  std::vector<bool> copied_back(const ir::Node& loop, const std::vector<bool>& in_place) const;
  Statement with_operator_of(const ir::Node& form, Statement statement, const Ids& accumulators);
  std::function<Ids(const Ids& elements)> folder(const ir::Node& form, const Ids& accumulators);

  bool is_read_later(ir::Id id) const;

  std::unordered_map<ir::Id, Lowered> values_;
  std::deque<Frame> frames_;
  IdSet exclusive_;  ///< Storage that is known to have one reference.
  std::unordered_map<ir::Id, Place> places_;
  std::unordered_map<ir::Id, Range> partial_rows_;
  std::map<ir::FunctionId, int> kernel_functions_;
  std::vector<ir::FunctionId> unfinished_;
  Id load_ = Id::None;  ///< Of the kernel function that is being lowered, if it has one.
  Lowereds group_memory_;
};

}  // namespace weft::nest
