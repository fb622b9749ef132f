#pragma once

#include "cluster/local_copier.hpp"
#include "cluster/process.hpp"
#include "cluster/workload.hpp"

namespace weft::cluster {

class LocalForm;

/// What all functions of the new module share.
struct Shared {
  LocalFunctions local_functions;
  std::shared_ptr<Network> network;
  Threshold threshold;
  std::map<ir::FunctionId, ir::FunctionId> functions;  ///< The copies that take Parts.
  std::vector<ir::FunctionId> undefined;
};

/// Rewrites one function so that each process works on its Parts.
///
/// Scalars are the same on all processes, so all take the same way through the branches and loops outside kernels.
/// Whether an array is split is such a scalar, and is worked out from sizes as the program runs.
class Splitter {
 public:
  /// `depth` counts the calls around this one.
  Splitter(Shared& shared, ir::RegionId body, ir::Id rank, ir::Id token, ir::Id depth);

  /// Rewrites a region's nodes, with `arguments` for its parameters. Returns its results.
  Parts expand(ir::RegionId region, const Parts& arguments);
  /// Builds the bodies of the functions that have been called.
  static void define_functions(Shared& shared);

  /// What stands for a value of the source.
  Part part(ir::Id id) const;
  ir::Id scalar(ir::Id id) const { return part(id).local; }
  /// All of a value on this process. `why` ends the sentence "the whole array is needed".
  ir::Id whole(ir::Id id, const std::string& why);
  /// This process's rows of an array, laid out as `axis`, which is split if the array is.
  ir::Id own_rows(const Part& array, Axis axis);
  /// Whether this process prints the traces of work that is laid out as `axis`.
  ir::Id speaks(Axis axis);

  Shared& shared;
  const ir::Module& source;
  ir::Builder& builder;
  Process process;

 private:
  using Scope = Process::Scope;

  // splitter.cpp: control flow.
  Parts rewrite(ir::Id id);
  Parts on_whole_arrays(ir::Id id, const std::string& why);
  Parts either_way(ir::Id id, ir::Id is_worth_splitting, const std::function<Parts()>& split, const std::string& why);
  Parts branch(const ir::Node& node);
  Parts loop(const ir::Node& node);
  Parts call(ir::Id id);
  Parts parts(const ir::Ids& ids) const;
  Part replicated(ir::Id value);
  /// The Parts for a node's values, from what carried them out of a region. Sizes that the source knows stay known.
  Parts results_of(const ir::Node& node, const ir::Ids& carried);

  // split_arrays.cpp: single operations on arrays.
  bool is_formula(ir::Id array, int depth = 0) const;
  ir::Id recompute(ir::Id id);
  ir::Id moved(const Purpose& purpose, const Part& array, ir::Id offset, Axis axis, const ir::Ids& row_sizes);
  Part element(const ir::Node& node);
  Part view(const ir::Node& node);
  Part update(const ir::Node& node);
  Part sort(const ir::Node& node);

  // split_forms.cpp: parallel forms.
  Parts form(const ir::Node& node);
  Parts map_and_reduce(LocalForm& form);
  ir::Ids combine_totals(LocalForm& form, const Purpose& purpose, const ir::Ids& own, ir::Id processes);
  Parts scan(LocalForm& form);
  Parts compact(LocalForm& form);
  Parts expand_pieces(LocalForm& form);
  Parts rebalanced(const Purpose& purpose, Axis form, ir::Id total, const ir::Ids& vectors, ir::Id starts);
  ir::Id starts_of(Purpose purpose, Axis form, const ir::Ids& numbers, const Process::Callback& find);
  Parts histogram(LocalForm& form);
  Parts scatter(LocalForm& form);

  std::unordered_map<ir::Id, Part> parts_;
  ir::Id depth_;
};

/// Parts as the values that carry them into and out of regions: an array is followed by its Axis.
ir::Ids carriers_of(const ir::Builder& builder, const Parts& parts);
std::vector<ir::Type> carrier_types(const std::vector<ir::Type>& types);
Parts carried_by(const ir::Builder& builder, const ir::Ids& carriers);

}  // namespace weft::cluster
