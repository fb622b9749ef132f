#pragma once

#include <unordered_map>
#include <unordered_set>

#include "cluster/reach.hpp"
#include "ir/module.hpp"

namespace weft::cluster {

/// One use that a parallel form makes of an array from outside it.
struct Read {
  struct Guard {
    ir::Id condition;
    bool holds;
  };

  ir::Id node = ir::Id::None;  ///< An Index, a View, or something that takes the array as a whole.
  ir::Id array = ir::Id::None;
  std::vector<Guard> guards;  ///< Of the branches around it.
  bool is_in_long_loop = false;
};

/// What an index follows from, besides values from outside the form.
struct Dependence {
  bool on_counter = false;
  bool on_long_loop = false;  ///< The counter of an inner loop that may have many trips.
  bool on_short_loop = false;
  bool on_data = false;  ///< Or on anything else that has no known range.
  bool is_scaled = false;
};

/// A parallel form of the source, seen as a reader of arrays.
class FormReads {
 public:
  FormReads(const ir::Module& module, const ir::Node& form);

  const std::vector<Read>& all() const { return reads_; }
  bool is_outside(ir::Id id) const { return module[id].kind == ir::Kind::Constant || inputs_.contains(id); }
  bool is_counter(ir::Id id) const;
  Dependence dependence_of(ir::Id index) const;

  const ir::Module& module;
  const ir::Node& form;

 private:
  void survey(ir::RegionId region, const Read& around);

  std::unordered_set<ir::Id> inputs_;
  std::vector<Read> reads_;
};

/// Writes the formulas for several reads, which share one list of given numbers.
class ReachWriter {
 public:
  explicit ReachWriter(const FormReads& form) : form_(form) {}

  /// The values of one of the read's indices.
  Reach of_index(const Read& read, ir::Id index);
  /// The rows that a View covers. The given number at `row_elements` says how long they are.
  Reach of_view(const Read& read, int row_elements);
  /// Makes room for a number that is not in the source, and gives its position.
  int reserve();
  /// Values of the source, with None for what was reserved.
  const ir::Ids& given() const { return given_; }

 private:
  void start(const Read& read);
  int term_of(ir::Id id);
  int add(Term term);

  const FormReads& form_;
  ir::Ids given_;
  Reach reach_;
  std::unordered_map<ir::Id, int> terms_;
};

}  // namespace weft::cluster
