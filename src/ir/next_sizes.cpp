#include "ir/next_sizes.hpp"

namespace weft::ir {

Id NextSizes::of(Id array, int axis) {
  // Each branch of a chain may double the paths.
  constexpr int kMostSteps = 256;
  steps_left_ = kMostSteps;
  return follow(array, axis);
}

Id NextSizes::follow(Id array, int axis) {
  const Id known = builder_[array].shape[axis];
  if (known != Id::None && builder_[known].kind == Kind::Size && !builder_.in_scope(known)) {
    axis = builder_[known].position;
    array = builder_[known].operands[0];
  }
  if (const auto found = supposed_.find({array, axis}); found != supposed_.end()) return found->second;
  const Node& node = builder_[array];
  if (const Id size = direct_(array, axis); size != Id::None || node.kind != Kind::Result || --steps_left_ < 0)
    return size;
  const Node& form = builder_[node.operands[0]];
  if (form.kind == Kind::For || form.kind == Kind::While) return through_loop(form, node.position, axis);
  if (form.kind != Kind::If) return Id::None;
  const auto side = [&](int which) {
    return follow(builder_.module()[form.regions[which]].results[node.position], axis);
  };
  const Id size = side(0);
  return size != Id::None && size == side(1) ? size : Id::None;
}

Id NextSizes::through_loop(const Node& loop, int state, int axis) {
  const int position = state + (loop.kind == Kind::For ? 1 : 0);
  const Id size = follow(loop.operands[position], axis);
  if (size == Id::None) return size;
  const Region& body = builder_.module()[loop.regions.back()];
  const std::pair param(body.params[position], axis);
  supposed_[param] = size;
  const bool is_kept = follow(body.results[state], axis) == size;
  supposed_.erase(param);
  return is_kept ? size : Id::None;
}

}  // namespace weft::ir
