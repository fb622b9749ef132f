#pragma once

#include "gpu/kernel_writer.hpp"
#include "nest/lowering.hpp"

namespace weft::gpu {

using nest::Lowered;
using nest::Lowereds;

/// Lowers the code of device kernels. It is sequential as on the CPU, but compacts with a Fold, fills bins with Atomics
/// and sorts in parallel loops, so that a group can share any of it.
class Lowering : public nest::Lowering {
 public:
  using nest::Lowering::Lowering;

 protected:
  bool writes_kernel() const override { return true; }
  bool copies_state_back() const override { return true; }
  Ids compact(const ir::Node& form, Range range, const Lowereds& outputs) override;
  void accumulate(const ir::Node& form, Range range, const Lowereds& destinations) override;
  Lowered sorted(const ir::Node& sort) override;

  /// Applies (position, values...) of a unique scatter, or of a histogram whose operator is separable.
  void apply_entry(const ir::Node& form, const Lowereds& entry, const Lowereds& bins);
  /// Stores the values that are kept, and returns their counts as `counter`s. `entry` stands for the form's body.
  Ids compact_as(const ir::Node& form, Range range, const Lowereds& outputs, ScalarType counter,
                 const std::function<Ids(Id index)>& entry);
  /// Whether to keep, for each group, from the results of a Compact's body.
  template <class T>
  static std::vector<T> keeps_among(const ir::Node& form, const std::vector<T>& values) {
    std::vector<T> keeps;
    std::size_t next = 0;
    for (const int vectors : form.groups) keeps.push_back(values[std::exchange(next, next + 1 + vectors)]);
    return keeps;
  }
  /// A reduction that may take its elements in any order.
  Ids combine_all(Range range, const Ids& neutrals, const Combine& combine, const std::function<Ids(Id)>& element);
  Ids add_all(Range range, ScalarType type, std::size_t count, const std::function<Ids(Id)>& element);

 private:
  Ids add_each(const Ids& left, const Ids& right);
  void merge_runs(const Lowered& keys, Id order, Id from, Id run);
};

}  // namespace weft::gpu
