#include "ops/elementwise.hpp"

#include <algorithm>

#include "ops/staging.hpp"

namespace weft::ops {
namespace {

using ScalarFunction = std::function<Id(const Ids&)>;

std::string spelling_of(ScalarOp op) {
  switch (op) {
    case ScalarOp::Add: return "'+'";
    case ScalarOp::Sub:
    case ScalarOp::Neg: return "'-'";
    case ScalarOp::Mul: return "'*'";
    case ScalarOp::Div:
    case ScalarOp::FloorDiv: return "division";
    case ScalarOp::Rem:
    case ScalarOp::FloorMod: return "the remainder";
    case ScalarOp::Pow: return "the power";
    case ScalarOp::And: return "'&'";
    case ScalarOp::Or: return "'|'";
    case ScalarOp::Xor: return "'^'";
    case ScalarOp::Not: return "'!'";
    case ScalarOp::Shl: return "'<<'";
    case ScalarOp::Shr: return "'>>'";
    case ScalarOp::Eq: return "'=='";
    case ScalarOp::Ne: return "'!='";
    case ScalarOp::Lt: return "'<'";
    case ScalarOp::Le: return "'<='";
    case ScalarOp::Select: return "where";
    default: return std::string(name_of(op));
  }
}

/// One lifted operation, which remembers its whole operands for the sake of errors.
class Lifter {
 public:
  Lifter(Builder& builder, std::string_view name, const Values& operands, const ScalarFunction& function)
      : builder_(builder), name_(name), operands_(operands), function_(function) {}

  Value over(const Values& operands) const {
    const auto any = [&](auto test) { return std::any_of(operands.begin(), operands.end(), test); };
    if (any(std::mem_fn(&Value::holds_arrays))) return over_parts(operands);
    if (any(std::mem_fn(&Value::is_array))) return over_axes(operands);
    if (any(std::not_fn(std::mem_fn(&Value::is_leaf)))) return over_parts(operands);
    const SiteKeeper keeper(builder_);
    return Value::of(function_(leaves(operands)));
  }

 private:
  Value over_axes(const Values& operands) const {
    Ids sizes;
    for (const Value& operand : operands) {
      Ids own = extents(builder_, operand);
      const std::size_t shared = std::min(own.size(), sizes.size());
      const Ids met = same_sizes(builder_, drop(sizes, sizes.size() - shared), drop(own, own.size() - shared));
      if (own.size() > sizes.size()) sizes = std::move(own);
      std::copy_backward(met.begin(), met.end(), sizes.end());
    }
    return tabulate(builder_, name_, sizes, [&](const Ids& indices) {
      Values elements;
      for (const Value& operand : operands) elements.push_back(repeated_at(builder_, operand, indices));
      return over(elements);
    });
  }

  Value over_parts(const Values& operands) const {
    const Value& model = *std::find_if_not(operands.begin(), operands.end(), std::mem_fn(&Value::is_leaf));
    Value result{model.form, 0, {}, {}, model.names};
    for (std::size_t position = 0; position < model.parts.size(); ++position) {
      Values parts;
      for (const Value& operand : operands) parts.push_back(part_of(operand, model, position));
      result.parts.push_back(over(parts));
    }
    if (model.parts.empty()) {
      for (const Value& operand : operands) require_same_form(operand, model);
    }
    return result;
  }

  const Value& part_of(const Value& operand, const Value& model, std::size_t position) const {
    require_same_form(operand, model);
    if (operand.is_leaf()) return operand;
    if (model.form == Form::Tuple) return operand.parts[position];
    const std::optional<std::size_t> found = operand.position_of(model.names[position]);
    if (!found) mismatch();
    return operand.parts[*found];
  }

  void require_same_form(const Value& operand, const Value& model) const {
    if (!operand.is_leaf() && (operand.form != model.form || operand.parts.size() != model.parts.size())) mismatch();
  }

  [[noreturn]] void mismatch() const {
    fail(builder_, "{} cannot match the parts of {}", name_, type_names(builder_, operands_));
  }

