#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "cluster/communication.hpp"
#include "cluster/communicator.hpp"

namespace weft::cli {

/// What all processes sent during one run.
struct Communications {
  struct Place {
    cluster::Communication total;
    std::int64_t most_bytes = 0;  ///< From one process.
    std::int64_t most_messages = 0;
  };

  int processes = 1;
  std::vector<Place> places;  ///< Those that the run came to.
};

/// From each process's counts before and after the run. All of them call it together.
Communications count_communications(cluster::Communicator& cluster, const std::vector<cluster::Communication>& before,
                                    const std::vector<cluster::Communication>& after);

std::string to_text(const Communications& communications);
nlohmann::json to_json(const Communications& communications);

}  // namespace weft::cli
