#include "nest/printer.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "support/lists.hpp"

namespace weft::nest {

namespace {

std::string_view name_of(Kind kind) {
  constexpr std::string_view kNames[] = {
      "compute",  "declare",    "read",         "assign",   "check",       "trace",        "load",     "store",
      "prefetch", "copy",       "sort",         "allocate", "scratch",     "retain",       "release",  "is_unique",
      "if",       "for",        "loop",         "continue", "call",        "yield",        "fold",     "append",
      "tally",    "await_turn", "pass_turn",    "launch",   "fork",        "shrink",       "threads",  "foreign",
      "place",    "group_size", "piece_length", "extent",   "open_window", "close_window", "dispatch", "carve",
      "barrier",  "guard",      "stop",         "atomic",   "has_scratch"};
  static_assert(std::size(kNames) == static_cast<std::size_t>(Kind::HasScratch) + 1);
  return kNames[static_cast<int>(kind)];
}

std::string_view name_of(Space space) {
  constexpr std::string_view kNames[] = {"private", "exchange", "arrays", "scratch"};
  return kNames[static_cast<int>(space)];
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  void print(const std::string& heading, const Function& function) {
    numbers_.clear();
    text += fmt::format("{}({}) ", heading, declarations(function.params));
    print(function.body, "");
    text += '\n';
  }

  std::string text;

 private:
  std::string name(Id id) {
    if (const auto& constant = program_[id].constant) return to_string(*constant);
    return fmt::format("%{}", numbers_.try_emplace(id, numbers_.size()).first->second);
  }

  std::string names(const Ids& ids) {
    return fmt::format("{}", fmt::join(mapped(ids, [&](Id id) { return name(id); }), ", "));
  }

  std::string declarations(const Ids& ids) {
    const auto declare = [&](Id id) {
      return fmt::format("{}: {}{}", name(id), weft::name_of(program_[id].type), program_[id].is_storage ? "*" : "");
    };
    return fmt::format("{}", fmt::join(mapped(ids, declare), ", "));
  }

  void print(const Statement& statement, const std::string& indent) {
    text += indent + (statement.results.empty() ? "" : declarations(statement.results) + " = ");
    text += statement.kind == Kind::Compute ? weft::name_of(statement.op) : name_of(statement.kind);
    if (statement.callee >= 0) text += fmt::format(" #{}", statement.callee);
    text += "(" + names(statement.operands) + ")";
    if (statement.step != 1) text += fmt::format(" step {}", statement.step);
    if (statement.kind == Kind::Carve) text += fmt::format(" in {}", name_of(statement.space));
    if (statement.parallel) text += " parallel";
    if (statement.lanes > 1) text += fmt::format(" lanes {}", statement.lanes);
    if (statement.jam > 1) text += fmt::format(" jam {}", statement.jam);
    if (statement.streaming != Id::None) text += " streaming if " + name(statement.streaming);
    if (statement.kind == Kind::Check) text += " \"" + program_.messages[statement.message].pattern + "\"";
    for (const Block& block : statement.blocks) {
      const bool combines = !statement.params.empty() && &block == &statement.blocks.back();
      text += combines ? fmt::format(" into {} by ({}) ", names(statement.accumulators), names(statement.params)) : " ";
      print(block, indent);
    }
    text += '\n';
  }

  void print(const Block& block, const std::string& indent) {
    text += block.empty() ? "{" : "{\n";
    for (const Statement& statement : block) print(statement, indent + "  ");
    text += block.empty() ? "}" : indent + "}";
  }

  const Program& program_;
  std::unordered_map<Id, std::size_t> numbers_;
};

}  // namespace

std::string host_listing(const Program& program) {
  Printer printer(program);
  int number = 0;
  for (const Function& function : program.host_functions) printer.print(fmt::format("plan #{}", number++), function);
  return std::move(printer.text);
}

std::string kernel_listing(const Program& program) {
  Printer printer(program);
  int number = 0;
  for (const Kernel& kernel : program.kernels) {
    printer.text += fmt::format("# {}{}\n", kernel.description, kernel.site ? " at " + position_of(*kernel.site) : "");
    printer.print(fmt::format("kernel #{}", number++), kernel.function);
  }
  number = 0;
  for (const Function& function : program.kernel_functions)
    printer.print(fmt::format("function #{}", number++), function);
  return std::move(printer.text);
}

}  // namespace weft::nest
