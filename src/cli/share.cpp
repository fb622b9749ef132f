#include "cli/share.hpp"

#include <fmt/core.h>

#include <deque>

#include "cli/arguments.hpp"
#include "cli/block_files.hpp"
#include "cluster/local_share.hpp"

namespace weft::cli {
namespace {

using runtime::Datum;

std::vector<cluster::Claim> claims_of(const text::Entry& entry, const Datum* leaf, cluster::Claim program) {
  std::vector<cluster::Claim> claims = {std::move(program)};
  for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
    const text::Parameter& parameter = entry.parameters[i];
    const std::string name =
        parameter.name.empty() ? fmt::format("argument {}", i + 1) : fmt::format("the argument '{}'", parameter.name);
    for (const Datum* end = leaf + parameter.sizes.size(); leaf != end; ++leaf) claim_whole(claims, name, *leaf);
  }
  return claims;
}

void narrow_to(Datum& array, cluster::Rows rows) {
  array.sizes[0] = rows.begin;
  array.offset += array.count();
  array.sizes[0] = rows.count();
}

}  // namespace

Share::Share(ir::Module module, const Request& request)
    : cluster_(*request.cluster),
      module_(std::move(module)),
      options_(cluster::with_local_share(request.options, cluster_.seat())),
      distribution_{.split_from = request.split_from ? *request.split_from : cluster::default_split_from()},
      claim_(cluster::claim_program(module_, options_.math, distribution_.split_from)) {
  compile::check_options(options_);
  for (const ir::Id id : module_.entry().params) distribution_.arrives_as_block.push_back(module_[id].type.is_array());
}

std::vector<Datum> Share::read_inputs(const text::Entry& entry, const Request& request) {
  require_same(cluster_, {claim_});
  // Until the arguments have been compared, an array with the whole shape and no storage stands for each block.
  std::deque<Datum> blocks;
  const FileReader read = [&](const io::FileName& name, const ops::ValueType& type) {
    FilePart part = read_part(cluster_, name, type, request.files, distribution_.split_from);
    if (!part.total_rows) return part.leaves;
    for (Datum& leaf : part.leaves) {
      blocks.push_back(leaf);
      leaf.storage = {};
      leaf.sizes[0] = *part.total_rows;
    }
    return part.leaves;
  };
  std::vector<Datum> inputs = read_arguments(entry, std::span(request.operands).subspan(1), read);
  require_same(cluster_, claims_of(entry, inputs.data(), claim_));

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Datum& input = inputs[i];
    distribution_.arrives_as_block[i] = input.rank > 0 && (!input.storage || input.count() >= distribution_.split_from);
    if (!distribution_.arrives_as_block[i]) continue;
    if (input.storage) {
      narrow_to(input, cluster::block_of(input.sizes[0], cluster_.rank(), cluster_.size()));
    } else {
      input = std::move(blocks.front());
      blocks.pop_front();
    }
  }
  return inputs;
}

const cluster::DistributedProgram& Share::program() {
  return programs_.try_emplace(distribution_.arrives_as_block, module_, options_, cluster_, distribution_)
      .first->second;
}

}  // namespace weft::cli
