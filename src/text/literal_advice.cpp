#include "text/literal_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/library.hpp"
#include "text/operators.hpp"
#include "text/wording.hpp"

namespace weft::text {
namespace {

// These bound how long an error takes to report.
constexpr int kMostTrials = 24;
constexpr std::size_t kMostSteps = 500'000;

constexpr std::string_view kErrorLabel = ": error: ";

/// A literal that may be the cause.
struct Suspect {
  const Expr* expr;
  SitePtr site;
  std::string spelling;  ///< Empty unless it is one number or name.
  ScalarType type;
};

struct Outcome {
  std::string error_place;  ///< Empty after a success.
  std::size_t steps;
};

Outcome stage_with(const Evaluator::ElementHook& hook, std::size_t program_size,
                   const std::function<void(Evaluator&)>& stage_entry) {
  ir::Builder builder;
  Stage stage(builder);
  Evaluator evaluator(stage, program_size);
  evaluator.hook_elements(hook);
  try {
    stage_entry(evaluator);
  } catch (const Error& error) {
    const std::string_view text = error.what();
    return {std::string(text.substr(0, text.find(kErrorLabel))), evaluator.steps()};
  }
  return {"", evaluator.steps()};
}

Suspect suspect_at(const Code& code, const Expr& expr, TermPtr literal) {
  const bool is_name = expr.kind == Expr::Kind::Local || expr.kind == Expr::Kind::Global;
  const bool is_number = literal->kind == Term::Kind::Number &&
                         (expr.children.empty() || (expr.kind == Expr::Kind::Operator && expr.children.size() == 1));
  return {&expr, site_at(code.owner->source, expr.position),
          abridged(is_name     ? expr.text
                   : is_number ? literal->text
                               : ""),
          literal->sketch.leaf.type};
}

bool mentions(std::string_view message, ScalarType type) {
  return message.find(name_of(type)) != std::string_view::npos;
}

/// The types that the message suggests for a literal that is now `own`.
std::vector<ScalarType> types_to_try(std::string_view message, ScalarType own) {
  if (!mentions(message, own)) return {};
  std::vector<ScalarType> types;
  for (const ScalarType type : kScalarTypes) {
    const bool can_hold = is_float(type) || (is_integer(type) && is_integer(own));
    if (type != own && can_hold && mentions(message, type)) types.push_back(type);
  }
  if (types.empty() && is_integer(own)) types.push_back(ScalarType::F64);  // It met a decimal or a function of floats.
  return types;
}

std::string note_on(const Suspect& suspect, ScalarType type) {
  const std::string fix = suspect.spelling.empty() ? fmt::format("put {}(...) around it", name_of(type))
                                                   : fmt::format("write {}({})", name_of(type), suspect.spelling);
  std::string note = describe_error(
      suspect.site, fmt::format("this literal has no context, so it is {}; {}", name_of(suspect.type), fix));
  return '\n' + note.replace(position_of(*suspect.site).size(), kErrorLabel.size(), ": note: ");
}

}  // namespace

std::string advice_on_literals(std::string_view error, std::size_t program_size,
                               const std::function<void(Evaluator&)>& stage_entry) {
  std::string_view message = error.substr(std::min(error.find(kErrorLabel), error.size()));
  message = message.substr(0, message.find('\n'));
  if (!mentions(message, ScalarType::I64) && !mentions(message, ScalarType::F64)) return "";

  std::vector<Suspect> suspects;
  std::unordered_set<const Expr*> seen;
  const auto record = [&](Stage&, const Code& code, const Expr& expr, TermPtr value) {
    if (value->is_numeric() && !value->has_unknown && seen.insert(&expr).second) {
      suspects.push_back(suspect_at(code, expr, value));
    }
    return value;
  };
  const Outcome original = stage_with(record, program_size, stage_entry);
  if (original.error_place.empty()) return "";

  int trials = 0;
  std::size_t steps = original.steps;
  std::ranges::reverse(suspects);  // The nearest to the error first.
  for (const Suspect& suspect : suspects) {
    for (const ScalarType type : types_to_try(message, suspect.type)) {
      if (++trials > kMostTrials || steps > kMostSteps) return "";
      const auto with_cast = [&](Stage& stage, const Code&, const Expr& expr, TermPtr value) {
        return &expr == suspect.expr ? cast(stage, type, value) : value;
      };
      const Outcome trial = stage_with(with_cast, program_size, stage_entry);
      const bool gets_further = trial.error_place != original.error_place && trial.steps > original.steps;
      if (trial.error_place.empty() || gets_further) return note_on(suspect, type);
      steps += trial.steps;
    }
  }
  return "";
}

}  // namespace weft::text
