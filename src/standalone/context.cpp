#include "standalone/context.hpp"

#include "runtime/disk_cache.hpp"
#include "runtime/targets.hpp"
#include "standalone/linked.hpp"
#include "support/lists.hpp"

namespace weft::standalone {
namespace {

class LinkedPlan : public runtime::KernelProvider {
 public:
  LinkedPlan(const image::Image& image, const image::FinishedPlan& finished, const runtime::Resources& resources,
             std::vector<runtime::Device*> candidates)
      : image_(image),
        code_(finished.code),
        executor_(finished.plan, *this, runtime::Threads(resources.threads), false,
                  runtime::targets_of(finished.plan, resources, std::move(candidates))) {}

  const runtime::Executor& executor() const { return executor_; }

  runtime::KernelCode provide(int kernel) override { return weft__kernels[code_[kernel]]; }

  std::string source(int kernel, const runtime::KernelVariant& variant) override {
    const std::vector<image::DeviceText>& texts = image_.device_kernels.at(code_[kernel]);
    const auto found = std::ranges::find(texts, variant, &image::DeviceText::variant);
    if (found == texts.end()) internal_fault("the library lacks a variant of a device kernel");
    return image_.texts.text(found->text);
  }

  const runtime::DiskCache* cache() const override {
    static const auto* const of_user = new runtime::DiskCache(runtime::DiskCache::of_user());
    return of_user;
  }

 private:
  const image::Image& image_;
  const std::vector<int>& code_;
  runtime::Executor executor_;
};

runtime::Datum datum_of(const image::Constant& constant) {
  runtime::Datum datum{constant.scalar, static_cast<int>(constant.sizes.size())};
  std::ranges::copy(constant.sizes, datum.sizes.begin());
  // Unlike borrowed memory, this may stay on a device between calls.
  if (datum.rank > 0) datum.storage = runtime::adopt(nullptr, constant.bytes.data(), constant.bytes.size());
  return datum;
}

}  // namespace

class Context::Program {
 public:
  Program(const Library& library, const image::Entry& entry, const runtime::Resources& resources)
      : constants_(mapped(entry.constants, datum_of)),
        choice_(entry.traits, resources,
                [&](bool with_devices, std::vector<runtime::Device*> candidates) -> const runtime::Executor& {
                  const image::Plans& plans = entry.by_variant.at(static_cast<std::size_t>(library.variant));
                  const image::FinishedPlan& plan = with_devices ? plans.for_devices : plans.for_host;
                  return plans_.emplace_back(library.image, plan, resources, std::move(candidates)).executor();
                }) {}

  void run(std::span<runtime::Datum> arguments, std::span<runtime::Datum> results) {
    std::ranges::copy(constants_, arguments.last(constants_.size()).begin());
    choice_.run(arguments, results);
  }

 private:
  const std::vector<runtime::Datum> constants_;
  std::deque<LinkedPlan> plans_;
  runtime::PlanChoice choice_;
};

Context::Context(const std::string& device, int threads)
    : resources_(runtime::find_resources(*library_.machine, device.empty() ? library_.image.device : device,
                                         threads == 0 ? library_.image.threads : threads)),
      programs_(library_.image.entries.size()) {
  if (resources_.interprets) fail_at(nullptr, "there is no device 'interp' in an exported library");
}

Context::~Context() = default;

void Context::run(int entry, std::span<runtime::Datum> arguments, std::span<runtime::Datum> results) {
  program(entry).run(arguments, results);
}

Context::Program& Context::program(int entry) {
  Slot& slot = programs_[entry];
  if (Program* const ready = slot.ready.load(std::memory_order_acquire)) return *ready;
  const std::lock_guard lock(making_);
  if (!slot.owner) slot.owner = std::make_unique<Program>(library_, library_.image.entries[entry], resources_);
  slot.ready.store(slot.owner.get(), std::memory_order_release);
  return *slot.owner;
}

}  // namespace weft::standalone
