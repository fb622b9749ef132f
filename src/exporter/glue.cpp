#include "exporter/glue.hpp"

#include <fmt/format.h>

#include "exporter/header.hpp"
#include "support/lists.hpp"

namespace weft::exporter {
namespace {

constexpr std::string_view kCommon = R"(
int weft__call(int entry, void* context, void* const* parameters);
int weft__context_create(const char* device, int threads, void** context);
void weft__context_destroy(void* context);
void weft__free(const void* array);
const char* weft__last_error(void);
const char* weft__cpu_variant(void);

{0}_status {0}_context_create(const char* device, int threads, {0}_context** context) {{
  return ({0}_status)weft__context_create(device, threads, (void**)context);
}}
void {0}_context_destroy({0}_context* context) {{ weft__context_destroy(context); }}
void {0}_free(const void* array) {{ weft__free(array); }}
const char* {0}_last_error(void) {{ return weft__last_error(); }}
const char* {0}_cpu_variant(void) {{ return weft__cpu_variant(); }}
)";

/// It names no type of the library's, which a parameter could hide.
constexpr std::string_view kEntry = R"(
{} {{
  void* const weft__parameters[] = {{{}}};
  return weft__call({}, context, weft__parameters);
}}
)";

std::string c_text(const Interface& interface) {
  std::string text = declarations_of(interface) + fmt::format(fmt::runtime(kCommon), interface.prefix);
  for (std::size_t entry = 0; entry < interface.functions.size(); ++entry) {
    const CFunction& function = interface.functions[entry];
    std::vector<std::string> addresses;
    for (const std::vector<CParameter>& group : parameters_of(function))
      append(addresses, mapped(group, [](const CParameter& parameter) { return '&' + parameter.name; }));
    text += fmt::format(fmt::runtime(kEntry), prototype_of(interface, function), fmt::join(addresses, ", "), entry);
  }
  return text;
}

std::string label(std::string_view name) { return fmt::format(".globl {0}\n.hidden {0}\n{0}:\n", name); }

/// A jump leaves every register as it is, whatever the function takes.
std::string assembly_text(const Contents& contents) {
  const std::vector<std::string>& imports = contents.image.imports;
  std::string text = ".text\n";
  for (std::size_t k = 0; k < imports.size(); ++k)
    text += fmt::format(".balign 8\n{}jmp *weft__imports+{}(%rip)\n", label(imports[k]), 8 * k);
  text += fmt::format(".bss\n.balign 8\n{}.zero {}\n", label("weft__imports"), 8 * imports.size() + 8);

  text += ".section .data.rel.ro,\"aw\"\n.balign 8\n" + label("weft__kernels");
  for (const HostKernel& kernel : contents.kernels) text += fmt::format(".quad {}\n", kernel.symbol);

  text += ".section .rodata\n";
  for (const auto& [symbol, file] : {std::pair("weft__image", kImageFile), std::pair("weft__sleef", kSleefFile)})
    text += fmt::format("{}.incbin \"{}\"\n{}", label(symbol), file, label(fmt::format("{}_end", symbol)));
  return text + ".section .note.GNU-stack,\"\",@progbits\n";
}

}  // namespace

Glue glue_of(const Interface& interface, const Contents& contents) {
  Glue glue{c_text(interface), assembly_text(contents),
            mapped(interface.functions, [](const CFunction& function) { return function.symbol; })};
  for (const std::string_view name : kCommonFunctions)
    glue.visible_symbols.push_back(fmt::format("{}_{}", interface.prefix, name));
  return glue;
}

}  // namespace weft::exporter
