#include "cluster/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/printer.hpp"
#include "runtime/transfers.hpp"
#include "support/deep_stack.hpp"
#include "support/digest.hpp"

namespace weft::cluster {
namespace {

using Digest = std::array<char, kDigestLength>;

std::vector<Digest> gather_digests(Communicator& communicator, std::string_view text) {
  Digest mine{};
  text.copy(mine.data(), mine.size());
  return communicator.all_gather(mine);
}

/// Data that is not on the host is not fetched for this.
std::string digest_of_elements(const runtime::Datum& datum) {
  constexpr std::size_t kPieces = 16;
  constexpr std::size_t kPieceBytes = 4096;
  if (datum.rank == 0) return digest_of({to_string(datum.scalar)});
  if (!datum.storage || runtime::is_tracked(*datum.storage)) return "";
  const std::string_view bytes(reinterpret_cast<const char*>(datum.data()), datum.count() * byte_size(datum.element()));
  if (bytes.size() <= kPieces * kPieceBytes) return digest_of({bytes});
  std::string digest;
  for (std::size_t piece = 0; piece < kPieces; ++piece)
    digest = digest_of({digest, bytes.substr((bytes.size() - kPieceBytes) * piece / (kPieces - 1), kPieceBytes)});
  return digest;
}

}  // namespace

Claim claim_program(const ir::Module& module, Math math, std::int64_t split_from) {
  std::string text;
  on_deep_stack([&] { text = ir::to_string(module); });
  return {"the program", digest_of({text, fmt::format("{} {}", static_cast<int>(math), split_from)})};
}

void claim_whole(std::vector<Claim>& claims, const std::string& name, const runtime::Datum& datum) {
  claims.push_back({"the shape of " + name, digest_of({fmt::format("{}", fmt::join(datum.shape(), ","))})});
  claims.push_back({"the value of " + name, digest_of_elements(datum)});
}

void require_same(Communicator& communicator, const std::vector<Claim>& claims) {
  std::string all;
  for (const Claim& claim : claims) all += claim.digest + ',';
  const std::vector<Digest> totals = gather_digests(communicator, digest_of({all}));
  if (std::ranges::count(totals, totals.front()) == std::ssize(totals)) return;
  for (const Claim& claim : claims) {
    const std::vector<Digest> digests = gather_digests(communicator, claim.digest);
    const auto is_known = [](const Digest& digest) { return digest != Digest{}; };
    const auto first = std::ranges::find_if(digests, is_known);
    const auto other =
        std::find_if(first, digests.end(), [&](const Digest& each) { return is_known(each) && each != *first; });
    if (other == digests.end()) continue;
    fail_at(nullptr, fmt::format("{} must be the same on all processes, but differs between process {} and process {}",
                                 claim.subject, first - digests.begin(), other - digests.begin()));
  }
}

}  // namespace weft::cluster
