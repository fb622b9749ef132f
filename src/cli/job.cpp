#include "cli/job.hpp"

#include "cli/arguments.hpp"
#include "cli/share.hpp"
#include "cli/stopwatch.hpp"

namespace weft::cli {

Job::Job(const Request& request)
    : options_(request.options),
      script_(text::Script::load(request.operands[0])),
      entry_(script_.entry(request.entry)),
      staged_(script_.stage(entry_)) {
  if (request.cluster != nullptr) {
    share_ = std::make_unique<Share>(std::move(staged_.module), request);
  } else {
    program_.emplace(staged_.module, options_);
  }
}

Job::~Job() = default;

const compile::Program& Job::program() const { return share_ ? share_->program().local() : *program_; }

bool Job::serves(const Request& request) const {
  const compile::Options& options = request.options;
  return request.operands[0] == script_.source().name && request.entry == entry_.name &&
         options.device == options_.device && options.threads == options_.threads && options.math == options_.math;
}

std::vector<runtime::Datum> Job::read_inputs(const Request& request) const {
  if (share_) return share_->read_inputs(entry_, request);
  return read_arguments(entry_, std::span(request.operands).subspan(1),
                        [&](const auto& name, const auto& type) { return io::read_file(name, type, request.files); });
}

std::vector<runtime::Datum> Job::empty_results() const {
  return std::vector<runtime::Datum>(ops::leaf_types(staged_.result).size());
}

void Job::run(std::span<const runtime::Datum> inputs, std::span<runtime::Datum> results) const {
  if (program_) return program_->run(inputs, results);
  share_->program().run(inputs, results);
}

double Job::timed_run(std::span<const runtime::Datum> inputs, bool fetches_results) const {
  std::vector<runtime::Datum> results = empty_results();
  if (share_) share_->cluster().barrier();
  const Stopwatch watch;
  run(inputs, results);
  program().wait();
  if (fetches_results) {
    for (const runtime::Datum& result : results) runtime::fetch(result);
  }
  if (share_) share_->cluster().barrier();
  return watch.seconds();
}

}  // namespace weft::cli