  Builder& builder_;
  std::string_view name_;
  const Values& operands_;
  const ScalarFunction& function_;
};

std::string_view domain_of(ScalarOp op) {
  if (!accepts(op, ScalarType::I64)) return "floats";
  if (accepts(op, ScalarType::F64)) return "numbers";
  return accepts(op, ScalarType::Bool) ? "integers or bool" : "integers";
}

/// How to give the operands at two positions one type. Where either cast may be the right one, it names both.
std::string cast_advice(const Builder& builder, ScalarOp op, const Ids& scalars, std::size_t early, std::size_t late) {
  constexpr std::string_view kOfTwo[] = {"left", "right"};
  constexpr std::string_view kOfThree[] = {"first", "second", "third"};
  const auto type = [&](std::size_t position) { return builder.type(scalars[position]).element; };
  const auto cast = [&](std::size_t position, std::size_t model) {
    return fmt::format("the {} one with {}(...)", scalars.size() == 2 ? kOfTwo[position] : kOfThree[position],
                       name_of(type(model)));
  };
  const auto generality = [&](std::size_t position) {
    return is_float(type(position)) ? 2 : is_integer(type(position)) ? 1 : 0;
  };
  if ((op == ScalarOp::Shl || op == ScalarOp::Shr) && is_integer(type(early))) return cast(late, early);
  if (generality(early) == generality(late)) return cast(late, early) + ", or " + cast(early, late);
  return generality(early) < generality(late) ? cast(early, late) : cast(late, early);
}

/// `shown` are the operands as the user wrote them.
void check_types(const Builder& builder, std::string_view name, ScalarOp op, const Ids& scalars, const Values& shown) {
  const bool has_condition = op == ScalarOp::Select;
  if (has_condition && builder.type(scalars[0]).element != ScalarType::Bool) {
    fail(builder, "the condition of {} must be bool, but is {}", name, type_name(builder, shown[0]));
  }
  const ScalarType type = builder.type(scalars.back()).element;
  for (std::size_t position = has_condition ? 1 : 0; position < scalars.size(); ++position) {
    if (builder.type(scalars[position]).element == type) continue;
    fail(builder, "{} needs operands of one type, but got {}; convert {}", name, type_names(builder, shown),
         cast_advice(builder, op, scalars, position, scalars.size() - 1));
  }
  if (!accepts(op, type)) fail(builder, "{} takes {}, but got {}", name, domain_of(op), type_names(builder, shown));
}

Id guarded(Builder& builder, ScalarOp op, Ids operands) {
  const ScalarType type = builder.type(operands.back()).element;
  const bool divides =
      op == ScalarOp::Div || op == ScalarOp::Rem || op == ScalarOp::FloorDiv || op == ScalarOp::FloorMod;
  const auto zero = [&] { return builder.constant(Scalar::of_int(type, 0)); };
  if (divides && is_integer(type)) {
    const Id is_nonzero = builder.scalar(ScalarOp::Ne, {operands[1], zero()});
    operands[1] = builder.check(is_nonzero, operands[1], "division by zero: {} is divided by 0", {operands[0]});
  } else if (op == ScalarOp::Pow && is_signed(type)) {
    operands[1] = builder.check(is_at_most(builder, zero(), operands[1]), operands[1],
                                "negative exponent: the integer {} is raised to {}", operands);
  }
  return builder.scalar(op, std::move(operands));
}

Value compare_swapped(Builder& builder, std::string_view name, ScalarOp op, const Values& operands) {
  return lift(builder, name, operands, [&](const Ids& scalars) {
    check_types(builder, name, op, scalars, operands);
    return builder.scalar(op, {scalars[1], scalars[0]});
  });
}

}  // namespace

Value lift(Builder& builder, std::string_view name, const Values& operands, const ScalarFunction& function) {
  return Lifter(builder, name, operands, function).over(operands);
}

Value apply(Builder& builder, ScalarOp op, const Values& operands) {
  const std::string name = spelling_of(op);
  if (std::ssize(operands) != arity(op)) {
    fail(builder, "{} takes {} argument{}, but got {}", name, arity(op), arity(op) == 1 ? "" : "s", operands.size());
  }
  return lift(builder, name, operands, [&](const Ids& scalars) {
    check_types(builder, name, op, scalars, operands);
    return guarded(builder, op, scalars);
  });
}

Id apply_to_scalars(Builder& builder, ScalarOp op, Ids operands) {
  Values values;
  for (const Id operand : operands) values.push_back(Value::of(operand));
  return apply(builder, op, values).leaf;
}

Value divide_flooring(Builder& builder, const Value& left, const Value& right) {
  const Values operands{left, right};
  return lift(builder, "'/'", operands, [&](const Ids& scalars) {
    check_types(builder, "'/'", ScalarOp::Div, scalars, operands);
    return guarded(builder, is_float(builder.type(scalars[0]).element) ? ScalarOp::Div : ScalarOp::FloorDiv, scalars);
  });
}

Value greater(Builder& builder, const Value& left, const Value& right) {
  return compare_swapped(builder, "'>'", ScalarOp::Lt, {left, right});
}

Value greater_equal(Builder& builder, const Value& left, const Value& right) {
  return compare_swapped(builder, "'>='", ScalarOp::Le, {left, right});
}

Value cast(Builder& builder, ScalarType to, const Value& value) {
  const std::vector<ir::Type> types = leaf_types(type_of(builder, value));
  if (std::all_of(types.begin(), types.end(), [&](ir::Type type) { return type.element == to; })) return value;
  return lift(builder, name_of(to), {value}, [&](const Ids& scalars) { return builder.cast(to, scalars[0]); });
}

Value where(Builder& builder, const Value& condition, const Value& then, const Value& otherwise) {
  return apply(builder, ScalarOp::Select, {condition, then, otherwise});
}

}  // namespace weft::ops
