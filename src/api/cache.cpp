// Traces a function once for each signature, and runs it. A warm call takes no lock and allocates nothing here.

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "api/data.hpp"
#include "api/position.hpp"
#include "api/traced.hpp"
#include "support/fork.hpp"

namespace weft::detail {
namespace {

using runtime::Datum;

/// The arguments and results of one call, on the stack unless there are many.
class CallData {
 public:
  explicit CallData(std::size_t count) : count_(count) {
    if (count <= kOnStack) {
      std::uninitialized_default_construct_n(on_stack_, count);
    } else {
      on_heap_.resize(count);
    }
  }
  CallData(const CallData&) = delete;
  CallData& operator=(const CallData&) = delete;
  ~CallData() {
    if (on_heap_.empty()) std::destroy_n(on_stack_, count_);
  }

  std::span<Datum> all() { return {on_heap_.empty() ? on_stack_ : on_heap_.data(), count_}; }

 private:
  static constexpr std::size_t kOnStack = 24;

  std::size_t count_;
  std::vector<Datum> on_heap_;
  union {
    Datum on_stack_[kOnStack];
  };
};

}  // namespace

class Specialisation {
 public:
  Specialisation(const Type& parameters, const Callback& function, const Options& options, SitePtr site)
      : parameters_(parameters),
        program_(traced_.trace(parameters, function, std::move(site)), api::compile_options(options)) {}

  bool has_signature(const Type& parameters) const { return &parameters_ == &parameters; }
  const compile::Program& program() const { return program_; }

  void run(Slot* arguments, Slot* results) const {
    CallData data(traced_.input_count() + traced_.result_count());
    const std::span<Datum> inputs = data.all().first(traced_.input_count());
    const std::span<Datum> outputs = data.all().last(traced_.result_count());
    traced_.bind(arguments, inputs);
    program_.run(inputs, outputs);
    for (Datum& output : outputs) api::give(output, *results++);
  }

 private:
  const Type& parameters_;
  api::Traced traced_;
  compile::Program program_;  ///< Last, since tracing fills in the others.
};

class Cache::State {
 public:
  State(Options options, SitePtr site) : options_(std::move(options)), site_(std::move(site)) {}

  const Specialisation& find(const Type& parameters, const Callback& function) {
    const Specialisation* known = look_up(parameters);
    return known != nullptr ? *known : add(parameters, function);
  }

  Statistics statistics() const {
    Statistics total;
    for (const Link* link = newest_.load(std::memory_order_acquire); link != nullptr; link = link->older) {
      api::add_to(total, link->specialisation->program());
    }
    return total;
  }

 private:
  struct Link {
    std::unique_ptr<const Specialisation> specialisation;
    const Link* older = nullptr;
  };

  const Specialisation* look_up(const Type& parameters) const {
    for (const Link* link = newest_.load(std::memory_order_acquire); link != nullptr; link = link->older) {
      if (link->specialisation->has_signature(parameters)) return link->specialisation.get();
    }
    return nullptr;
  }

  [[gnu::noinline]] const Specialisation& add(const Type& parameters, const Callback& function) {
    const std::lock_guard tracing(tracing_mutex());
    if (const Specialisation* known = look_up(parameters)) return *known;
    auto specialisation = std::make_unique<const Specialisation>(parameters, function, options_, site_);
    const std::lock_guard lock(changing_);
    links_.push_back({std::move(specialisation), newest_.load(std::memory_order_relaxed)});
    newest_.store(&links_.back(), std::memory_order_release);
    return *links_.back().specialisation;
  }

  /// A fork cannot wait for the user's code, so its child takes a mutex of its own. It is recursive since a trace may
  /// call its own function on host data of another signature.
  std::recursive_mutex& tracing_mutex() {
    const std::lock_guard lock(changing_);
    return tracing_by_process_[forks_since_loading()];
  }

  const Options options_;
  const SitePtr site_;
  ForkSafe<> changing_;
  std::map<int, std::recursive_mutex> tracing_by_process_;
  std::deque<Link> links_;
  std::atomic<const Link*> newest_ = nullptr;
};

Cache::Cache(const Options& options, Position position)
    : state_(std::make_shared<State>(options, api::site_of(position))) {}

Cache::State& Cache::state() const {
  check_not_moved();
  return *state_;
}

const Specialisation& Cache::find(const Type& parameters, const Callback& function) const {
  return state().find(parameters, function);
}

Statistics Cache::statistics() const { return state().statistics(); }

void run(const Specialisation& specialisation, Slot* arguments, Slot* results) {
  specialisation.run(arguments, results);
}

std::string listing(const Specialisation& specialisation, Listing stage) {
  using Stage = compile::Listing;
  // As in Listing.
  constexpr std::array kStages = {Stage::Ir,  Stage::Plan, Stage::Loops, Stage::Llvm,
                                  Stage::Asm, Stage::Cuda, Stage::OpenCl};
  return specialisation.program().listing(kStages.at(static_cast<std::size_t>(stage)));
}

}  // namespace weft::detail
