#include "exporter/header.hpp"

#include <fmt/format.h>

#include "exporter/c_names.hpp"
#include "image/status.hpp"
#include "support/lists.hpp"

namespace weft::exporter {
namespace {

constexpr std::string_view kOpening = R"(/* The functions of {soname}, as Weft {version} exported them. Do not edit.
 *
 * An array is a pointer to its elements, row after row without gaps, and its sizes. An array of tuples or records has
 * a pointer for each field. Arguments are only read, and only until the call returns. A function that fails writes no
 * result. Any number of threads may call at once, with one context or several.
 *
 * The library runs on x86-64 Linux.
 * On CUDA it needs {cuda}.
 * It holds code of Weft and nlohmann-json (MIT), xxHash (BSD-2-Clause), fmt, zlib, SLEEF and GCC's runtime libraries.
 */

)";

constexpr std::string_view kDeclarations = R"(#ifndef WEFT_LIBRARY_{lib}_H
#define WEFT_LIBRARY_{lib}_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

typedef enum {lib}_status {{
{statuses}}} {lib}_status;

/* A choice of device and threads. Where a function takes one, NULL stands for the defaults. */
typedef struct {lib}_context {lib}_context;

{functions}/* Frees an array that a function gave as a result. NULL is ignored. */
void {lib}_free(const void* array);

/* Why the latest call that failed on this thread did so. The text lasts until the next one fails. */
const char* {lib}_last_error(void);

/* `device` is "auto", "cpu", "cuda[:N]" or "opencl[:N]". NULL, and 0 threads, stand for the defaults. */
{lib}_status {lib}_context_create(const char* device, int threads, {lib}_context** context);

/* No call may be using it. Results stay valid. NULL is ignored. */
void {lib}_context_destroy({lib}_context* context);

/* The code that runs on this processor: "baseline", "avx2" or "avx512". NULL if it fails. */
const char* {lib}_cpu_variant(void);

#ifdef __cplusplus
}}
#endif

#endif
)";

struct StatusName {
  image::Status status;
  std::string_view name;
  std::string_view meaning;
};

constexpr StatusName kStatuses[] = {
    {image::Status::Ok, "OK", "The results are written."},
    {image::Status::ProgramError, "PROGRAM_ERROR", "A check failed, as for an index or for sizes that must agree."},
    {image::Status::BadArgument, "BAD_ARGUMENT", "A null or misaligned pointer, or a size that no array has."},
    {image::Status::OutOfMemory, "OUT_OF_MEMORY", "On the host or on a device."},
    {image::Status::DeviceError, "DEVICE_ERROR", "The device or threads cannot be had, or the device failed."},
    {image::Status::InternalError, "INTERNAL_ERROR", "A fault in Weft."},
};

/// A user's text can then neither end a comment, nor start one, nor form a trigraph.
std::string for_comment(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter < ' ' || letter > '~' || letter == '*' || letter == '?'; }, '_');
  return text;
}

}  // namespace

std::vector<std::string> status_names(const std::string& prefix) {
  std::vector<std::string> names;
  for (const StatusName& status : kStatuses)
    names.push_back(fmt::format("{}_STATUS_{}", in_capitals(prefix), status.name));
  return names;
}

std::string prototype_of(const Interface& interface, const CFunction& function) {
  std::string text = fmt::format("{0}_status {1}(\n    {0}_context* context", interface.prefix, function.symbol);
  for (const std::vector<CParameter>& group : parameters_of(function)) {
    const auto declare = [](const CParameter& parameter) { return parameter.type + ' ' + parameter.name; };
    text += fmt::format(",\n    {}", fmt::join(mapped(group, declare), ", "));
  }
  return text + ')';
}

std::string declarations_of(const Interface& interface) {
  std::string statuses;
  for (const auto& [status, name, meaning] : kStatuses) {
    const std::string value =
        fmt::format("{} = {}{}", name, static_cast<int>(status), status == image::Status::InternalError ? "" : ",");
    statuses += fmt::format("  {}_STATUS_{:<18} /* {} */\n", in_capitals(interface.prefix), value, meaning);
  }
  std::string functions;
  for (const CFunction& function : interface.functions)
    functions += fmt::format("/* {} */\n{};\n\n", for_comment(function.origin), prototype_of(interface, function));
  return fmt::format(fmt::runtime(kDeclarations), fmt::arg("lib", interface.prefix), fmt::arg("statuses", statuses),
                     fmt::arg("functions", functions));
}

std::string header_of(const Interface& interface, const std::string& soname, const std::string& needs_for_cuda) {
  return fmt::format(fmt::runtime(kOpening), fmt::arg("soname", for_comment(soname)), fmt::arg("version", WEFT_VERSION),
                     fmt::arg("cuda", needs_for_cuda)) +
         declarations_of(interface);
}

}  // namespace weft::exporter
