#include "cli/communications.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/explanation.hpp"
#include "text/wording.hpp"

namespace weft::cli {

Communications count_communications(cluster::Communicator& cluster, const std::vector<cluster::Communication>& before,
                                    const std::vector<cluster::Communication>& after) {
  struct Counts {
    std::int64_t times;
    std::int64_t bytes;
    std::int64_t messages;
  };
  Communications communications{cluster.size(), {}};
  for (std::size_t i = 0; i < after.size(); ++i) {
    Communications::Place place{{after[i].site, after[i].kind, after[i].reason}};
    const Counts mine{after[i].times - before[i].times, after[i].bytes - before[i].bytes,
                      after[i].messages - before[i].messages};
    for (const Counts& each : cluster.all_gather(mine)) {
      place.total.times = std::max(place.total.times, each.times);
      place.total.bytes += each.bytes;
      place.total.messages += each.messages;
      place.most_bytes = std::max(place.most_bytes, each.bytes);
      place.most_messages = std::max(place.most_messages, each.messages);
    }
    if (place.total.times > 0) communications.places.push_back(std::move(place));
  }
  return communications;
}

std::string to_text(const Communications& communications) {
  std::string text;
  std::int64_t bytes = 0;
  for (const Communications::Place& place : communications.places) {
    const cluster::Communication& total = place.total;
    text += fmt::format("communication: {}{}\n  {}\n  {}: {} sent in {}, at most {} by one process\n\n", total.kind,
                        total.site ? " at " + position_of(*total.site) : "", total.reason,
                        text::counted(total.times, "time"), text::counted(total.bytes, "byte"),
                        text::counted(total.messages, "message"), text::counted(place.most_bytes, "byte"));
    bytes += total.bytes;
  }
  if (communications.processes == 1) return text + "There was 1 process, which sent nothing.\n\n";
  return text + fmt::format("The {} processes sent {}. The kernels and transfers are those of the first.\n\n",
                            communications.processes, text::counted(bytes, "byte"));
}

nlohmann::json to_json(const Communications& communications) {
  nlohmann::json places = nlohmann::json::array();
  for (const Communications::Place& place : communications.places) {
    places.push_back({{"kind", place.total.kind},
                      {"reason", place.total.reason},
                      {"position", position_json(place.total.site)},
                      {"times", place.total.times},
                      {"bytes", place.total.bytes},
                      {"messages", place.total.messages},
                      {"most_bytes", place.most_bytes},
                      {"most_messages", place.most_messages}});
  }
  return {{"processes", communications.processes}, {"communications", places}};
}

}  // namespace weft::cli
