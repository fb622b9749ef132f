#include <algorithm>
#include <unordered_set>

#include "ir/copier.hpp"
#include "passes/measures.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace weft::passes {

using namespace ir;

namespace {

constexpr std::int64_t kMostElements = 16;

/// The constant sizes of an array that becomes scalars. Empty for any other value.
using Shape = std::vector<std::int64_t>;

Shape small_shape_of(const Module& module, Id array) {
  Shape shape;
  std::int64_t elements = 1;
  for (const Id size : module[array].shape) {
    const auto constant = size != Id::None ? module.constant(size) : std::nullopt;
    if (!constant || constant->as_int() < 1 || constant->as_int() > kMostElements / elements) return {};
    elements *= shape.emplace_back(constant->as_int());
  }
  return shape;
}

class Unpacker : public Copier {
 public:
  Unpacker(const Module& module, Builder& builder) : Copier(module, builder) {
    const auto varies = [&](Id index) { return !module.constant(index); };
    for_each_node(module, [&](Id id) {
      const Node& node = module[id];
      if (node.kind == Kind::Update ||
          (node.kind == Kind::Index && std::ranges::any_of(drop(node.operands, 1), varies)))
        needed_in_memory_.insert(node.operands[0]);
    });
  }

  /// For each of the form's results.
  std::vector<Shape> shapes_of(const Node& form) {
    return mapped(form.results,
                  [&](Id result) { return is_spelled_out(result) ? small_shape_of(source, result) : Shape(); });
  }

  bool has_work(const Node& form) {
    return std::ranges::any_of(form.results, [&](Id result) { return is_spelled_out(result); });
  }

 private:
  /// Whether the array is a literal, or a small result that a branch or loop gets from literals.
  bool is_spelled_out(Id array) {
    const Node& node = source[array];
    if (node.kind != Kind::Result || small_shape_of(source, array).empty()) return node.kind == Kind::Literal;
    if (const auto known = spelled_out_.find(array); known != spelled_out_.end()) return known->second;
    const Node& form = source[node.operands[0]];
    const auto given = [&](RegionId region) { return source[region].results[node.position]; };
    const auto spells = [&](RegionId region) { return is_spelled_out(given(region)); };
    const auto costs_nothing = [&](RegionId side) { return spells(side) || source[given(side)].kind == Kind::Param; };
    if (form.kind == Kind::For || form.kind == Kind::While) return spelled_out_[array] = spells(form.regions.back());
    return spelled_out_[array] = form.kind == Kind::If && !needed_in_memory_.contains(array) &&
                                 std::ranges::any_of(form.regions, spells) &&
                                 std::ranges::all_of(form.regions, costs_nothing);
  }

  void rewrite(Id id) override {
    const Node& form = source[id];
    if (!has_work(form)) return copy(id);
    const std::vector<Shape> shapes = shapes_of(form);
    const bool is_branch = form.kind == Kind::If;
    // Those of the operands, and of a loop's parameters.
    const auto leading =
        is_branch ? std::vector<Shape>(1) : joined(std::vector<Shape>(form.kind == Kind::For ? 1 : 0), shapes);
    const Ids operands = lookup_all(form.operands);
    const Ids scalars = spread(operands, leading);
    const auto types = mapped(is_branch ? Ids() : scalars, [&](Id value) { return builder.type(value); });
    const auto regions = mapped(form.regions, [&](RegionId region) {
      return builder.region(is_branch ? Builder::Flow::Branch : Builder::Flow::Loop, types, [&](const Ids& params) {
        const Ids arguments = is_branch ? params : gathered(params, leading);
        for (std::size_t k = 0; k < arguments.size(); ++k) {
          if (leading[k].empty()) keep_sizes(source[region].params[k], operands[k], arguments[k]);
        }
        const Ids results = expand(region, arguments);
        return form.kind == Kind::While && region == form.regions[0] ? results : spread(results, shapes);
      });
    });
    bind(form.results, gathered(builder.add_form(form, scalars, regions), shapes));
  }

  Ids spread(const Ids& values, const std::vector<Shape>& shapes) {
    Ids scalars;
    for (std::size_t k = 0; k < values.size(); ++k) append_elements(values[k], shapes[k], {}, scalars);
    return scalars;
  }

  void append_elements(Id array, const Shape& shape, const Ids& row, Ids& scalars) {
    if (row.size() == shape.size()) return scalars.push_back(builder.index(array, row));
    for (std::int64_t k = 0; k < shape[row.size()]; ++k)
      append_elements(array, shape, joined(row, {builder.i64(k)}), scalars);
  }

  Ids gathered(const Ids& scalars, const std::vector<Shape>& shapes) {
    auto next = scalars.begin();
    Ids values;
    for (const Shape& shape : shapes) values.push_back(literal_from(next, shape));
    return values;
  }

  Id literal_from(Ids::const_iterator& next, const Shape& shape) {
    if (shape.empty()) return *next++;
    Ids rows(shape[0]);
    for (Id& row : rows) row = literal_from(next, drop(shape, 1));
    return builder.literal(rows);
  }

  void keep_sizes(Id old_param, Id first, Id param) {
    for (int axis = 0; axis < source[old_param].type.rank; ++axis) {
      if (source[old_param].shape[axis] != Id::None) builder.state_shape(param, axis, builder.size(first, axis));
    }
  }

  std::unordered_set<Id> needed_in_memory_;
  std::unordered_map<Id, bool> spelled_out_;
};

}  // namespace

std::optional<Module> unpack(const Module& module) {
  Builder builder;
  Unpacker unpacker(module, builder);
  if (!any_node(module, [&](const Node& node) { return unpacker.has_work(node); })) return std::nullopt;
  return unpacker.copy_module();
}

}  // namespace weft::passes
