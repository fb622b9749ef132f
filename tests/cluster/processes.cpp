#include "processes.hpp"

#include <cstring>
#include <future>

namespace weft::tests {

namespace {

using runtime::Datum;

Datum rows_of(Datum array, cluster::Rows rows) {
  array.sizes[0] = rows.begin;
  array.offset += array.count();
  array.sizes[0] = rows.count();
  return array;
}

/// Throws if the processes disagree, or if their blocks are not even.
Datum put_together(const Data& parts, bool are_blocks) {
  if (parts[0].rank == 0 || !are_blocks) {
    for (const Datum& part : parts) {
      if (!difference({parts[0]}, {part}).empty() && to_string(part) != to_string(parts[0]))
        throw std::logic_error("the processes have different results");
    }
    return parts[0];
  }
  std::vector<std::int64_t> shape(parts[0].shape().begin(), parts[0].shape().end());
  shape[0] = 0;
  for (const Datum& part : parts) shape[0] += part.sizes[0];
  Datum whole = allocate_array(parts[0].element(), shape);
  for (int rank = 0; rank < std::ssize(parts); ++rank) {
    const Datum place = rows_of(whole, cluster::block_of(shape[0], rank, static_cast<int>(parts.size())));
    if (!std::ranges::equal(place.shape(), parts[rank].shape())) throw std::logic_error("a block has the wrong shape");
    std::memcpy(place.data(), parts[rank].data(), bytes_of(place));
  }
  return whole;
}

}  // namespace

OnProcesses::OnProcesses(const ir::Module& module, int processes, const compile::Options& options,
                         cluster::Distribution distribution)
    : distribution_(std::move(distribution)), results_(module.entry().results.size()) {
  distribution_.arrives_as_block.resize(module.entry().params.size(), true);
  for (int rank = 0; rank < processes; ++rank) {
    communicators_.emplace_back(std::make_unique<cluster::ThreadTransport>(mail_, rank, processes));
    programs_.emplace_back(module, options, communicators_.back(), distribution_);
  }
}

Data OnProcesses::operator()(const Data& arguments) const {
  const int processes = static_cast<int>(programs_.size());
  const auto run = [&](int rank) {
    Data own = arguments;
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (own[k].rank > 0 && distribution_.arrives_as_block[k])
        own[k] = rows_of(own[k], block_of(own[k].sizes[0], rank, processes));
    }
    Data results(results_);
    programs_[rank].run(own, results);
    for (const Datum& result : results) runtime::fetch(result);
    return results;
  };
  std::vector<std::future<Data>> running;
  for (int rank = 0; rank < processes; ++rank) running.push_back(std::async(std::launch::async, run, rank));
  std::vector<Data> parts(results_);
  for (std::future<Data>& process : running) {
    const Data results = process.get();
    for (std::size_t k = 0; k < results_; ++k) parts[k].push_back(results[k]);
  }
  Data wholes;
  for (const Data& of_one : parts) wholes.push_back(put_together(of_one, distribution_.leaves_as_blocks));
  return wholes;
}

std::map<std::string, std::int64_t> OnProcesses::bytes() const {
  std::map<std::string, std::int64_t> totals;
  for (const cluster::DistributedProgram& program : programs_) {
    const std::vector<cluster::Communication> all = program.communications();
    // The first is for taking in the arguments.
    for (const cluster::Communication& one : std::span(all).subspan(1)) {
      if (one.bytes > 0) totals[one.kind] += one.bytes;
    }
  }
  return totals;
}

}  // namespace weft::tests
