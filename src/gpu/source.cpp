// The frame of a kernel: its signature, the test on entry, and the loop over groups.

#include "gpu/source.hpp"

#include <algorithm>

#include "gpu/source_prelude.hpp"
#include "gpu/source_printer.hpp"
#include "nest/walk.hpp"
#include "support/lists.hpp"

namespace weft::gpu {

namespace source {

using nest::Kind;

Printer::Printer(const nest::Program& program, const nest::Function& function, const runtime::KernelVariant& variant)
    : program_(program),
      function_(function),
      variant_(variant),
      has_heap_(nest::has_any(function.body, Kind::Allocate)) {}

std::string Printer::print_kernel(std::string_view entry) && {
  print_signature(entry);
  braced("if (record->failed[1 - turn] != 0) ", [&] {
    line("if (WORK_ITEM == 0 && LAUNCHED_GROUP == 0) record->failed[turn] = 1;");
    line("return;");
  });
  if (has_heap_) line("GLOBAL Owner* spare = 0;");
  define(function_.params[0], "WORK_ITEM");
  const Scalar size = Scalar::of_int(ScalarType::I64, variant_.group_size);
  bindings_[function_.params[2]] = {{literal(size), size.type, size}};
  if (loops_over_groups()) {
    braced("for (i64 group = LAUNCHED_GROUP; group < groups; group += LAUNCHED_GROUPS) ",
           [&] { print_group("group"); });
  } else {
    print_group("LAUNCHED_GROUP");
  }
  return std::move(text_) + "}\n";
}

void Printer::print_signature(std::string_view entry) {
  line("KERNEL({}) {}(", variant_.group_size, entry);
  line("    GLOBAL Record* record, u64 turn, i64 groups, GLOBAL u8* workspace, i64 workspace_pitch,");
  text_ += "    i64 exchange_at, i64 arrays_at, i64 scratch_at, GLOBAL u8* heap, u64 heap_bytes";
  const nest::Ids own = drop(function_.params, nest::Kernel::kChunkParams);
  for (const Id id : own) {
    const bool is_storage = program_[id].is_storage;
    text_ += fmt::format(",\n    {} {}", is_storage ? pointer_type(id, "GLOBAL ") : "u64", name(id));
  }
  text_ += " LOCAL_MEMORY_PARAMETER) {\n";
  ++depth_;
  for (const Id id : own) {
    if (!program_[id].is_storage) define(id, from_bits(type(id), text(id)));
  }
}

void Printer::print_group(const std::string& group) {
  define(function_.params[1], group);
  print(function_.body);
}

/// Whether the runtime may launch fewer groups than the plan asked for.
bool Printer::loops_over_groups() const {
  const auto may_be_in_workspace = [](const Statement& statement) {
    return statement.kind == Kind::HasScratch ||
           (statement.kind == Kind::Carve && statement.space >= nest::Space::Arrays);
  };
  return has_heap_ || variant_.spill != runtime::KernelVariant::Spill::Nothing ||
         nest::any_statement(function_.body, may_be_in_workspace);
}

}  // namespace source

namespace {

/// File names may hold anything, and a backslash or the trigraph for one would carry a comment into the next line.
std::string as_comment(std::string text) {
  std::replace_if(
      text.begin(), text.end(),
      [](char letter) { return letter < ' ' || letter > '~' || letter == '\\' || letter == '?'; }, '_');
  return "// " + text + '\n';
}

}  // namespace

std::string source_of(const nest::Program& program, const nest::Kernel& kernel, const runtime::KernelVariant& variant) {
  const std::string text = source::Printer(program, kernel.function, variant).print_kernel(runtime::kDeviceEntry);
  return source::with_definitions('\n' + text, variant.dialect);
}

std::string listing_of(const nest::Program& program, drivers::Dialect dialect) {
  std::string text;
  for (std::size_t number = 0; number < program.kernels.size(); ++number) {
    const nest::Kernel& kernel = program.kernels[number];
    if (!kernel.on_device) continue;
    const int usual = runtime::group_size_within(std::numeric_limits<int>::max());
    const runtime::KernelVariant variant{dialect, kernel.group_size > 0 ? kernel.group_size : usual};
    text += '\n' + as_comment(kernel.description + (kernel.site ? " at " + position_of(*kernel.site) : ""));
    text += source::Printer(program, kernel.function, variant)
                .print_kernel(fmt::format("{}_{}", runtime::kDeviceEntry, number));
  }
  return source::with_definitions(text, dialect);
}

}  // namespace weft::gpu
