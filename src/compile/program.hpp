#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/module.hpp"
#include "runtime/transfers.hpp"

namespace weft::runtime {
class Machine;
}

namespace weft::compile {

struct Options {
  /// "auto", "cpu", "interp", "cuda[:N]" or "opencl[:N]". Empty: WEFT_DEVICE, or else "auto".
  std::string device;
  int threads = 0;  ///< 0: WEFT_THREADS, or else every core.
  Math math = Math::Default;
  int vector_bits = 0;                       ///< 0: the host's widest. Other widths are for tests.
  bool time_kernels = false;                 ///< For Program::kernels and Program::transfers.
  std::vector<std::string> disabled_passes;  ///< Besides those in WEFT_DISABLE_PASSES.
  runtime::Machine* machine = nullptr;       ///< Null: this one. Others are for tests.
  bool uses_cache = true;                    ///< The one on disk. Whoever times compilation must do without.
};

/// Throws the Error that a Program would for these options.
void check_options(const Options& options);

struct DeviceInfo {
  std::string name;
  std::string description;
};

/// Those that are present. It loads the drivers.
std::vector<DeviceInfo> list_devices();
/// "cuda" and "opencl", each if it has no device, with the cause for a description.
std::vector<DeviceInfo> list_absences();

/// What a program has done so far. Tests assert on this instead of on time.
struct Statistics {
  int kernels_compiled = 0;
  int kernels_loaded = 0;  ///< From the kernel cache, or from another program of this process.
  std::int64_t launches = 0;
  double compile_seconds = 0;  ///< Passes, planning and machine code; not tracing.
  runtime::TransferCounts transfers;
};

/// Something in a kernel that costs time, and that the user may be able to avoid.
struct Remark {
  enum class Kind : std::uint8_t { Gather, Scatter, Check, Intermediate, Scalar };

  Kind kind;
  SitePtr site;  ///< May be null.
  std::string text;
};

struct Prediction {
  std::string device;
  double seconds = 0;
};

struct KernelReport {
  int number = 0;           ///< As in the listings.
  std::string description;  ///< "map", "reduce", "scan" and so on.
  std::string device;
  SitePtr site;                ///< May be null.
  std::vector<SitePtr> lines;  ///< A place on each source line that was fused into it.
  std::int64_t launches = 0;
  double seconds = 0;  ///< Of all its launches, if Options::time_kernels was set.
  int lanes = 1;       ///< The most elements that it works on at once.
  int jam = 1;         ///< How many trips of a second axis share each vector that is loaded.
  int block = 0;       ///< The length of the blocks that its tiled reductions are cut into, or 0.
  std::vector<Remark> remarks;
  int group_size = 0;            ///< On a device. Otherwise 0.
  std::string why_on_host;       ///< If a device was asked for.
  double predicted_seconds = 0;  ///< What the model of its device says of `seconds`.
  /// What placement last expected of one run of the kernel's operation on each device, and why it chose as it did.
  std::vector<Prediction> predictions;
  std::string choice;
};

enum class Listing : std::uint8_t { Ir, Plan, Loops, Llvm, Asm, Cuda, OpenCl };

/// A module made ready to run on a device. Kernels are compiled when a run first needs them.
class Program {
 public:
  /// Throws Error for options that make no sense, such as a device that is absent.
  Program(ir::Module module, const Options& options);
  ~Program();

  /// Arguments match the entry point's parameters, and are left intact. No result refers to borrowed storage.
  /// Any number of threads may run one program at once. Results may lie on a device until runtime::fetch.
  void run(std::span<const runtime::Datum> arguments, std::span<runtime::Datum> results) const;
  /// Returns when the device has done all that it was given.
  void wait() const;

  Statistics statistics() const;
  /// The kernels that have run so far. The interpreter has none.
  std::vector<KernelReport> kernels() const;
  /// The transfers so far, in order, if Options::time_kernels was set.
  std::vector<runtime::Transfer> transfers() const;
  /// The same for the latest launches.
  std::vector<runtime::TimedLaunch> launches() const;
  /// The program at some stage of its compilation. Cuda and OpenCl need no such device.
  std::string listing(Listing stage) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft::compile
