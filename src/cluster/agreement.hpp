#pragma once

#include <vector>

#include "cluster/communicator.hpp"
#include "ir/module.hpp"
#include "runtime/datum.hpp"

// Processes that were given different things would compute nonsense together, so they compare first.

namespace weft::cluster {

/// Something that must be the same on all processes.
struct Claim {
  std::string subject;  ///< "the program"
  std::string digest;   ///< Empty if this process cannot tell, which agrees with anything.
};

Claim claim_program(const ir::Module& module, Math math, std::int64_t split_from);
/// Adds the claims for an argument that each process has whole. Of a large array, a sample is compared.
void claim_whole(std::vector<Claim>& claims, const std::string& name, const runtime::Datum& datum);

/// Throws an Error that names the first subject that differs. Lists may differ in length only after that.
void require_same(Communicator& communicator, const std::vector<Claim>& claims);

}  // namespace weft::cluster
