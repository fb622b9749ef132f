#include "io/files.hpp"

#include <unistd.h>

#include "io/csv.hpp"
#include "io/file_error.hpp"
#include "io/image.hpp"
#include "io/matrix_market.hpp"
#include "io/npy.hpp"
#include "io/npy_header.hpp"
#include "io/npz.hpp"
#include "io/zip.hpp"
#include "runtime/transfers.hpp"

namespace weft::io {
namespace {

std::optional<Format> named_format(const std::string& path) {
  static constexpr std::pair<std::string_view, Format> kExtensions[] = {
      {".npy", Format::Npy},          {".npz", Format::Npz}, {".csv", Format::Csv},  {".tsv", Format::Tsv},
      {".mtx", Format::MatrixMarket}, {".png", Format::Png}, {".jpg", Format::Jpeg}, {".jpeg", Format::Jpeg}};
  const std::string name = lower_case(path);
  for (const auto& [extension, format] : kExtensions) {
    if (name.ends_with(extension)) return format;
  }
  return std::nullopt;
}

Format shown_format(std::string_view bytes) {
  if (bytes.starts_with(kNpyMagic) || bytes.starts_with('\x80')) return Format::Npy;
  if (bytes.starts_with(kZipMagic)) return Format::Npz;
  if (is_image(bytes)) return Format::Png;
  return is_matrix_market(bytes) ? Format::MatrixMarket : Format::Csv;
}

bool exists(const std::string& path) { return path == kStandardInput || access(path.c_str(), F_OK) == 0; }

}  // namespace

FileName::FileName(const std::string& word) : path(word) {
  if (exists(word)) return;
  for (std::size_t colon = word.find(':'); colon != std::string::npos; colon = word.find(':', colon + 1)) {
    const std::string before = word.substr(0, colon);
    if (!named_format(before) && !exists(before)) continue;
    path = before;
    selection = word.substr(colon + 1);
    return;
  }
}

Leaves read_file(const FileName& name, const ops::ValueType& type, const FileOptions& options) {
  const Source source = open_source(name.path, options);
  return read_as(format_of(name, source), source, type, name.selection);
}

Format format_of(const FileName& name, const Source& source) {
  return named_format(name.path).value_or(shown_format(source.bytes));
}

Leaves read_as(Format format, const Source& source, const ops::ValueType& type, std::string_view selection) {
  if (format == Format::Npz) return read_npz(source, type, selection);
  if (format == Format::Csv || format == Format::Tsv) return read_csv(source, type, selection);
  if (!selection.empty()) {
    source.fail(fmt::format("cannot choose {}: only .npz files and tables have parts to choose", quote(selection)));
  }
  if (format == Format::Npy) return read_npy(source, type);
  if (format == Format::MatrixMarket) return read_matrix_market(source, type);
  return {read_image(source, type)};
}

std::optional<Format> written_format(const std::string& path) {
  const std::optional<Format> format = named_format(path);
  return format == Format::MatrixMarket || format == Format::Jpeg ? std::nullopt : format;
}

std::string why_unwritable(Format format, const ops::ValueType& type) {
  const auto unless = [&](bool fits, std::string_view rule) {
    return fits ? "" : fmt::format("{}, but the value is {}; a .npz file would hold it", rule, to_string(type));
  };
  if (fields_of(type).empty()) return "the value has nothing in it to write";
  switch (format) {
    case Format::Npy: return unless(!type.holds_arrays(), "a .npy file holds one array");
    case Format::Csv:
    case Format::Tsv: return unless(is_table(type), "a table holds a matrix, or vectors of one length");
    case Format::Png: return unless(is_picture(type), "an image is u8[h, w] or u8[h, w, channels]");
    default: return "";
  }
}

void write_file(const std::string& path, Format format, const ops::ValueType& type, const Leaves& leaves) {
  if (const std::string cause = why_unwritable(format, type); !cause.empty()) fail_in_file(path, cause);
  for (const runtime::Datum& leaf : leaves) runtime::fetch(leaf);
  OutputFile file(path);
  switch (format) {
    case Format::Npy: write_npy(file, type, leaves); break;
    case Format::Npz: write_npz(file, type, leaves); break;
    case Format::Png: write_png(file, leaves.front()); break;
    default: write_csv(file, type, leaves, format == Format::Tsv ? '\t' : ',');
  }
  file.commit();
}

}  // namespace weft::io
