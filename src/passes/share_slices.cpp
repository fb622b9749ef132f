#include <algorithm>
#include <unordered_set>

#include "ir/copier.hpp"
#include "passes/load_keeper.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

/// source[leading..., start + i, :, :, ...] for each i
struct Slice {
  Id source;
  Ids leading;
  Id start;  ///< None for 0.
};

std::optional<Slice> slice_of(const Module& module, Id array) {
  std::vector<RegionId> bodies;
  Id element = array;
  while (module[element].type.is_array()) {
    const Node& form = module[producer_of(module, element)];
    const auto is_plain = [&](Id id) {
      return module[id].kind == Kind::Scalar || module[id].kind == Kind::Index || module[id].kind == Kind::Generate;
    };
    if (form.kind != Kind::Generate || form.ragged || (!bodies.empty() && form.home != bodies.back()))
      return std::nullopt;
    const Region& body = module[form.regions[0]];
    if (!std::all_of(body.nodes.begin(), body.nodes.end(), is_plain)) return std::nullopt;
    bodies.push_back(form.regions[0]);
    element = body.results[module[element].position];
  }
  const Ids& read = module[element].operands;
  if (module[element].kind != Kind::Index || read.size() <= bodies.size()) return std::nullopt;
  const auto is_outside = [&](Id id) { return !contains(bodies, module[id].home); };
  const std::size_t sliced = read.size() - bodies.size();
  if (!std::all_of(read.begin(), read.begin() + static_cast<std::ptrdiff_t>(sliced), is_outside)) return std::nullopt;
  for (std::size_t axis = 1; axis < bodies.size(); ++axis) {
    const int source_axis = static_cast<int>(sliced + axis) - 1;
    const Id extent = module[module[bodies[axis]].owner].operands[0];
    const bool is_whole = extent == module[read[0]].shape[source_axis] ||
                          (module[extent].kind == Kind::Size && module[extent].operands[0] == read[0] &&
                           module[extent].position == source_axis);
    if (read[sliced + axis] != module[bodies[axis]].params[0] || !is_whole) return std::nullopt;
  }
  Slice slice{read[0], drop(take(read, sliced), 1), Id::None};
  const Id counter = module[bodies[0]].params[0];
  const Node& index = module[read[sliced]];
  if (read[sliced] == counter) return slice;
  if (index.kind != Kind::Scalar || index.op != ScalarOp::Add || !contains(index.operands, counter))
    return std::nullopt;
  slice.start = index.operands[index.operands[0] == counter ? 1 : 0];
  return is_outside(slice.start) ? std::optional(slice) : std::nullopt;
}

/// A view keeps a reference to its source, which would force a later update of that to copy it.
std::unordered_map<Id, Slice> shareable_slices(const Module& module) {
  std::unordered_set<Id> written;
  Ids arrays;
  for_each_node(module, [&](Id id) {
    const Node& node = module[id];
    if (node.kind == Kind::Generate) append(arrays, node.results);
    if (holds_within(module, node, writes_in_place)) written.insert(node.operands.begin(), node.operands.end());
  });
  std::unordered_map<Id, Slice> slices;
  for (const Id array : arrays) {
    const Id outer = module[module[array].home].owner;
    // A row of a larger array is copied either way, and as a loop it can be tiled with that array.
    const bool is_row = outer != Id::None && module[outer].kind == Kind::Generate &&
                        contains(module[module[array].home].results, array);
    const auto slice = is_row ? std::nullopt : slice_of(module, array);
    if (slice && !written.contains(slice->source)) slices.emplace(array, *slice);
  }
  return slices;
}

class SliceSharer : public Copier {
 public:
  SliceSharer(const Module& module, Builder& builder, const std::unordered_map<Id, Slice>& slices)
      : Copier(module, builder), slices_(slices) {}

 private:
  void rewrite(Id id) override {
    copy(id);
    for (const Id result : source[id].results) {
      const auto found = slices_.find(result);
      if (found == slices_.end()) continue;
      const Slice& slice = found->second;
      const Id array = lookup(slice.source);
      Ids first = lookup_all(slice.leading);
      first.push_back(slice.start == Id::None ? builder.i64(0) : lookup(slice.start));
      first.resize(builder.type(array).rank, builder.i64(0));
      // If rows are plainly empty, the offset uses none of these.
      builder.retain_checks(checks_in(builder.module(), first));
      Id offset = builder.i64(0);
      for (int axis = 0; axis < builder.type(array).rank; ++axis) {
        offset = builder.scalar(ScalarOp::Add,
                                {builder.scalar(ScalarOp::Mul, {offset, builder.size(array, axis)}), first[axis]});
      }
      bind(result, builder.view(array, offset, builder.shape(lookup(result))));
    }
  }

  const std::unordered_map<Id, Slice>& slices_;
};

}  // namespace

std::optional<Module> share_slices(const Module& module) {
  const auto slices = shareable_slices(module);
  if (slices.empty()) return std::nullopt;
  return rebuild<SliceSharer>(module, slices);
}

}  // namespace weft::passes
