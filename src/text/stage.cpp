#include "text/stage.hpp"

#include <fmt/format.h>

#include "support/deep_stack.hpp"

namespace weft::text {
namespace {

constexpr std::size_t kMaxScopes = 5000;

}  // namespace

std::size_t Unknowns::add(Wish wish) {
  sets_.push_back({sets_.size(), wish});
  return sets_.size() - 1;
}

std::size_t Unknowns::root(std::size_t unknown) {
  while (sets_[unknown].parent != unknown) unknown = sets_[unknown].parent = sets_[sets_[unknown].parent].parent;
  return unknown;
}

void Unknowns::learn(std::size_t unknown, Wish wish) {
  Wish& known = sets_[root(unknown)].wish;
  known = merge(known, wish);
}

void Unknowns::join(std::size_t left, std::size_t right) {
  learn(left, wish(right));
  const std::size_t parent = root(left);
  sets_[root(right)].parent = parent;
}

Stage::Scope::Scope(Stage& stage, Kind kind) : stage_(stage) {
  if (stage.scopes_.size() > kMaxScopes) {
    stage.give_up(
        fmt::format("branches, loops and operations are nested too deeply (over {} levels); "
                    "does a function call itself without end?",
                    kMaxScopes));
  }
  OpenScope scope = stage.scopes_.back();
  if (kind == Kind::Function || kind == Kind::TopLevel) scope = {.horizon = stage.scopes_.size()};
  scope.serial = ++stage.last_serial_;
  scope.probing |= kind == Kind::Probe;
  scope.repeated |= kind != Kind::Branch && kind != Kind::TopLevel;
  stage.scopes_.push_back(scope);
}

void Stage::give_up(std::string_view message) const { throw LimitReached(describe_error(builder.site(), message)); }

void Stage::require_stack() const {
  if (deep_stack_is_full()) give_up("the program is nested too deeply");
}

void Stage::remember(TermPtr key, TermPtr value) { memories_[key] = {value, scopes_.size() - 1, scope_serial()}; }

TermPtr Stage::recall(TermPtr key) const {
  const auto found = memories_.find(key);
  if (found == memories_.end()) return nullptr;
  const Memory& memory = found->second;
  const bool is_visible = memory.depth >= scopes_.back().horizon && memory.depth < scopes_.size();
  return is_visible && scopes_[memory.depth].serial == memory.serial ? memory.value : nullptr;
}

}  // namespace weft::text
