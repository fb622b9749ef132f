#include "cluster/partial_totals.hpp"

#include "cluster/process.hpp"
#include "cluster/reads.hpp"
#include "cluster/workload.hpp"
#include "ir/copier.hpp"
#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

namespace {

/// The Node::text of the Generate that makes them.
constexpr const char* kMark = "partial totals";

/// A nest of forms from the outermost, and last a reduction in the innermost's body.
using Path = Ids;

class PartialTotals : public Copier {
 public:
  PartialTotals(const Module& module, Builder& builder, int processes, std::int64_t split_from)
      : Copier(module, builder), processes_(processes), threshold_(module, builder, split_from) {}

 private:
  struct Partials {
    Path path;
    Ids arrays;
  };

  void rewrite(Id id) override {
    if (const auto found = partials_.find(id); found != partials_.end()) return combine_partials(id, found->second);
    if (is_in_form_ || !source[id].is_parallel()) return copy(id);
    is_in_form_ = true;
    rewrite_outermost(id);
    is_in_form_ = false;
  }

  void rewrite_outermost(Id id) {
    const Node& form = source[id];
    const FormReads reads(source, form);
    std::vector<Path> paths;
    if (!holds_within(source, form, [](const Node& node) { return node.kind == Kind::Trace; }))
      find_paths(reads, {id}, paths);
    if (paths.empty()) return copy(id);
    const auto as_it_is = [&] {
      copy(id);
      return lookup_all(form.results);
    };
    const auto from_partials = [&] {
      for (const Path& path : paths) partials_.emplace(path.back(), Partials{path, make_partials(path)});
      Ids results = as_it_is();
      partials_.clear();
      return results;
    };
    const Id pays = is_worthwhile(reads, paths);
    const auto known = builder.module().constant(pays);
    bind(form.results, !known             ? builder.if_else(pays, from_partials, as_it_is)
                       : known->bits != 0 ? from_partials()
                                          : as_it_is());
  }

  void find_paths(const FormReads& reads, const Path& nest, std::vector<Path>& paths) const {
    const Node& form = source[nest.back()];
    if ((form.kind != Kind::Generate && form.kind != Kind::Reduce) || !reads.is_outside(form.operands[0])) return;
    const Id counter = source[form.regions[0]].params[0];
    const auto reads_row_at_counter = [&](const Read& read) {
      const Node& user = source[read.node];
      const Node& row = source[user.kind == Kind::Index ? user.operands[1] : read.array];
      return &row == &source[counter] || (row.kind == Kind::Check && row.operands[1] == counter);
    };
    const bool is_all_pairs = form.operands[0] == reads.form.operands[0] && has_rows_of_its_own(reads);
    if (nest.size() > 1 && std::ssize(form.results) == form.accumulators && !is_all_pairs &&
        std::ranges::any_of(reads.all(), reads_row_at_counter)) {
      return paths.push_back(nest);
    }
    for (const Id inner : source[form.regions[0]].nodes) find_paths(reads, joined(nest, {inner}), paths);
  }

  /// A map that has rows of its own to read keeps them, unless its results are far fewer than the rows below.
  Id is_worthwhile(const FormReads& reads, const std::vector<Path>& paths) {
    Id holds = threshold_.is_reached_in(reads.form, [&](Id size) { return lookup(size); });
    if (!has_rows_of_its_own(reads)) return holds;
    const auto size_of = [&](Id form) { return builder.cast(ScalarType::F64, lookup(source[form].operands[0])); };
    for (const Path& path : paths) {
      Id totals = builder.constant(Scalar::of_int(ScalarType::F64, processes_));
      for (const Id form : take(path, path.size() - 1)) totals = multiply(builder, totals, size_of(form));
      holds = both(builder, holds, is_less(builder, totals, size_of(path.back())));
    }
    return holds;
  }

  bool has_rows_of_its_own(const FormReads& reads) const {
    return std::ranges::any_of(reads.all(), [&](const Read& read) {
      const Node& user = source[read.node];
      return (user.kind == Kind::Index || user.kind == Kind::View) && reads.dependence_of(user.operands[1]).on_counter;
    });
  }

  Ids make_partials(const Path& path) {
    const Node& reduction = source[path.back()];
    Ids operands{builder.i64(processes_)};
    for (int k = 0; k < reduction.accumulators; ++k) {
      for (const Id form : take(path, path.size() - 1)) operands.push_back(extent_of(form));
    }
    const RegionId body = builder.region(Builder::Flow::Loop, {Type{}},
                                         [&](const Ids& rank) { return totals_of_block(path, 0, rank[0]); });
    return builder.add_form({.kind = Kind::Generate, .text = kMark}, operands, {body});
  }

  Id extent_of(Id form) { return larger(builder, lookup(source[form].operands[0]), builder.i64(0)); }

  Ids totals_of_block(const Path& path, std::size_t level, Id rank) {
    const Node& form = source[path[level]];
    const Id extent = extent_of(path[level]);
    if (level + 1 == path.size()) {
      const Id start = block_start(builder, extent, rank, processes_);
      return reduce(form, block_length(builder, extent, rank, processes_),
                    [&](Id k) { return expand(form.regions[0], {add(builder, start, k)}); });
    }
    return builder.generate(extent, [&](Id index) {
      const Region& body = source[form.regions[0]];
      bind(body.params[0], index);
      for (auto id = body.nodes.begin(); *id != path[level + 1]; ++id) visit(*id);
      return totals_of_block(path, level + 1, rank);
    });
  }

  void combine_partials(Id id, const Partials& partials) {
    const Ids place = mapped(take(partials.path, partials.path.size() - 1),
                             [&](Id form) { return lookup(source[source[form].regions[0]].params[0]); });
    bind(source[id].results, reduce(source[id], builder.i64(processes_), [&](Id rank) {
           return mapped(partials.arrays, [&](Id array) { return builder.index(array, joined({rank}, place)); });
         }));
  }

  /// With the operator of `form`.
  Ids reduce(const Node& form, Id count, const Builder::Body& body) {
    return builder.reduce(
        count, lookup_all(drop(form.operands, 1)), body,
        [&](const Ids& left, const Ids& right) { return expand(form.regions[1], joined(left, right)); },
        form.commutative);
  }

  int processes_;
  Threshold threshold_;
  bool is_in_form_ = false;
  std::unordered_map<Id, Partials> partials_;
};

}  // namespace

Module find_partial_totals(const Module& module, int processes, std::int64_t split_from) {
  return rebuild<PartialTotals>(module, processes, split_from);
}

bool holds_partial_totals(const Module& module, Id array) { return module[producer_of(module, array)].text == kMark; }

}  // namespace weft::cluster
