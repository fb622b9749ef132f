#include "compile/encode.hpp"

#include <unordered_map>

#include "compile/derive_cost.hpp"
#include "compile/signature.hpp"
#include "nest/walk.hpp"
#include "support/lists.hpp"

namespace weft::compile {

using nest::Id;
using nest::Kind;
using nest::Statement;
using runtime::Opcode;
using runtime::Register;

namespace {

class Encoder {
 public:
  explicit Encoder(const nest::Program& program) : program_(program) {}

  runtime::PlanFunction run(const nest::Function& source) {
    registers(source.params);
    encode(source.body);
    // Constants were numbered downwards from -1, since they come last.
    const auto variables = static_cast<Register>(registers_.size());
    for (runtime::Instruction& step : function_.instructions) {
      for (Register& operand : step.operands) operand = operand < 0 ? variables - operand - 1 : operand;
    }
    function_.registers = variables + static_cast<Register>(function_.constants.size());
    return std::move(function_);
  }

 private:
  Register constant(std::uint64_t bits) {
    const auto [entry, is_new] = constants_.try_emplace(bits, -1 - static_cast<Register>(constants_.size()));
    if (is_new) function_.constants.push_back(bits);
    return entry->second;
  }

  Register place(Id id) {
    if (const auto& value = program_[id].constant) return constant(value->bits);
    return registers_.try_emplace(id, static_cast<Register>(registers_.size())).first->second;
  }

  std::vector<Register> registers(const nest::Ids& ids) {
    return mapped(ids, [&](Id id) { return place(id); });
  }

  int here() const { return static_cast<int>(function_.instructions.size()); }

  int add(runtime::Instruction step) {
    function_.instructions.push_back(std::move(step));
    return here() - 1;
  }

  void move(Id to, Id from) { add({.opcode = Opcode::Move, .operands = {place(from)}, .results = {place(to)}}); }
  int jump_unless(Register condition) { return add({.opcode = Opcode::JumpIfNot, .operands = {condition}}); }
  void land(int jump) { function_.instructions[jump].target = here(); }

  void encode(const nest::Block& block) {
    for (const Statement& statement : block) encode(statement);
  }

  void encode(const Statement& statement) {
    const nest::Ids& in = statement.operands;
    switch (statement.kind) {
      case Kind::Declare:
      case Kind::Read:
        if (!in.empty()) move(statement.result(), in[0]);
        return;
      case Kind::Assign: return move(in[0], in[1]);
      case Kind::If: return encode_if(statement);
      case Kind::For: return encode_for(statement);
      case Kind::Loop: return encode_loop(statement);
      case Kind::Fork:
        add({.opcode = Opcode::Fork, .target = static_cast<int>(statement.body().size())});
        return encode(statement.body());
      case Kind::Compute: return encode_as(Opcode::Compute, statement, in.back());
      case Kind::Check: return encode_as(Opcode::Check, statement);
      case Kind::Trace: return encode_as(Opcode::Trace, statement);
      case Kind::Load: return encode_as(Opcode::Load, statement, in[0]);
      case Kind::Store: return encode_as(Opcode::Store, statement, in[0]);
      case Kind::Copy: return encode_as(Opcode::Copy, statement, in[0]);
      case Kind::Sort: return encode_as(statement.gives_order ? Opcode::SortOrder : Opcode::Sort, statement, in[1]);
      case Kind::Allocate: return encode_as(Opcode::Allocate, statement, statement.result());
      case Kind::Shrink: return encode_as(Opcode::Shrink, statement, in[0]);
      case Kind::Retain: return encode_as(Opcode::Retain, statement);
      case Kind::Release: return encode_as(Opcode::Release, statement);
      case Kind::IsUnique: return encode_as(Opcode::IsUnique, statement);
      case Kind::Threads: return encode_as(Opcode::Threads, statement);
      case Kind::Launch: return encode_as(Opcode::Launch, statement);
      case Kind::Foreign: return encode_as(Opcode::Foreign, statement);
      case Kind::Call: return encode_as(Opcode::Call, statement);
      case Kind::Yield: return encode_as(Opcode::Return, statement);
      case Kind::Place: return encode_as(Opcode::Place, statement);
      case Kind::GroupSize: return encode_as(Opcode::GroupSize, statement);
      case Kind::PieceLength: return encode_as(Opcode::PieceLength, statement);
      case Kind::Extent: return encode_as(Opcode::Extent, statement, in[0]);
      case Kind::OpenWindow: return encode_as(Opcode::OpenWindow, statement, in[0]);
      case Kind::CloseWindow: return encode_as(Opcode::CloseWindow, statement);
      case Kind::Dispatch: return encode_as(Opcode::Dispatch, statement);
      default: internal_fault("a statement that only a kernel can run is in a plan");
    }
  }

