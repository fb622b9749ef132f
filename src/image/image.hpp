#pragma once

#include "image/text_pool.hpp"
#include "runtime/device_kernel.hpp"
#include "runtime/plan_choice.hpp"

/// All that an exported library knows of its program, but for machine code. It is plain data.
namespace weft::image {

/// Raise it when a field here or in runtime::Plan changes.
constexpr int kVersion = 1;

/// One parameter of a C function that holds a scalar or points to elements.
struct Column {
  std::string name;
  ScalarType element = ScalarType::I64;
};

/// A scalar or an array. Its C parameters are its columns, one for each field of an element, and then its sizes.
struct Value {
  std::vector<Column> columns;
  std::vector<std::string> sizes;

  int rank() const { return static_cast<int>(sizes.size()); }
};

/// Data that a traced function captured.
struct Constant {
  Scalar scalar;  ///< As in runtime::Datum.
  std::vector<std::int64_t> sizes;
  std::string bytes;
};

struct FinishedPlan {
  runtime::Plan plan;
  /// By kernel: its number among the library's host kernels, or in Image::device_kernels. -1 if it has no code.
  std::vector<int> code;
};

/// Schedules and costs depend on the width of vectors, so each runtime::CpuVariant has its own.
struct Plans {
  FinishedPlan for_host;  ///< Empty if the program holds a part to a device.
  FinishedPlan for_devices;
};

/// The plans take the columns of the arguments and then the constants, and give the columns of the results.
struct Entry {
  std::string symbol;
  std::vector<Value> arguments;
  std::vector<Value> results;
  std::vector<Constant> constants;
  runtime::ProgramTraits traits;
  std::vector<Plans> by_variant;
};

struct DeviceText {
  runtime::KernelVariant variant;
  int text = 0;
};

/// What NVRTC made of CUDA texts.
struct Ptx {
  struct Translation {
    int source = 0;
    int ptx = 0;
  };

  int cuda_major = 0;
  int cuda_minor = 0;
  int capability = 0;
  std::vector<Translation> translations;
};

struct Image {
  std::string device;  ///< The defaults, as in compile::Options.
  int threads = 0;
  std::vector<Entry> entries;
  std::vector<std::vector<DeviceText>> device_kernels;
  Ptx ptx;
  TextPool texts;
  std::vector<std::string> imports;  ///< The services and SLEEF functions that host kernels call.
};

std::string to_bytes(const Image& image);
/// Throws Error for bytes that are cut short or of another version.
Image from_bytes(std::string_view bytes);

/// No image can hold such a call.
bool has_callback(const ForeignCall& call);

/// What a library would make of the plan. It has lost any callbacks.
runtime::Plan round_trip(const runtime::Plan& plan);

}  // namespace weft::image
