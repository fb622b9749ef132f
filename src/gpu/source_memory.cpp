// Spaces, the heap and atomic updates.

#include "gpu/source_printer.hpp"
#include "nest/atomic.hpp"

namespace weft::gpu::source {

using nest::Space;
using enum ScalarOp;

std::string Printer::element(const Statement& access) const {
  return fmt::format("{}[{}]", text(access.operands[0]), text(access.operands[1]));
}

std::string Printer::pointer_type(Id storage, std::string_view space) const {
  return fmt::format("{}{}*", space, stored_name(type(storage)));
}

void Printer::print_carve(const Statement& carve) {
  using Spill = runtime::KernelVariant::Spill;
  const Id storage = carve.result();
  const Operand operand = binding(carve.operands[0]).value;
  const std::string pointer = name(storage);
  if (carve.space == Space::Private) {
    if (!operand.constant) internal_fault("a private array has no constant length");
    bindings_[storage].space = "";
    return line("{} {}[{}];", stored_name(type(storage)), pointer,
                std::max<std::int64_t>(operand.constant->as_int(), 1));
  }
  const bool is_exchange = carve.space == Space::Exchange;
  const bool is_local = is_exchange ? variant_.spill != Spill::ArraysAndExchange
                                    : carve.space == Space::Arrays && variant_.spill == Spill::Nothing;
  const std::string_view at = is_exchange ? "exchange_at" : carve.space == Space::Arrays ? "arrays_at" : "scratch_at";
  // The mask changes nothing, but tells the compiler that it may load several elements at once.
  const std::string start =
      is_local ? fmt::format("(LOCAL u8*)local_memory + ((i32){} & -{})", at, runtime::kDeviceAlignment)
               : fmt::format("workspace + (i64)LAUNCHED_GROUP * workspace_pitch + {}", at);
  if (is_local) bindings_[storage].space = "LOCAL ";
  const std::string cast = pointer_type(storage, bindings_[storage].space);
  declare(cast, pointer, fmt::format("({})({} + {})", cast, start, operand.text));
}

void Printer::print_allocate(const Statement& allocation) {
  const Id storage = allocation.result();
  const std::string bytes = fresh("bytes");
  declare("i64", bytes, std::to_string(byte_size(type(storage))));
  for (const Id size : allocation.operands) line("{0} = size_times({0}, {1});", bytes, text(size));
  const std::string owner = fresh("owner");
  declare(
      "GLOBAL Owner*", owner,
      fmt::format("heap_allocate(record, heap, heap_bytes, &spare, {}, {})", bytes, static_cast<int>(type(storage))));
  fail_if(owner + " == 0", allocation.message, allocation.operands,
          "record->heap_is_full = is_possible_size(" + bytes + ");");
  const std::string cast = pointer_type(storage, "GLOBAL ");
  declare(cast, name(storage), fmt::format("({})heap_elements({})", cast, owner));
  bindings_[storage].owner = owner;
}

void Printer::print_atomic(const Statement& atomic) {
  const ScalarType element_type = type(atomic.operands[0]);
  bindings_[atomic.params[1]] = binding(atomic.operands[2]);
  const Id result = atomic.results.empty() ? atomic.params[0] : atomic.result();
  define(result, "0");
  const std::string old = text(result);
  const auto update = as_simple_update(atomic);
  const auto replace = [&] { print_replacing_loop(atomic, old); };
  if (binding(atomic.operands[0]).space.empty()) {
    line("{} = {};", old, element(atomic));
    braced("", [&] { line("{} = {};", element(atomic), combined(atomic, old)); });
  } else if (update && byte_size(element_type) >= 4 && (is_integer(element_type) || update->op == Select)) {
    line("{} = {};", old, from_bits(element_type, native_atomic(atomic, update->op, update->term)));
  } else if (update && is_float(element_type) && update->op == Add) {
    line("if (is_native_term_{0}({1})) {2} = shared_add_{0}(&{3}, {1});", name_of(element_type), text(update->term),
         old, element(atomic));
    braced("else ", replace);
  } else {
    braced("", replace);
  }
}

/// Prints the combine block, and gives what it yields.
std::string Printer::combined(const Statement& atomic, const std::string& old) {
  bindings_[atomic.params[0]] = {{old, type(atomic.params[0])}};
  print(atomic.body());
  return text(atomic.body().back().operands[0]);
}

std::string Printer::native_atomic(const Statement& atomic, ScalarOp op, Id term) const {
  const ScalarType element_type = type(atomic.operands[0]);
  const ScalarType word = op == Min || op == Max ? element_type : word_of(element_type);
  return fmt::format("shared_{0}{1}(({2}{3}*)&{4}, ({3})({5}({3}){6}))",
                     op == Select ? "exchange" : name_of(op == Sub ? Add : op), 8 * byte_size(word),
                     binding(atomic.operands[0]).space, name_of(word), element(atomic), op == Sub ? "0 - " : "",
                     to_bits(element_type, text(term)));
}

/// Compare-and-swap on the word that holds the element. An update that changes nothing writes nothing.
void Printer::print_replacing_loop(const Statement& atomic, const std::string& old) {
  const ScalarType element_type = type(atomic.operands[0]);
  const Binding storage = binding(atomic.operands[0]);
  const std::string index = text(atomic.operands[1]);
  const auto typed = [&](std::string_view pattern) { return for_type(pattern, element_type); };
  const int per_word = byte_size(word_of(element_type)) / byte_size(element_type);
  line("{0}{1}* word = ({0}{1}*){2} + {3} / {4};", storage.space, typed("$W"), storage.value.text, index, per_word);
  line("u32 shift = (u32){} % {} * {};", index, per_word, typed("$N"));
  line("{}", typed("$W seen = shared_read$M(word);"));
  braced("for (;;) ", [&] {
    line("{} = {};", old, from_bits(element_type, "(seen >> shift)"));
    const std::string next = to_bits(element_type, combined(atomic, old));
    line("{}{};", typed("$W next = ($U)"), next);
    line("{}", typed("$W changes = ($W)($U)(next ^ (seen >> shift)) << shift;"));
    line("if (changes == 0) break;");
    line("{}", typed("$W found = shared_replace$M(word, seen, seen ^ changes);"));
    line("if (found == seen) break;");
    line("seen = found;");
  });
}

}  // namespace weft::gpu::source