  void encode_as(Opcode opcode, const Statement& statement, Id typed_like = Id::None) {
    const auto type = [&](Id id) { return id == Id::None ? ScalarType::I64 : program_[id].type; };
    add({opcode, statement.op, type(typed_like), type(statement.results.empty() ? Id::None : statement.result()),
         statement.callee, statement.message, registers(statement.operands), registers(statement.results)});
  }

  void encode_if(const Statement& branch) {
    const int to_else = jump_unless(place(branch.operands[0]));
    encode(branch.blocks[0]);
    const int to_end = add({.opcode = Opcode::Jump});
    land(to_else);
    encode(branch.blocks[1]);
    land(to_end);
  }

  void encode_for(const Statement& loop) {
    const Register counter = place(loop.result());
    // All loops share one register for their test.
    const Register more = registers_.try_emplace(Id::None, static_cast<Register>(registers_.size())).first->second;
    move(loop.result(), loop.operands[0]);
    const int test = add({.opcode = Opcode::Compute,
                          .op = ScalarOp::Lt,
                          .result_type = ScalarType::Bool,
                          .operands = {counter, place(loop.operands[1])},
                          .results = {more}});
    const int to_end = jump_unless(more);
    encode(loop.body());
    add({.opcode = Opcode::Compute, .operands = {counter, constant(loop.step)}, .results = {counter}});
    add({.opcode = Opcode::Jump, .target = test});
    land(to_end);
  }

  void encode_loop(const Statement& loop) {
    const int start = here();
    int to_end = 0;
    for (const Statement& statement : loop.body()) {
      if (statement.kind == Kind::Continue) {
        to_end = jump_unless(place(statement.operands[0]));
      } else {
        encode(statement);
      }
    }
    add({.opcode = Opcode::Jump, .target = start});
    land(to_end);
  }

  const nest::Program& program_;
  runtime::PlanFunction function_;
  std::unordered_map<Id, Register> registers_;
  std::unordered_map<std::uint64_t, Register> constants_;
};

}  // namespace

runtime::Plan encode(const nest::Program& program, std::vector<runtime::ResultType> results) {
  runtime::Plan plan{.messages = program.messages, .results = std::move(results)};
  for (const nest::Function& function : program.host_functions)
    plan.functions.push_back(Encoder(program).run(function));
  for (const nest::Kernel& kernel : program.kernels) plan.kernels.push_back(signature_of(program, kernel));
  for (const nest::Function& function : program.host_functions) {
    nest::for_each_statement(function.body, [&](const Statement& launch) {
      if (launch.kind == Kind::Launch || launch.kind == Kind::Sort || launch.kind == Kind::Dispatch)
        plan.kernels[launch.callee].cost = derive_launch_cost(program, launch);
    });
  }
  for (const nest::Step& step : program.steps)
    plan.steps.push_back({step.needs_f64, step.needs_atomics64, step.arguments});
  for (const nest::Kernel& kernel : program.kernels) {
    if (!kernel.on_device) continue;
    runtime::Requirements& needs = plan.steps[kernel.step];
    needs.group_size = std::max(needs.group_size, kernel.group_size);
    needs.is_tangled = needs.is_tangled || is_tangled(kernel);
  }
  return plan;
}

}  // namespace weft::compile
