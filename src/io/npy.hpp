#pragma once

#include <weft/error.hpp>

#include "io/fields.hpp"
#include "io/output_file.hpp"

namespace weft::io {

/// A plain array whose rank is not the one that was asked for.
class WrongRank : public Error {
 public:
  WrongRank(const std::string& message, std::string contrast) : Error(message), contrast(std::move(contrast)) {}

  std::string contrast;  ///< "it holds i64[2, 2], which has rank 2, not 1"
};

/// A run of rows along the outer axis of a file's array.
struct NpyRows {
  std::int64_t first;
  std::int64_t count;
};

/// Fields fill records by name and tuples by position. Plain data is not copied if the source has an owner.
/// Given `rows`, it looks at no others.
Leaves read_npy(const Source& source, const ops::ValueType& type, std::optional<NpyRows> rows = {});

/// `type` must not hold arrays.
void write_npy(OutputFile& file, const ops::ValueType& type, const Leaves& leaves);
/// The same without the header.
void write_npy_elements(OutputFile& file, const Leaves& leaves);

/// The elements as they lie in memory. Those of a scalar lie in the Datum.
std::string_view raw_bytes(const runtime::Datum& datum);

}  // namespace weft::io
