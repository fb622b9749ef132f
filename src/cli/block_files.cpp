#include "cli/block_files.hpp"

#include <filesystem>

#include "cluster/blocks.hpp"
#include "io/allocate.hpp"
#include "io/npy.hpp"
#include "io/npy_header.hpp"
#include "runtime/transfers.hpp"

namespace weft::cli {
namespace {

using cluster::Communicator;
using runtime::Datum;

bool is_stream(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_other(path, error);
}

io::Source open_everywhere(Communicator& cluster, const std::string& path, const FileOptions& options) {
  const bool is_input = path == io::kStandardInput;
  if (!cluster.all_gather<char>(is_input || is_stream(path)).front()) {
    // Mapping touches only the pages that are used.
    FileOptions mapping = options;
    mapping.map = true;
    return io::open_source(path, mapping, 1);
  }
  const auto bytes = std::make_shared<std::string>(
      cluster.broadcast(cluster.rank() == 0 ? std::string(io::open_source(path, options).bytes) : ""));
  return {.name = is_input ? "<stdin>" : path, .bytes = *bytes, .owner = bytes, .options = options};
}

std::int64_t row_bytes(Datum array) {
  array.sizes[0] = 1;
  return static_cast<std::int64_t>(io::bytes_in(array));
}

/// The first process makes the file, and the others join it.
std::unique_ptr<io::OutputFile> open_together(Communicator& cluster, const std::string& path) {
  const bool is_first = cluster.rank() == 0;
  std::unique_ptr<io::OutputFile> file = is_first ? std::make_unique<io::OutputFile>(path) : nullptr;
  for (;;) {
    io::OutputFile::Address address = is_first ? file->address() : io::OutputFile::Address{};
    address = {cluster.broadcast(address.path), cluster.broadcast(address.identity)};
    if (!is_first) file = io::OutputFile::join(path, address);
    if (std::ranges::count(cluster.all_gather<char>(file != nullptr), 0) == 0) return file;
    if (is_first) file->name_temporary();
  }
}

}  // namespace

FilePart read_part(Communicator& cluster, const io::FileName& name, const ops::ValueType& type, FileOptions options,
                   std::int64_t split_from) {
  if (cluster.rank() != 0) {
    options.progress = false;
    options.on_note = [](std::string_view /*note*/) {};
  }
  io::Source source = open_everywhere(cluster, name.path, options);
  // Data that refers to no owner is a copy.
  const std::shared_ptr<const void> mapping = source.owner;
  if (!options.map || source.bytes.size() < io::kLeastMappedBytes) source.owner = nullptr;

  const io::Format format = io::format_of(name, source);
  if (format == io::Format::Npy && name.selection.empty()) {
    io::Source quiet = source;  // The header is read again below, and gives its notes then.
    quiet.options.on_note = [](std::string_view /*note*/) {};
    const io::NpyHeader header = io::read_npy_header(quiet);
    const std::int64_t elements = std::ssize(header.data) / std::max<std::int64_t>(header.item_bytes, 1);
    if (!header.shape.empty() && elements >= split_from) {
      const cluster::Rows rows = cluster::block_of(header.shape[0], cluster.rank(), cluster.size());
      return {io::read_npy(source, type, io::NpyRows{rows.begin, rows.count()}), header.shape[0]};
    }
  }
  return {io::read_as(format, source, type, name.selection), std::nullopt};
}

bool write_blocks(Communicator& cluster, const std::string& path, const ops::ValueType& type,
                  const io::Leaves& blocks) {
  if (type.rank == 0 || cluster.all_gather<char>(is_stream(path)).front()) return false;
  for (const Datum& block : blocks) runtime::fetch(block);
  const std::vector<std::int64_t> starts = cluster.starts_of_blocks(blocks.front().sizes[0]);
  Datum whole = blocks.front();
  whole.sizes[0] = starts.back();
  const std::string header = io::format_npy_header(type, whole.shape());
  std::int64_t bytes_in_a_row = 0;
  for (const Datum& block : blocks) bytes_in_a_row += row_bytes(block);

  const bool is_first = cluster.rank() == 0;
  const std::unique_ptr<io::OutputFile> file = open_together(cluster, path);
  if (is_first) file->write(header);
  file->take_range(std::ssize(header) + starts[cluster.rank()] * bytes_in_a_row,
                   blocks.front().sizes[0] * bytes_in_a_row);
  io::write_npy_elements(*file, blocks);
  if (!is_first) file->commit();
  cluster.barrier();
  if (is_first) file->commit();
  cluster.barrier();  // Until then, a process that drops its file would remove the temporary one.
  return true;
}

void join_on_first(Communicator& cluster, io::Leaves& leaves) {
  for (Datum& leaf : leaves) {
    if (leaf.rank == 0) continue;
    runtime::fetch(leaf);
    const std::vector<std::int64_t> starts = cluster.starts_of_blocks(leaf.sizes[0]);
    std::vector<std::span<const std::byte>> sends(cluster.size());
    std::vector<std::span<std::byte>> receives(cluster.size());
    sends[0] = {leaf.data(), io::bytes_in(leaf)};
    Datum whole = leaf;
    whole.sizes[0] = starts.back();
    if (cluster.rank() == 0) {
      whole = io::allocate_array("the result", leaf.element(), whole.shape());
      const std::int64_t bytes = row_bytes(leaf);
      for (int peer = 0; peer < cluster.size(); ++peer)
        receives[peer] = {whole.data() + starts[peer] * bytes, whole.data() + starts[peer + 1] * bytes};
    }
    cluster.exchange(sends, receives);
    leaf = std::move(whole);
  }
  if (cluster.rank() != 0) leaves.clear();
}

}  // namespace weft::cli
