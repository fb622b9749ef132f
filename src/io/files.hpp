#pragma once

#include "io/fields.hpp"

// Data files of every format. Each failure is an Error that names the file.

namespace weft::io {

enum class Format : std::uint8_t { Npy, Npz, Csv, Tsv, MatrixMarket, Png, Jpeg };

/// A path, and what follows it in FILE.npz:ARRAY or FILE.csv:COLUMN,COLUMN.
struct FileName {
  explicit FileName(const std::string& word);

  std::string path;
  std::string selection;
};

/// The extension gives the format, or else the first bytes do. "-" is standard input.
Leaves read_file(const FileName& name, const ops::ValueType& type, const FileOptions& options);
Format format_of(const FileName& name, const Source& source);
Leaves read_as(Format format, const Source& source, const ops::ValueType& type, std::string_view selection = "");

constexpr std::string_view kWrittenExtensions = ".npy, .npz, .csv, .tsv or .png";

/// Empty unless the path has one of kWrittenExtensions.
std::optional<Format> written_format(const std::string& path);

/// Empty if the format can hold values of this type.
std::string why_unwritable(Format format, const ops::ValueType& type);

/// Fetches what lies on a device. The file appears whole or not at all.
void write_file(const std::string& path, Format format, const ops::ValueType& type, const Leaves& leaves);

}  // namespace weft::io
