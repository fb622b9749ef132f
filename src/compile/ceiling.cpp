#include "compile/ceiling.hpp"

#include "ir/walk.hpp"

namespace weft::compile {
namespace {

using nest::Id;

class Ceiling {
 public:
  Ceiling(const ir::Module& module, nest::Writer& out, const KnownValue& known)
      : module_(module), out_(out), known_(known) {}

  Id of(ir::Id id) {
    if (const Id value = known_(id); value != Id::None) return out_.cast(ScalarType::F64, value);
    if (--steps_left_ < 0) return Id::None;
    const ir::Node& node = module_[id];
    if (node.kind == ir::Kind::Param) return of_counter(node);
    if (is(id, ScalarOp::Sub)) return of_difference(node.operands[0], node.operands[1]);
    if (!is(id, ScalarOp::Min) && !is(id, ScalarOp::Add) && !is(id, ScalarOp::Max)) return Id::None;
    const Id x = of(node.operands[0]);
    const Id y = of(node.operands[1]);
    if (node.op == ScalarOp::Min) return least(x, y);
    return x == Id::None || y == Id::None ? Id::None : out_.compute(node.op, {x, y});
  }

 private:
  bool is(ir::Id id, ScalarOp op) const { return module_[id].kind == ir::Kind::Scalar && module_[id].op == op; }

  Id least(Id x, Id y) { return x == Id::None ? y : y == Id::None ? x : out_.min(x, y); }

  Id of_counter(const ir::Node& param) {
    const ir::Node* loop = param.position == 0 ? ir::counted_loop(module_, param.home) : nullptr;
    return loop != nullptr ? of(loop->operands[0]) : Id::None;
  }

  /// The two ends of a window move together, and one of them is often clamped.
  Id of_difference(ir::Id x, ir::Id y) {
    if (x == y) return out_.f64(0);
    if (--steps_left_ < 0) return Id::None;
    if (known_(x) != Id::None) return of(x);
    const ir::Ids& left = module_[x].operands;
    const ir::Ids& right = module_[y].operands;
    if (is(x, ScalarOp::Min) || is(y, ScalarOp::Max)) {
      const auto side = [&](int k) {
        return is(x, ScalarOp::Min) ? of_difference(left[k], y) : of_difference(x, right[k]);
      };
      const Id first = side(0);
      return least(first, side(1));
    }
    if (const auto shift = shift_of(x)) return moved(of_difference(shift->base, y), shift->adds, shift->distance);
    if (const auto shift = shift_of(y)) return moved(of_difference(x, shift->base), !shift->adds, shift->distance);
    return of(x);
  }

  /// A value plus or minus one that is known.
  struct Shift {
    ir::Id base;
    bool adds;
    ir::Id distance;
  };

  std::optional<Shift> shift_of(ir::Id id) const {
    const bool adds = is(id, ScalarOp::Add);
    if (!adds && !is(id, ScalarOp::Sub)) return std::nullopt;
    const ir::Ids& sides = module_[id].operands;
    if (known_(sides[1]) != Id::None) return Shift{sides[0], adds, sides[1]};
    if (adds && known_(sides[0]) != Id::None) return Shift{sides[1], adds, sides[0]};
    return std::nullopt;
  }

  Id moved(Id ceiling, bool up, ir::Id distance) {
    return ceiling == Id::None ? ceiling : out_.compute(up ? ScalarOp::Add : ScalarOp::Sub, {ceiling, of(distance)});
  }

  const ir::Module& module_;
  nest::Writer& out_;
  const KnownValue& known_;
  int steps_left_ = 32;
};

}  // namespace

Id ceiling_of(const ir::Module& module, nest::Writer& out, ir::Id size, const KnownValue& known) {
  return Ceiling(module, out, known).of(size);
}

}  // namespace weft::compile
