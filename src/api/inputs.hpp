#pragma once

#include <vector>
#include <weft/detail/core.hpp>

#include "ops/value.hpp"
#include "runtime/datum.hpp"

namespace weft::api {

/// How the slots of C++ arguments reach the parameters of a program.
///
/// A host array of structs is not copied. Its memory is passed once for each type that its fields have, as a flat
/// vector of that type, and each field is a strided read of one of those. A process's block is passed as a matrix
/// instead, so that it keeps its rows.
class Inputs {
 public:
  /// Adds the parameters for one more argument, and returns its value.
  ops::Value declare(ir::Builder& builder, const detail::Type& type, bool is_block = false);

  std::size_t parameter_count() const { return parameter_count_; }
  /// Fills in one datum for each parameter.
  void bind(detail::Slot* slots, runtime::Datum* data) const;

 private:
  struct Binding {
    ScalarType element = ScalarType::Bool;
    int rank = 0;
    std::size_t stride = 0;              ///< In bytes; 0 unless the slot is an array of structs.
    std::vector<ScalarType> flat_types;  ///< For an array of structs. Its sizes come before these, as scalars.
    bool is_block = false;               ///< Then the outer size is not among them.
  };

  ops::Value declare_structs(ir::Builder& builder, const detail::Type& type, bool is_block);

  std::vector<Binding> bindings_;
  std::size_t parameter_count_ = 0;
};

}  // namespace weft::api
