#include "gpu/source_regions.hpp"

#include "nest/work_items.hpp"

namespace weft::gpu::source {

using nest::Kind;
using nest::Statement;

namespace {

enum class Stretch : std::uint8_t { Plain, Chooses, Diverges };

/// Whether it can end the kernel, or decide which barrier comes next.
bool chooses(const Statement& statement) {
  const Kind kind = statement.kind;
  if (kind == Kind::Check || kind == Kind::Stop || kind == Kind::Barrier) return true;
  return kind != Kind::Guard && std::ranges::any_of(statement.blocks, [](const nest::Block& block) {
           return std::ranges::any_of(block, chooses);
         });
}

}  // namespace

std::vector<bool> needs_rejoin(const nest::Block& block, bool is_whole_kernel) {
  std::vector<bool> needs(block.size() + 1);
  if (!nest::has_any(block, Kind::Barrier)) return needs;
  // Something chose to enter the block, and will choose what follows it.
  Stretch stretch = Stretch::Chooses;
  // Past a kernel's last barrier, work-items may also leave one by one.
  std::size_t together = block.size();
  while (is_whole_kernel && !nest::holds_barrier(block[together - 1])) --together;
  for (std::size_t k = 0; k < block.size(); ++k) {
    const Statement& statement = block[k];
    if (nest::is_barrier(statement)) {
      stretch = Stretch::Plain;
    } else if (const bool is_choice = statement.kind == Kind::Continue || chooses(statement);
               is_choice || !statement.blocks.empty() || statement.kind == Kind::Store) {
      const Stretch own = is_choice && k < together ? Stretch::Chooses : Stretch::Diverges;
      needs[k] = stretch != Stretch::Plain && stretch != own;
      stretch = own;
    }
  }
  needs.back() = stretch == Stretch::Diverges && !is_whole_kernel;
  return needs;
}

}  // namespace weft::gpu::source
