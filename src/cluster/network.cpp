#include "cluster/network.hpp"

namespace weft::cluster {

void Line::counted(const std::function<void()>& communicate) {
  const std::int64_t bytes = communicator_.bytes_sent();
  const std::int64_t messages = communicator_.messages_sent();
  communicate();
  account_.bytes += communicator_.bytes_sent() - bytes;
  account_.messages += communicator_.messages_sent() - messages;
  was_used_ = was_used_ || communicator_.messages_sent() != messages;
}

void Line::exchange(const std::vector<std::span<const std::byte>>& sends,
                    const std::vector<std::span<std::byte>>& receives) {
  counted([&] { communicator_.exchange(sends, receives); });
  for (int peer = 0; peer < size(); ++peer) was_used_ = was_used_ || (peer != rank() && !receives[peer].empty());
}

void Line::exchange(const std::vector<Bytes>& parcels, std::vector<Bytes>& received) {
  exchange({parcels.begin(), parcels.end()}, {received.begin(), received.end()});
}

Numbers Line::swap_numbers(const Numbers& numbers) {
  Numbers told(numbers.size());
  std::vector<std::span<const std::byte>> sends;
  std::vector<std::span<std::byte>> receives;
  for (int peer = 0; peer < size(); ++peer) {
    sends.push_back(std::as_bytes(std::span(&numbers[peer], 1)));
    receives.push_back(std::as_writable_bytes(std::span(&told[peer], 1)));
  }
  exchange(sends, receives);
  return told;
}

void Line::all_gather(std::span<const std::byte> mine, std::span<std::byte> all) {
  counted([&] { communicator_.all_gather(mine, all); });
}

Communication& Network::account(const SitePtr& site, const std::string& kind, const std::string& reason) {
  const auto place = [](const SitePtr& of) { return of ? position_of(*of) : ""; };
  for (Communication& known : accounts_) {
    if (known.kind == kind && known.reason == reason && place(known.site) == place(site)) return known;
  }
  return accounts_.emplace_back(Communication{site, kind, reason});
}

}  // namespace weft::cluster
