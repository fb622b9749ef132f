#include "cluster/distributed_program.hpp"

#include <fmt/format.h>

#include <numeric>

#include "cluster/movement.hpp"
#include "cluster/split_module.hpp"
#include "compile/settings.hpp"
#include "ir/foreign.hpp"
#include "ir/verifier.hpp"
#include "runtime/float_environment.hpp"
#include "support/deep_stack.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

namespace {

using runtime::Datum;

/// The passes up to fusion, alike for all devices, so that all processes come to communicate alike. Every pass then
/// runs on each process's module, as on any other.
passes::Settings fusion_only(const compile::Options& options) {
  passes::Settings settings = compile::resolve(options).passes;
  settings.for_devices = false;
  settings.keeps_borders = true;
  append<std::string>(settings.disabled, {"unflatten", "test-ahead", "stage-entries", "slices", "delay"});
  return settings;
}

Datum number(std::int64_t value) { return {Scalar::of_int(ScalarType::I64, value)}; }

/// Gives the block the rows that block_of says, and returns the total. A block without rows takes on the others' shape.
std::int64_t even_out(Line& line, Datum& block, std::size_t position) {
  const Numbers shapes = line.all_gather(Numbers(block.shape().begin(), block.shape().end()));
  const auto shape_of = [&](int rank) {
    return std::span(shapes).subspan(std::size_t{1} * rank * block.rank, block.rank);
  };
  Numbers starts{0};
  int model = 0;
  for (int rank = 0; rank < line.size(); ++rank) {
    const std::int64_t rows = shape_of(rank)[0];
    if (starts.back() == 0 && rows > 0) model = rank;
    starts.push_back(starts.back() + rows);
    if (rows == 0 || std::ranges::equal(shape_of(rank).subspan(1), shape_of(model).subspan(1))) continue;
    fail_at(nullptr,
            fmt::format(
                "the blocks of argument {} do not fit together: process {} has the shape [{}], and process {} has [{}]",
                position + 1, model, fmt::join(shape_of(model), ", "), rank, fmt::join(shape_of(rank), ", ")));
  }
  const RowsOf held = [&](int rank) { return Rows{starts[rank], starts[rank + 1]}; };
  const RowsOf wanted = [&](int rank) { return block_of(starts.back(), rank, line.size()); };
  std::ranges::copy(shape_of(model).subspan(1), block.sizes.begin() + 1);
  bool is_even = true;
  for (int rank = 0; rank < line.size(); ++rank) is_even = is_even && held(rank) == wanted(rank);
  if (is_even) return starts.back();

  Datum even = block;
  even.sizes[0] = 1;
  const std::int64_t row_bytes = even.count() * byte_size(even.element());
  even.sizes[0] = wanted(line.rank()).count();
  even.offset = 0;
  even.storage = runtime::try_allocate(even.sizes[0] * row_bytes);
  if (!even.storage)
    fail_at(nullptr, fmt::format("out of memory: cannot allocate a block of argument {}", position + 1));
  runtime::fetch(block);
  move_rows(line, {block.data(), row_bytes}, held, {even.data(), row_bytes}, wanted);
  block = std::move(even);
  return starts.back();
}

}  // namespace

DistributedProgram::DistributedProgram(ir::Module module, const compile::Options& options, Communicator& communicator,
                                       const Distribution& distribution)
    : network_(std::make_shared<Network>(communicator)), distribution_(distribution) {
  const ir::Ids params = module.entry().params;
  distribution_.arrives_as_block.resize(params.size());
  for (std::size_t k = 0; k < params.size(); ++k)
    distribution_.arrives_as_block[k] = distribution_.arrives_as_block[k] && module[params[k]].type.is_array();
  arguments_ = &network_->account(nullptr, "rebalance", "the blocks of the arguments are measured, and made even");
  const passes::Settings settings = fusion_only(options);
  on_deep_stack([&] {
    const runtime::IeeeFloats ieee;
    ir::require_foreign_steps_outside_kernels(module);
    module = split_module(passes::optimise(std::move(module), settings), distribution_, network_);
    if (settings.verify) ir::verify(module);
  });
  local_.emplace(std::move(module), options);
}

DistributedProgram::~DistributedProgram() = default;

void DistributedProgram::run(std::span<const Datum> arguments, std::span<Datum> results) const {
  Communicator& communicator = network_->communicator;
  std::vector<Datum> inputs(arguments.begin(), arguments.end());
  std::vector<Datum> outputs(results.size() + 1);
  communicator.together([&] {
    Line line(communicator, *arguments_);
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      if (!distribution_.arrives_as_block[k]) continue;
      const std::int64_t rows = even_out(line, inputs[k], k);
      inputs.push_back(number(rows));
    }
    arguments_->times += line.was_used() ? 1 : 0;
    inputs.push_back(number(communicator.rank()));
    local_->run(inputs, outputs);
  });
  std::move(outputs.begin(), outputs.end() - 1, results.begin());
}

std::vector<Communication> DistributedProgram::communications() const { return network_->accounts(); }

}  // namespace weft::cluster
