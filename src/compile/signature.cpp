#include "compile/signature.hpp"

#include "nest/walk.hpp"
#include "support/lists.hpp"

namespace weft::compile {

using nest::has_any;
using nest::Id;
using nest::Kind;
using nest::Statement;

namespace {

/// The storage that the block may write, under any name. What it first tests for being unique does not count, since an
/// argument that the plan keeps never is.
nest::IdSet written_in(const nest::Block& block) {
  nest::Ids unvisited;
  nest::IdSet tested;
  std::unordered_multimap<Id, Id> sources;
  nest::for_each_statement(block, [&](const Statement& statement) {
    const nest::Ids& in = statement.operands;
    switch (statement.kind) {
      case Kind::Store:
      case Kind::Append:
      case Kind::Atomic:
      case Kind::Sort: unvisited.push_back(in[0]); break;
      case Kind::IsUnique: tested.insert(in[0]); break;
      case Kind::Assign: sources.emplace(in[0], in[1]); break;
      case Kind::Declare:
      case Kind::Read:
      case Kind::Retain:
        if (!in.empty()) sources.emplace(statement.result(), in[0]);
        break;
      default: break;
    }
  });
  nest::IdSet written;
  while (!unvisited.empty()) {
    const Id id = unvisited.back();
    unvisited.pop_back();
    if (!written.insert(id).second) continue;
    for (auto [source, end] = sources.equal_range(id); source != end; ++source) {
      if (!tested.contains(source->second)) unvisited.push_back(source->second);
    }
  }
  return written;
}

}  // namespace

runtime::KernelSignature signature_of(const nest::Program& program, const nest::Kernel& kernel) {
  using runtime::Passing;
  const nest::Block& body = kernel.function.body;
  const nest::IdSet written = written_in(body);
  const auto passing = [&](Id id) {
    if (!program[id].is_storage) return Passing::Scalar;
    if (contains(kernel.consumed, id)) return Passing::OwnedStorage;
    return written.contains(id) ? Passing::WrittenStorage : Passing::SharedStorage;
  };
  const auto carves_scratch = [](const Statement& statement) {
    return statement.kind == Kind::Carve && statement.space == nest::Space::Scratch;
  };
  return {.arguments = mapped(drop(kernel.function.params, nest::Kernel::kChunkParams), passing),
          .results = mapped(body.back().operands, passing),
          .recursive = has_any(body, Kind::Call),
          .can_fail = has_any(body, Kind::Check) || has_any(body, Kind::Allocate),
          .allocates = has_any(body, Kind::Allocate),
          .has_scratch = has_any(body, Kind::HasScratch) || nest::any_statement(body, carves_scratch),
          .group_size = kernel.group_size,
          .step = kernel.step,
          .site = kernel.site,
          .foreign = kernel.foreign};
}

bool is_tangled(const nest::Kernel& kernel) {
  const auto leaves_barriers = [&](const Statement& loop) {
    return nest::is_loop(loop) && has_any(loop.body(), Kind::Barrier) &&
           (has_any(loop.body(), Kind::Check) || has_any(loop.body(), Kind::Stop));
  };
  const nest::Block& body = kernel.function.body;
  return (has_any(body, Kind::Barrier) && has_any(body, Kind::Loop)) || nest::any_statement(body, leaves_barriers);
}

}  // namespace weft::compile
