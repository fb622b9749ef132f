// Calls of distributed functions.

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <weft/cluster.hpp>

#include "api/data.hpp"
#include "api/position.hpp"
#include "api/traced.hpp"
#include "cluster/agreement.hpp"
#include "cluster/distributed_program.hpp"
#include "cluster/local_share.hpp"
#include "support/digest.hpp"

namespace weft::detail {

class Cluster : public cluster::Communicator {
 public:
  using cluster::Communicator::Communicator;
};

namespace {

/// A function traced for one signature, with one choice of blocks.
class DistributedSpecialisation {
 public:
  DistributedSpecialisation(Cluster& cluster, const DistributedCall& call, const Options& options, SitePtr site)
      : cluster_(cluster) {
    std::vector<bool> is_block(call.is_whole);
    is_block.flip();
    ir::Module module = traced_.trace(call.parameters, call.function, std::move(site), is_block);
    const std::vector<std::size_t>& origins = traced_.origins();
    for (std::size_t i = 0; i < traced_.input_count(); ++i) {
      const bool is_argument = i < origins.size();
      names_.push_back(is_argument ? fmt::format("argument {}", origins[i] + 1) : "a captured constant");
      distribution_.arrives_as_block.push_back(is_argument && is_block[origins[i]] &&
                                               module[module.entry().params[i]].type.is_array());
    }
    distribution_.split_from = cluster::default_split_from();
    distribution_.leaves_as_blocks = !call.gathers_results;
    std::string marks(call.is_whole.begin(), call.is_whole.end());
    marks += call.gathers_results ? 'g' : 'b';
    claims_ = {cluster::claim_program(module, options.math, distribution_.split_from),
               {"the use of weft::whole and gathered", digest_of({marks})}};
    program_.emplace(std::move(module), cluster::with_local_share(api::compile_options(options), cluster.seat()),
                     cluster, distribution_);
  }

  const compile::Program& program() const { return program_->local(); }

  void run(Slot* arguments, Slot* results) const {
    std::vector<runtime::Datum> inputs(traced_.input_count());
    std::vector<runtime::Datum> outputs(traced_.result_count());
    traced_.bind(arguments, inputs);
    std::vector<cluster::Claim> claims = claims_;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!distribution_.arrives_as_block[i]) claim_whole(claims, names_[i], inputs[i]);
    }
    require_same(cluster_, claims);
    program_->run(inputs, outputs);
    for (runtime::Datum& output : outputs) api::give(output, *results++);
  }

 private:
  Cluster& cluster_;
  api::Traced traced_;
  std::vector<std::string> names_;  ///< For each parameter.
  cluster::Distribution distribution_;
  std::vector<cluster::Claim> claims_;
  std::optional<cluster::DistributedProgram> program_;
};

}  // namespace

class DistributedCache {
 public:
  DistributedCache(std::shared_ptr<Cluster> cluster, Options options, SitePtr site)
      : cluster_(std::move(cluster)), options_(std::move(options)), site_(std::move(site)) {}

  /// Tracing is part of the call, since it too may fail on one process alone.
  void run(const DistributedCall& call, Slot* arguments, Slot* results) {
    cluster_->together([&] { find(call).run(arguments, results); });
  }

  Statistics statistics() const {
    const std::lock_guard lock(mutex_);
    Statistics total;
    for (const auto& [key, specialisation] : known_) api::add_to(total, specialisation.program());
    return total;
  }

 private:
  const DistributedSpecialisation& find(const DistributedCall& call) {
    const std::lock_guard lock(mutex_);
    return known_.try_emplace({&call.parameters, call.is_whole, call.gathers_results}, *cluster_, call, options_, site_)
        .first->second;
  }

  const std::shared_ptr<Cluster> cluster_;
  const Options options_;
  const SitePtr site_;
  mutable std::recursive_mutex mutex_;
  std::map<std::tuple<const Type*, std::vector<bool>, bool>, DistributedSpecialisation> known_;
};

std::shared_ptr<Cluster> make_cluster(std::unique_ptr<Transport> transport) {
  return std::make_shared<Cluster>(std::move(transport));
}

const Seat& seat_of(const Cluster& cluster) { return cluster.seat(); }

std::int64_t bytes_sent(const Cluster& cluster) { return cluster.bytes_sent(); }

Rows block_of(const Cluster& cluster, std::int64_t total, Position position) {
  if (total < 0) fail_at(api::site_of(position), fmt::format("the size {} is negative", total));
  const cluster::Rows rows = cluster::block_of(total, cluster.rank(), cluster.size());
  return {rows.begin, rows.end, total};
}

Rows locate(Cluster& cluster, std::int64_t count) {
  const std::vector<std::int64_t> starts = cluster.starts_of_blocks(count);
  return {starts[cluster.rank()], starts[cluster.rank() + 1], starts.back()};
}

void together(Cluster& cluster, const std::function<void()>& work) { cluster.together(work); }

std::shared_ptr<DistributedCache> make_cache(std::shared_ptr<Cluster> cluster, const Options& options,
                                             Position position) {
  return std::make_shared<DistributedCache>(std::move(cluster), options, api::site_of(position));
}

void run(DistributedCache& cache, const DistributedCall& call, Slot* arguments, Slot* results) {
  cache.run(call, arguments, results);
}

Statistics statistics(const DistributedCache& cache) { return cache.statistics(); }

}  // namespace weft::detail
