#include "cluster/split_module.hpp"

#include "cluster/partial_totals.hpp"
#include "cluster/splitter.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

Module split_module(const Module& module, const Distribution& distribution, const std::shared_ptr<Network>& network) {
  const Module source = find_partial_totals(module, network->communicator.size(), distribution.split_from);
  Builder builder;
  Shared shared{{source, builder}, network, {source, builder, distribution.split_from}};
  Parts arguments = mapped(source.entry().params, [&](Id id) { return Part{builder.parameter(source[id].type)}; });
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (!builder.type(arguments[k].local).is_array()) continue;
    const bool is_block = distribution.arrives_as_block[k];
    arguments[k].axis = {is_block ? builder.parameter({}) : builder.size(arguments[k].local, 0),
                         builder.boolean(is_block)};
  }
  const Id rank = builder.parameter({});

  const RegionId body = source[FunctionId::Entry].body;
  Splitter splitter(shared, body, rank, builder.literal({builder.boolean(true)}), builder.i64(0));
  const Parts parts = splitter.expand(body, arguments);
  Ids results;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const Id id = source[body].results[k];
    const bool is_array = source[id].type.is_array();
    builder.set_site(source[id].site);
    results.push_back(is_array && distribution.leaves_as_blocks
                          ? splitter.own_rows(parts[k], {parts[k].axis.rows, builder.boolean(true)})
                          : splitter.whole(id, "as a result"));
  }
  const Id token = splitter.process.token();
  Splitter::define_functions(shared);
  return builder.finish(joined(results, {token}));
}

}  // namespace weft::cluster
