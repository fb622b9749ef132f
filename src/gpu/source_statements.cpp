// Values, control flow and failure.

#include <utility>

#include "gpu/source_printer.hpp"
#include "gpu/source_regions.hpp"
#include "support/lists.hpp"

namespace weft::gpu::source {

using nest::Kind;

namespace {

/// Compilers allow only so many open braces, 256 in Clang. Deeper branches are printed as jumps.
constexpr std::size_t kDeepestBranch = 32;

}  // namespace

void Printer::braced(const std::string& heading, const std::function<void()>& inside) {
  line("{}{{", heading);
  const bool was_flat = std::exchange(is_flat_, false);
  ++depth_;
  inside();
  --depth_;
  is_flat_ = was_flat;
  line("}}");
}

Printer::Binding Printer::binding(Id id) const {
  if (const auto& constant = program_[id].constant) return {{literal(*constant), constant->type, constant}};
  const auto found = bindings_.find(id);
  if (found == bindings_.end()) internal_fault("a device kernel uses a value that it does not define");
  return found->second;
}

void Printer::declare(std::string_view type, const std::string& name, const std::string& value) {
  // In C++ no jump may pass an initialiser.
  if (is_flat_) return line("{0} {1}; {1} = {2};", type, name, value);
  line("{} {} = {};", type, name, value);
}

std::string Printer::name(Id id) { return (bindings_[id] = {{fresh("v"), type(id)}}).value.text; }

void Printer::define(Id id, const std::string& value) { declare(name_of(type(id)), name(id), value); }

void Printer::define_like(Id id, const Binding& like) {
  if (!program_[id].is_storage) return define(id, like.value.text);
  declare(pointer_type(id, "GLOBAL "), name(id), like.value.text);
  if (has_heap_) declare("GLOBAL Owner*", bindings_[id].owner = fresh("owner"), like.owner);
}

void Printer::print(const nest::Block& block) {
  const std::vector<bool> rejoins = needs_rejoin(block, &block == &function_.body);
  for (std::size_t k = 0; k < rejoins.size(); ++k) {
    if (rejoins[k] && variant_.group_size > 1) line("REJOIN;");
    if (k < block.size()) print(block[k]);
  }
}

void Printer::print(const Statement& statement) {
  const nest::Ids& in = statement.operands;
  const Binding first = in.empty() ? Binding{{"0"}} : binding(in[0]);
  const bool has_owner = first.owner != "0";
  switch (statement.kind) {
    case Kind::Compute: return print_compute(statement);
    case Kind::Declare:
    case Kind::Read: return define_like(statement.result(), first);
    case Kind::Assign:
      if (has_owner) line("{} = {};", first.owner, binding(in[1]).owner);
      return line("{} = {};", first.value.text, text(in[1]));
    case Kind::Check: return fail_if("!" + first.value.text, statement.message, drop(in, 1));

    case Kind::Load: return define(statement.result(), element(statement));
    case Kind::Store: return line("{} = {};", element(statement), text(in[2]));
    case Kind::Carve: return print_carve(statement);
    case Kind::HasScratch: return define(statement.result(), "scratch_at >= 0");
    case Kind::Atomic: return print_atomic(statement);
    case Kind::Allocate: return print_allocate(statement);
    case Kind::Retain:
      bindings_[statement.result()] = first;
      if (has_owner) line("heap_retain({});", first.owner);
      return;
    case Kind::Release:
      if (has_owner) line("heap_release({}, &spare);", first.owner);
      return;
    case Kind::IsUnique: return define(statement.result(), has_owner ? "heap_is_unique(" + first.owner + ")" : "false");

    case Kind::If: return print_if(statement);
    case Kind::For: return print_for(statement);
    case Kind::Loop: return braced("for (;;) ", [&] { print(statement.body()); });
    case Kind::Continue: return line("if (!{}) break;", first.value.text);
    case Kind::Guard: return print_guard(statement);
    case Kind::Stop: return line("if ({}) return;", first.value.text);
    case Kind::Barrier: return variant_.group_size > 1 ? line("BARRIER;") : void();
    case Kind::Yield: return;
    default: internal_fault("a device kernel has a statement that only the host can run");
  }
}

/// What follows from the size of a group is folded here, so that it can be a divisor or the length of an array.
void Printer::print_compute(const Statement& statement) {
  const ScalarType result = type(statement.result());
  const auto operands = mapped(statement.operands, [&](Id id) { return binding(id).value; });
  if (std::any_of(operands.begin(), operands.end(), [](const Operand& operand) { return !operand.constant; }))
    return define(statement.result(), expression(statement.op, result, operands));
  const Scalar value =
      evaluate(statement.op, result, mapped(operands, [](const Operand& operand) { return *operand.constant; }));
  bindings_[statement.result()] = {{literal(value), result, value}};
}

void Printer::print_if(const Statement& branch) {
  const Operand condition = binding(branch.operands[0]).value;
  const nest::Block& then = branch.blocks[0];
  const nest::Block& otherwise = branch.blocks[1];
  if (condition.constant) return print(condition.constant->bits != 0 ? then : otherwise);
  if (depth_ < kDeepestBranch) {
    braced("if (" + condition.text + ") ", [&] { print(then); });
    if (!otherwise.empty()) braced("else ", [&] { print(otherwise); });
    return;
  }
  const std::string second = fresh("otherwise");
  const std::string end = fresh("end");
  const bool was_flat = std::exchange(is_flat_, true);
  line("if (!{}) goto {};", condition.text, second);
  print(then);
  line("goto {}; {}:;", end, second);
  print(otherwise);
  line("{}:;", end);
  is_flat_ = was_flat;
}

void Printer::print_for(const Statement& loop) {
  if (loop.unrolled) line("#pragma unroll");
  braced(fmt::format("for (i64 {0} = {1}; {0} < {2}; {0} += {3}) ", name(loop.result()), text(loop.operands[0]),
                     text(loop.operands[1]), loop.step),
         [&] { print(loop.body()); });
}

void Printer::print_guard(const Statement& guard) {
  define(guard.result(), "false");
  const std::string end = fresh("end");
  const std::string outer = std::exchange(leave_, "goto " + end + ";");
  braced("", [&] {
    print(guard.body());
    line("{} = true;", text(guard.result()));
  });
  leave_ = outer;
  line("{}:;", end);
}

/// `note` is one more statement for the work-item that fills in the record.
void Printer::fail_if(const std::string& condition, int message, const nest::Ids& details, const std::string& note) {
  braced("if (" + condition + ") ", [&] {
    braced(fmt::format("if (is_first_failure(record, turn, {})) ", message), [&] {
      for (std::size_t k = 0; k < details.size() && k < runtime::Failure::kMaxDetails; ++k)
        line("record->details[{}] = (u64){};", k, to_bits(type(details[k]), text(details[k])));
      if (!note.empty()) line("{}", note);
    });
    line("{}", leave_);
  });
}

}  // namespace weft::gpu::source
