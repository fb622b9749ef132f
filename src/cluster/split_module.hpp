#pragma once

#include "cluster/distributed_program.hpp"
#include "ir/module.hpp"

namespace weft::cluster {

/// Turns a module that has been fused into the one that every process runs. Its foreign steps use the network.
///
/// The entry point takes the arguments, then the total rows of each that arrives as a block, then the process's rank.
/// It gives the results, then a token.
ir::Module split_module(const ir::Module& module, const Distribution& distribution,
                        const std::shared_ptr<Network>& network);

}  // namespace weft::cluster
