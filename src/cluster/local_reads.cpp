// The regions of a form, with each read turned to where its elements lie.

#include "cluster/local_form.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

class LocalForm::Reader : public LocalCopier {
 public:
  /// `index` is the process's own counter, or None in an operator.
  Reader(LocalForm& form, Id index, Id speaks)
      : LocalCopier(
            form.splitter_.shared.local_functions, [&form](Id id) { return form.outside(id); }, speaks),
        form_(form),
        index_(index) {
    for (const Supply& supply : form.supplies_) {
      if (supply.way == Way::Whole) continue;
      for (const Read& read : supply.reads) supplies_.emplace(read.node, std::pair(&supply, &read));
      if (supply.way == Way::Halo && index != Id::None) sides_.emplace(&supply, side_of(supply));
    }
  }

 private:
  /// Where one index of the form finds the rows of a halo: in the block, or in a window of the edges.
  struct Side {
    Id is_interior;
    Id array;
    Id start;  ///< Of the block or the window, among all rows.
    Id base;   ///< Of that, in `array`.
  };

  void rewrite(Id id) override {
    const auto found = supplies_.find(id);
    if (found == supplies_.end()) return LocalCopier::rewrite(id);
    const auto [supply, read] = found->second;
    const Node& node = source[id];
    const Part array = form_.splitter_.part(supply->array);
    if (supply->way == Way::Halo) return bind(id, from_halo(node, *supply, *read));
    if (supply->way == Way::Picked) return bind(id, at_row(node, supply->fetched, index_));
    if (supply->way == Way::Aligned) {
      const Id shift = subtract(builder, form_.process_.first(form_.axis), form_.process_.first(array.axis));
      return bind(id, at_row(node, array.local, add(builder, index_, shift)));
    }
    Ids indices = lookup_all(drop(node.operands, 1));
    indices[0] = subtract(builder, indices[0], supply->places[kFirstRow]);
    if (indices.size() > 1) indices[1] = subtract(builder, indices[1], supply->places[kFirstColumn]);
    bind(id, builder.index(supply->fetched, indices));
  }

  /// What an Index, or a View of a whole row, reads in another row of another array.
  Id at_row(const Node& node, Id array, Id row) {
    const Ids rest = lookup_all(drop(node.operands, 2));
    if (node.kind == Kind::Index) return builder.index(array, joined({row}, rest));
    return builder.view(array, multiply(builder, row, row_elements(builder, array)), rest);
  }

  /// By the sign bit, since the scheduler would take a comparison for one more end of the interior.
  Id is_negative(Id index) {
    return is_less(builder, builder.scalar(ScalarOp::Shr, {index, builder.i64(63)}), builder.i64(0));
  }

  Side side_of(const Supply& supply) {
    const Part array = form_.splitter_.part(supply.array);
    const Ids& places = supply.places;
    const Id zero = builder.i64(0);
    const Id inward = subtract(builder, index_, places[kInteriorBegin]);
    const Id is_interior = builder.scalar(ScalarOp::InBounds, {inward, places[kInteriorCount]});
    const Id is_head = is_negative(inward);
    return {is_interior,
            builder.if_else(
                is_interior, [&] { return Ids{array.local}; }, [&] { return Ids{supply.fetched}; })[0],
            select(builder, is_interior, form_.process_.first(array.axis),
                   select(builder, is_head, places[kHeadStart], places[kTailStart])),
            select(builder, either(builder, is_interior, is_head), zero, places[kHeadCount])};
  }

  /// Around an inner loop, the choice between block and edges is made once, and the loop is the ordinary one. Otherwise
  /// each load has a branch on the counter, which the scheduler turns into an interior without it.
  Id from_halo(const Node& node, const Supply& supply, const Read& read) {
    const Side& side = sides_.at(&supply);
    const Part array = form_.splitter_.part(supply.array);
    const auto place_of = [&](Id row) {
      const Id turn = select(builder, is_negative(subtract(builder, row, side.start)), array.axis.rows, builder.i64(0));
      return add(builder, row, add(builder, turn, subtract(builder, side.base, side.start)));
    };
    if (const Id source_row = form_.row_read_by(read); source_row != Id::None) {
      const Id row = lookup(source_row);
      if (node.kind == Kind::View || (read.is_in_long_loop && node.operands.size() > 2))
        return at_row(node, side.array, place_of(row));
      return choose(
          builder, side.is_interior,
          [&] { return at_row(node, array.local, subtract(builder, row, form_.process_.first(array.axis))); },
          [&] { return at_row(node, supply.fetched, place_of(row)); });
    }
    const Id offset = lookup(node.operands[1]);
    const Id length = row_elements(builder, array.local);
    const Id row = builder.scalar(ScalarOp::Div, {offset, length});
    return builder.view(side.array,
                        add(builder, offset, multiply(builder, subtract(builder, place_of(row), row), length)),
                        lookup_all(drop(node.operands, 2)));
  }

  LocalForm& form_;
  Id index_;
  std::unordered_map<Id, std::pair<const Supply*, const Read*>> supplies_;
  std::unordered_map<const Supply*, Side> sides_;
};

Id LocalForm::outside(Id id) const {
  for (const Supply& supply : supplies_) {
    if (supply.way == Way::Whole && supply.array == id) return supply.fetched;
  }
  if (source_[id].type.is_array()) internal_fault("a form reads an array that nothing supplies");
  return splitter_.scalar(id);
}

Ids LocalForm::at(RegionId region, Id index, const Ids& more) {
  return Reader(*this, index, splitter_.speaks(axis))
      .expand(region, joined({add(builder_, process_.first(axis), index)}, more));
}

Ids LocalForm::silently_at(Id index) {
  return Reader(*this, index, builder_.boolean(false))
      .expand(node.regions[0], {add(builder_, process_.first(axis), index)});
}

RegionId LocalForm::body() {
  return builder_.region(Builder::Flow::Loop, {Type{}},
                         [&](const Ids& index) { return at(node.regions[0], index[0]); });
}

Ids LocalForm::combine(const Ids& left, const Ids& right) {
  return Reader(*this, Id::None, splitter_.speaks(axis)).expand(node.regions[1], joined(left, right));
}

RegionId LocalForm::combiner() {
  return Reader(*this, Id::None, splitter_.speaks(axis)).copy_region(node, node.regions[1]);
}

}  // namespace weft::cluster
