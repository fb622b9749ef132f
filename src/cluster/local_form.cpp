// Which way each read of a form gets its elements.

#include "cluster/local_form.hpp"

#include <set>

#include "ir/walk.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

namespace {

/// A small form may fetch an array of up to so many times the threshold, as the first replicated grid of a cycle does.
constexpr std::int64_t kMostFetchedThresholds = 16;

/// A product of sizes, in a form that is the same however it was multiplied out.
struct Product {
  std::uint64_t constant = 1;
  std::multiset<Id> factors;

  void multiply(const Builder& builder, Id id) {
    const Node& node = builder[builder.canonical(id)];
    if (node.kind == Kind::Constant) {
      constant *= node.constant.bits;
    } else if (node.kind == Kind::Scalar && node.op == ScalarOp::Mul && factors.size() < kMostFactors) {
      for (const Id operand : node.operands) multiply(builder, operand);
    } else {
      factors.insert(builder.canonical(id));
    }
  }

  bool operator==(const Product&) const = default;

  static constexpr std::size_t kMostFactors = 16;
};

}  // namespace

LocalForm::LocalForm(Splitter& splitter, const Node& node)
    : node(node),
      splitter_(splitter),
      source_(splitter.source),
      builder_(splitter.builder),
      process_(splitter.process),
      reads_(splitter.source, node) {
  axis = {splitter.scalar(node.operands[0]),
          splitter.shared.threshold.is_reached_in(node, [&](Id size) { return splitter.scalar(size); })};
  assign_supplies();
  for (const Supply& supply : supplies_) axis.is_split = either(builder_, axis.is_split, must_follow_blocks(supply));
  count = process_.count(axis);
  const SitePtr site = builder_.site();
  for (Supply& supply : supplies_) {
    const SitePtr& read = source_[supply.reads.front().node].site;
    builder_.set_site(read ? read : site);
    fetch(supply);
  }
  builder_.set_site(site);
}

/// Whether a read splits even a small form. Were one with a long stride replicated, every process would fetch all the
/// rows between those that it reads.
Id LocalForm::must_follow_blocks(const Supply& supply) {
  const Part array = splitter_.part(supply.array);
  if (supply.way == Way::Aligned) return array.axis.is_split;
  const auto has_stride = [&](const Read& read) {
    const Id row = row_read_by(read);
    return row != Id::None && reads_.dependence_of(row).is_scaled;
  };
  if (supply.way != Way::Halo || std::ranges::none_of(supply.reads, has_stride)) return builder_.boolean(false);
  const Id elements = multiply(builder_, array.axis.rows, row_elements(builder_, array.local));
  const Id fraction = builder_.scalar(ScalarOp::Div, {elements, builder_.i64(kMostFetchedThresholds)});
  return both(builder_, array.axis.is_split, splitter_.shared.threshold.is_reached_by(fraction));
}

/// The first index of an Index, or the row that a View is the whole of. Otherwise None.
Id LocalForm::row_read_by(const Read& read) {
  const Node& user = source_[read.node];
  if (user.kind == Kind::Index) return user.operands[1];
  if (user.kind != Kind::View) return Id::None;
  Product row;
  for (const Id size : row_shape(builder_, splitter_.part(read.array).local)) row.multiply(builder_, size);
  Product length;
  for (const Id size : drop(user.operands, 2)) {
    if (!reads_.is_outside(size)) return Id::None;
    length.multiply(builder_, splitter_.scalar(size));
  }
  Product stride;
  Ids inside;
  for (Ids pending{user.operands[1]}; !pending.empty() && pending.size() < Product::kMostFactors;) {
    const Id factor = pending.back();
    pending.pop_back();
    if (reads_.is_outside(factor)) {
      stride.multiply(builder_, splitter_.scalar(factor));
    } else if (source_[factor].kind == Kind::Scalar && source_[factor].op == ScalarOp::Mul) {
      append(pending, source_[factor].operands);
    } else {
      inside.push_back(factor);
    }
    if (pending.empty() && inside.size() == 1 && length == row && stride == row) return inside[0];
  }
  return Id::None;
}

bool LocalForm::has_same_rows(Id array) {
  return builder_.canonical(splitter_.part(array).axis.rows) == builder_.canonical(axis.rows);
}

/// Whether the vector holds positions that a sort or a filter has found. They name each row at most once.
bool LocalForm::is_order(Id array) const {
  const Node& producer = source_[producer_of(source_, array)];
  if (producer.kind == Kind::Sort) return producer.gives_order;
  if (producer.kind != Kind::Compact && producer.kind != Kind::Generate) return false;
  const Node& element = source_[source_[producer.regions[0]].results[source_[array].position]];
  if (producer.kind == Kind::Compact) return element.kind == Kind::Param;
  return element.kind == Kind::Index && is_order(element.operands[0]);
}

bool LocalForm::is_picked(Id row) {
  const Node& read = source_[row];
  if (reads_.is_outside(row) || read.kind != Kind::Index || read.operands.size() != 2) return false;
  if (!reads_.is_outside(read.operands[0])) return false;
  return reads_.is_counter(read.operands[1]) ? has_same_rows(read.operands[0]) && is_order(read.operands[0])
                                             : is_order(read.operands[0]) && is_picked(read.operands[1]);
}

bool LocalForm::reads_columns(const Read& read) const {
  const Node& user = source_[read.node];
  if (user.kind != Kind::Index || user.operands.size() < 3) return false;
  const Dependence column = reads_.dependence_of(user.operands[2]);
  return column.on_counter && !column.on_data;
}

LocalForm::Supply LocalForm::supply_for(const Read& read) {
  const Node& user = source_[read.node];
  const bool has_indices = user.kind == Kind::Index || user.kind == Kind::View;
  if (!has_indices || process_.is_never_split(splitter_.part(read.array).axis)) return {Way::Whole, read.array};
  const Id row = row_read_by(read);
  if (row != Id::None && reads_.is_counter(row) && has_same_rows(read.array)) return {Way::Aligned, read.array};
  if (row != Id::None && is_picked(row)) return {Way::Picked, read.array, row};

  const Dependence start = reads_.dependence_of(user.operands[1]);
  const auto follows_data = [&](Id size) { return reads_.dependence_of(size).on_data; };
  if (start.on_data || (user.kind == Kind::View && std::ranges::any_of(drop(user.operands, 2), follows_data)))
    return {Way::Whole, read.array};
  if (start.on_counter) return {Way::Halo, read.array};
  if (user.kind == Kind::View || (start.on_long_loop && !reads_columns(read))) return {Way::Whole, read.array};
  return {Way::Box, read.array, start.on_long_loop || start.on_short_loop ? Id::None : user.operands[1]};
}

void LocalForm::assign_supplies() {
  std::vector<Supply> wishes = mapped(reads_.all(), [&](const Read& read) { return supply_for(read); });
  std::set<Id> gathered;
  for (const Supply& wish : wishes) {
    if (wish.way == Way::Whole) gathered.insert(wish.array);
  }
  for (std::size_t k = 0; k < wishes.size(); ++k) {
    Supply& wish = wishes[k];
    if (wish.way != Way::Aligned && gathered.contains(wish.array)) wish = {Way::Whole, wish.array};
    auto same = std::ranges::find_if(supplies_, [&](const Supply& other) {
      return other.way == wish.way && other.array == wish.array && other.key == wish.key;
    });
    if (same == supplies_.end()) same = supplies_.insert(same, wish);
    same->reads.push_back(reads_.all()[k]);
  }
}

}  // namespace weft::cluster
