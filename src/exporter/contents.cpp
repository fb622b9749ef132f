#include "exporter/contents.hpp"

#include <fmt/core.h>

#include <set>

#include "compile/placed_program.hpp"
#include "cpu/cached_code.hpp"
#include "cpu/emit.hpp"
#include "gpu/source.hpp"
#include "ir/foreign.hpp"
#include "ops/staging.hpp"
#include "passes/measures.hpp"
#include "runtime/services.hpp"
#include "support/deep_stack.hpp"
#include "support/foreign_call.hpp"
#include "support/lists.hpp"

namespace weft::exporter {
namespace {

using runtime::KernelVariant;

// Neither layer sees the other.
static_assert(ops::kMaxDetails == runtime::Failure::kMaxDetails);

bool is_sleef(std::string_view symbol) { return symbol.starts_with("Sleef_"); }

/// What the code calls that no linker would find.
std::vector<std::string> imports_of(const cpu::Code& code) {
  std::vector<std::string> imports;
  for (cpu::Value function = LLVMGetFirstFunction(code.module()); function != nullptr;
       function = LLVMGetNextFunction(function)) {
    std::size_t length = 0;
    const std::string name = LLVMGetValueName2(function, &length);
    if (is_sleef(name) || runtime::services::address_of(name) != nullptr) imports.push_back(name);
  }
  return imports;
}

/// Every one that runtime::DeviceProgram may ask for.
std::vector<KernelVariant> variants_of(const nest::Kernel& kernel) {
  using Spill = KernelVariant::Spill;
  std::vector<KernelVariant> variants;
  for (int size = runtime::group_size_within(std::numeric_limits<int>::max());;
       size = runtime::group_size_within(size - 1)) {
    for (const Spill spill : {Spill::Nothing, Spill::Arrays, Spill::ArraysAndExchange}) {
      for (const drivers::Dialect dialect : {drivers::Dialect::Cuda, drivers::Dialect::OpenCl})
        variants.push_back({dialect, kernel.group_size > 0 ? kernel.group_size : size, spill});
    }
    if (size == 1 || kernel.group_size > 0) return variants;
  }
}

/// Finishes kernels on any number of threads, and each distinct one only once.
class Workshop {
 public:
  explicit Workshop(Math math) : math_(math) {}

  // Each gives the key of the kernel in its table.

  std::string finish_for_host(const compile::CompiledProgram& program, const nest::Kernel& kernel) {
    cpu::Code code(program.target());
    const cpu::Value entry = cpu::emit_kernel(code, program.loops(), kernel, math_);
    std::string symbol = cpu::symbol_for(cpu::key_of(code, entry));
    if (Object* const object = claim(objects, symbol)) {
      object->imports = imports_of(code);
      object->bytes = cpu::object_file(code, entry, symbol);
    }
    return symbol;
  }

  std::string finish_for_devices(const compile::CompiledProgram& program, const nest::Kernel& kernel) {
    const std::vector<KernelVariant> variants = variants_of(kernel);
    const auto print = [&](const KernelVariant& variant) { return gpu::source_of(program.loops(), kernel, variant); };
    // The first and the last have nothing folded away in common.
    std::string key = print(variants.front()) + print(variants.back());
    if (Texts* const texts = claim(device_kernels, key)) {
      for (const KernelVariant& variant : variants) texts->emplace_back(variant, print(variant));
    }
    return key;
  }

  struct Object {
    std::string bytes;
    std::vector<std::string> imports;
  };
  using Texts = std::vector<std::pair<KernelVariant, std::string>>;

  std::map<std::string, Object> objects;
  std::map<std::string, Texts> device_kernels;

 private:
  /// Null if another call has taken it on.
  template <class T>
  T* claim(std::map<std::string, T>& table, const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = table.try_emplace(key);
    return is_new ? &entry->second : nullptr;
  }

  const Math math_;
  std::mutex mutex_;
};

/// One plan on its way into the image.
struct Job {
  const ir::Module* module;
  compile::Settings settings;
  image::FinishedPlan* finished;
  std::vector<std::string> host_keys;  ///< By kernel, and empty for those of other kinds.
  std::vector<std::string> device_keys;

