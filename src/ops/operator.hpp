#pragma once

#include "ops/staging.hpp"

namespace weft::ops {

/// The user's associative operator and its neutral element, for the elements or rows of one array.
///
/// The IR combines scalars only. An operator on rows that works element by element is taken apart into its scalar
/// core, which lets each column be combined alone; any other is applied to whole rows.
class Operator {
 public:
  Operator(Builder& builder, std::string_view operation, const Binary& function, const Seed& neutral,
           const Value& array);

  std::string_view operation() const { return operation_; }
  bool is_elementwise() const { return is_elementwise_; }
  /// Whether two rows of the array are known to give a row of the same shape.
  bool keeps_shape() const { return keeps_shape_; }
  /// The sizes of the rows. Requires the neutral element to fit them.
  Ids checked_row_sizes() const;

  /// The neutral element, as a whole row.
  Value neutral() const;
  Value operator()(const Value& left, const Value& right) const;

  // For elementwise operators.
  Ids neutral_at(const Ids& column) const { return leaves(repeated_at(builder_, neutral_, column)); }
  Builder::Combine on_scalars() const;

 private:
  void inspect_rows();

  Builder& builder_;
  std::string_view operation_;
  const Binary& function_;
  const Value& array_;
  ValueType row_;
  Value neutral_;  ///< May have a lower rank than a row.
  ir::RegionId on_rows_ = ir::RegionId::None;
  Ids row_sizes_;
  bool is_elementwise_ = true;
  bool keeps_shape_ = true;
};

}  // namespace weft::ops
