#pragma once

#include <functional>

#include "gpu/options.hpp"
#include "ir/module.hpp"
#include "nest/lowering.hpp"

namespace weft::gpu {
class Step;
}

namespace weft::compile {

/// Prepares a kernel for a device.
using Scheduler = std::function<nest::Granularity(nest::Kernel& kernel)>;

/// Splits a module into what the plan does and the kernels that it launches. Adds both to `program`.
/// With `devices`, each parallel form also gets kernels for a device, and the plan asks which to run.
void plan(const ir::Module& module, nest::Program& program, const Scheduler& schedule,
          std::optional<gpu::Options> devices = {});

/// How `plan` goes about it: lowering as usual, except that outside kernels a parallel form or a loop is a launch.
///
/// Where the best way depends on sizes, the plan holds each way and chooses as it runs. Such a choice never looks at
/// the number of threads, unless the result is the same either way.
class Planner : public nest::Lowering {
 public:
  Planner(const ir::Module& module, nest::Writer& out, const Scheduler& schedule, std::optional<gpu::Options> devices)
      : Lowering(module, out), schedule_(schedule), devices_(devices) {}

  void run();

 private:
  using Id = nest::Id;
  using Ids = nest::Ids;
  using Lowered = nest::Lowered;
  using Lowereds = nest::Lowereds;

  /// The work of one chunk, in additions. Much less would not repay handing it to another thread.
  static constexpr double kGrain = 1 << 17;
  static constexpr int kMostChunks = 1024;

  struct Outlined {
    int kernel = 0;
    Ids arguments;
    nest::Granularity granularity;
  };
  /// Why no device runs the kernels that are being planned: a fixed reason, or that the Place of a step said so.
  struct HostWork {
    std::string why;
    int step = -1;
  };
  using ChunkBody = std::function<void(Range range, Id chunk)>;

  std::size_t lower_next(const ir::Ids& nodes, std::size_t first) override;
  bool writes_kernel() const override { return in_kernel_; }

  // Kernels, loops and calls (planner.cpp).
  Lowereds plan_on_cpu(const ir::Node& node);
  Outlined outline(const SitePtr& site, std::string description, const std::function<Ids(Range, Id)>& body,
                   const Ids& consumed = {});
  Outlined outline_chunks(const ir::Node& form, std::string description, const ChunkBody& body);
  Ids launch(const Outlined& kernel, Id count, Id chunk_size, const Ids& results_like = {});
  /// Runs `work` as a kernel on one thread. `consumed` is storage that it takes over without the region's knowing.
  Lowereds sequential_kernel(const SitePtr& site, std::string description, const Produce& work, Ids consumed = {});
  void plan_loop(const ir::Node& loop);
  std::size_t plan_calls(const ir::Ids& nodes, std::size_t first);
  /// Whether the function can lead to a parallel form, or with `counts_forks` to independent calls.
  bool has_parallelism(ir::FunctionId function, bool counts_forks = true) const;
  int host_function(ir::FunctionId function);
  nest::Function plan_function(ir::FunctionId function);

  // Parallel forms (plan_forms.cpp).
  Lowereds plan_map(const ir::Node& form);
  Ids launch_rows(const ir::Node& form, const Lowereds& outputs);
  void launch_tiles(const ir::Node& form, ir::Id inner, const Lowereds& outputs);
  ir::Id tileable_rows(const ir::Node& form);
  /// As mapped_outputs, but large new arrays are written past the cache.
  Lowereds streamed_outputs(const ir::Node& form);
  Lowereds plan_scan(const ir::Node& form);
  Lowereds plan_compact(const ir::Node& form);
  Lowereds plan_expand(const ir::Node& form);
  Lowereds plan_groups(const ir::Node& kernel);
  void in_turn(Id chunk, const std::function<void()>& work);
  /// A multiple of `unit` that makes at most `most_chunks` of `count`, each with a grain of work if there is that much.
  Id chunk_size(Id count, Id work_each, int unit, int most_chunks);
  Id cache_sized_chunk(const ir::Node& form);
  Lowereds one_cell_each(const Ids& values, const SitePtr& site);

  // Scatter and histogram (plan_accumulate.cpp).
  Lowereds plan_accumulate(const ir::Node& form);
  void accumulate_privately(const ir::Node& form, const Lowereds& bins, Id copies);
  void accumulate_by_destination(const ir::Node& form, const Lowereds& destinations, Id tasks);

  // Foreign steps (plan_foreign.cpp). The loops and functions around them stay in the plan.
  std::size_t plan_foreign_steps(const ir::Ids& nodes, std::size_t first);
  void limit_depth(const ir::Function& function);

  // Devices (plan_devices.cpp).
  bool may_use_devices() const { return devices_ && !host_work_; }
  /// Plans the node for a device and, with `on_cpu`, for when there is none that can run it.
  Lowereds plan_anywhere(const ir::Node& node, gpu::Step& step, const Produce& on_cpu);
  Lowereds plan_form_anywhere(const ir::Node& form);
  Lowereds plan_sequential_loop(const ir::Node& loop, const Produce& on_cpu);
  Lowereds plan_loop_anywhere(const ir::Node& loop, Id is_small, const Produce& on_cpu);
  /// Plans work for the CPU alone.
  Lowereds on_host(std::string why, int step, const Produce& work);

  // Estimates, as F64 values of the plan (work.cpp). `guess` stands for the sizes that only the kernel will know.
  Id work_of(ir::RegionId region, Id guess);
  Id work_per_index(const ir::Node& form);
  Id total_elements(const Lowereds& values);
  Id total_elements(const ir::Node& reader);

  const Scheduler& schedule_;
  std::optional<gpu::Options> devices_;
  std::optional<HostWork> host_work_;
  bool in_kernel_ = false;
  int planned_rows_ = 0;  ///< How many enclosing forms the plan runs a row at a time.
  Id depth_ = Id::None;   ///< How many calls of the plan are under way.
  std::map<ir::FunctionId, int> host_functions_;
  std::set<ir::FunctionId> held_functions_;  ///< They do not recurse, so are never one kernel.
  std::vector<ir::FunctionId> unplanned_;
};

}  // namespace weft::compile