  void run(Workshop& workshop, const runtime::Threads& threads) {
    const compile::CompiledProgram program(*module, settings);
    const runtime::Plan& plan = finished->plan = program.executor().plan();
    std::set<int> used;
    for (const runtime::PlanFunction& function : plan.functions) {
      for (const runtime::Instruction& step : function.instructions) {
        if (step.opcode == runtime::Opcode::Launch || step.opcode == runtime::Opcode::Dispatch)
          used.insert(step.target);
      }
    }
    host_keys.resize(plan.kernels.size());
    device_keys.resize(plan.kernels.size());
    threads.run_tasks(program.kernel_count(), [&](int number) {
      if (!used.contains(number)) return;
      const nest::Kernel& kernel = program.loops().kernels[number];
      on_deep_stack([&] {
        if (kernel.on_device) {
          device_keys[number] = workshop.finish_for_devices(program, kernel);
        } else {
          host_keys[number] = workshop.finish_for_host(program, kernel);
        }
      });
    });
  }
};

/// Numbers the kernels in the order of the plans, so that the library does not depend on which thread made which.
void collect(const std::vector<Job>& jobs, Workshop& workshop, Contents& contents) {
  std::map<std::string, int> numbers;
  std::set<std::string> imports;
  const auto add_host = [&](const std::string& symbol) {
    Workshop::Object& object = workshop.objects.at(symbol);
    imports.insert(object.imports.begin(), object.imports.end());
    contents.kernels.push_back({symbol, std::move(object.bytes)});
    return static_cast<int>(contents.kernels.size()) - 1;
  };
  const auto add_device = [&](const std::string& key) {
    std::vector<image::DeviceText>& texts = contents.image.device_kernels.emplace_back();
    for (const auto& [variant, text] : workshop.device_kernels.at(key))
      texts.push_back({variant, contents.texts.add(text)});
    return static_cast<int>(contents.image.device_kernels.size()) - 1;
  };
  for (const Job& job : jobs) {
    for (std::size_t kernel = 0; kernel < job.host_keys.size(); ++kernel) {
      const bool on_device = job.host_keys[kernel].empty();
      const std::string& key = (on_device ? job.device_keys : job.host_keys)[kernel];
      if (!numbers.contains(key)) numbers[key] = key.empty() ? -1 : on_device ? add_device(key) : add_host(key);
      job.finished->code.push_back(numbers[key]);
    }
  }
  contents.image.imports = {imports.begin(), imports.end()};
}

void require_exportable(const Function& function) {
  on_deep_stack([&] {
    ir::require_foreign_steps_outside_kernels(function.module);
    passes::for_each_node(function.module, [&](ir::Id id) {
      const ir::Node& node = function.module[id];
      if (node.kind != ir::Kind::Foreign || !image::has_callback(*node.foreign)) return;
      fail_at(node.site, fmt::format("'{}' cannot be exported: the foreign step '{}' calls a C++ function, which "
                                     "exists only in this process",
                                     function.name, node.foreign->code.name));
    });
  });
}

image::Constant constant_of(const runtime::Datum& datum) {
  image::Constant constant{datum.scalar, {datum.shape().begin(), datum.shape().end()}};
  if (datum.rank == 0) return constant;
  runtime::fetch(datum);
  constant.bytes.assign(reinterpret_cast<const char*>(datum.data()), datum.count() * byte_size(datum.element()));
  return constant;
}

}  // namespace

bool Contents::calls_sleef() const { return std::ranges::any_of(image.imports, is_sleef); }

Contents compile_contents(const Library& library, const Interface& interface) {
  compile::Settings settings = compile::resolve({.device = "cpu", .threads = library.threads, .math = library.math});
  settings.machine = nullptr;
  Contents contents{{library.device, library.threads}};
  contents.image.entries.reserve(library.functions.size());
  std::vector<Job> jobs;
  for (const Function& function : library.functions) {
    require_exportable(function);
    const CFunction& border = interface.functions[contents.image.entries.size()];
    contents.image.entries.push_back({border.symbol, border.arguments, border.results,
                                      mapped(function.constants, constant_of), compile::traits_of(function.module),
                                      std::vector<image::Plans>(runtime::kCpuVariantNames.size())});
    image::Entry& entry = contents.image.entries.back();
    for (std::size_t variant = 0; variant < entry.by_variant.size(); ++variant) {
      settings.cpu_variant = static_cast<runtime::CpuVariant>(variant);
      image::Plans& plans = entry.by_variant[variant];
      if (!entry.traits.holds_to_device) jobs.push_back({&function.module, settings, &plans.for_host});
      jobs.push_back({&function.module, compile::for_devices(settings), &plans.for_devices});
    }
  }

  Workshop workshop(library.math);
  const runtime::Threads threads(runtime::Threads::available());
  threads.run_tasks(static_cast<int>(jobs.size()), [&](int job) { jobs[job].run(workshop, threads); });
  collect(jobs, workshop, contents);
  return contents;
}

}  // namespace weft::exporter
