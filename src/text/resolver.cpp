#include "text/resolver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/deep_stack.hpp"
#include "text/cycles.hpp"
#include "text/library.hpp"
#include "text/wording.hpp"

namespace weft::text {
namespace {

/// Aliases of aliases can describe a type of exponential size.
constexpr int kMaxTypeParts = 10'000;
constexpr int kMaxTypeDepth = 200;

/// What to write for names from NumPy, C and Futhark.
constexpr std::pair<std::string_view, std::string_view> kForeignNames[] = {
    {"True", "true"},
    {"False", "false"},
    {"not", "!c"},
    {"pow", "x ** y"},
    {"powf", "x ** y"},
    {"power", "x ** y"},
    {"mod", "x % y"},
    {"fabs", "abs(x)"},
    {"fmin", "min(x, y)"},
    {"fmax", "max(x, y)"},
    {"minimum", "min(x, y) or min(a)"},
    {"maximum", "max(x, y) or max(a)"},
    {"clip", "min(max(x, low), high)"},
    {"ln", "log(x)"},
    {"float", "f32(x) or f64(x)"},
    {"int", "i32(x) or i64(x)"},
    {"zeros", "replicate(n, f32(0)), or the like for another type"},
    {"ones", "replicate(n, f32(1)), or the like for another type"},
    {"arange", "iota(n)"},
    {"range", "iota(n)"},
    {"cumsum", "scan((+), 0, a)"},
    {"cumprod", "scan((*), 1, a)"},
    {"bincount", "histogram((+), 0, bins, is, replicate(len(is), 1))"},
    {"flip", "reverse(a)"},
    {"roll", "rotate(-k, a)"},
    {"map2", "map(f, a, b)"},
    {"map3", "map(f, a, b, c)"},
    {"tabulate", "generate(n, f)"},
    {"reduce_by_index", "histogram(op, ne, bins, is, vs)"},
};

std::string help_with(std::string_view unknown, const std::vector<std::string_view>& known) {
  for (const auto& [name, spelling] : kForeignNames) {
    if (name == unknown) return fmt::format("; write {}", spelling);
  }
  return suggestion(unknown, known);
}

template <class Declaration>
void append_names(const Namespace<Declaration>& declared, std::vector<std::string_view>& names) {
  for (const auto& entry : declared) names.push_back(entry.first);
}

bool has_arrays(const TypeExpr& type) {
  return !type.sizes.empty() || std::ranges::any_of(type.members, [](auto* member) { return has_arrays(*member); });
}

/// Resolves one definition or alias. It throws the first Mistake.
class Resolver {
 public:
  Resolver(File& file, std::string function) : file_(file), function_(std::move(function)) {}

  void definition(Def& def, std::vector<const Def*>& references) {
    def_ = &def;
    references_ = &references;
    enter(def.code);
    const std::size_t mark = declared_.size();
    if (def.result != nullptr) def.result = annotation(*def.result);
    forget_since(mark);
    if (def.replacement == nullptr) expression(*def.code.body);
  }

  void alias(const Alias& alias) {
    expanding_ = {&alias};
    expand(*alias.type, file_, 0);
  }

 private:
  using Kind = Expr::Kind;

  struct Variable {
    std::size_t level;  ///< Of the function that declares it.
    int slot;
    std::size_t order;  ///< Its place in `declared_`.
  };

  struct Function {
    Code* code;
    std::map<std::pair<std::size_t, int>, int> copies;  ///< Its slot for each captured (level, slot).
  };

  [[noreturn]] void fail(const File& file, Position position, std::string message) const {
    throw Mistake{site_at(file.source, position, &file == &file_ ? function_ : ""), std::move(message)};
  }

  template <class Declaration>
  const Declaration* look_up(const Namespace<Declaration>& names, std::string_view name, const File& file,
                             Position position) const {
    const auto found = names.find(name);
    if (found == names.end()) return nullptr;
    const Visible<Declaration>& visible = found->second;
    if (visible.rival == nullptr) return visible.declaration;
    fail(file, position,
         fmt::format("'{}' is ambiguous: both {} and {} define it", name, visible.declaration->source->name,
                     visible.rival->source->name));
  }

  int declare(std::string_view name) {
    const int slot = functions_.back().code->slot_count++;
    variables_[name].push_back({functions_.size() - 1, slot, declared_.size()});
    declared_.push_back(name);
    return slot;
  }

  void forget_since(std::size_t mark) {
    for (; declared_.size() > mark; declared_.pop_back()) variables_[declared_.back()].pop_back();
  }

  /// The slot of a variable in the innermost function, or -1. Every lambda on the way captures it.
  int slot_of(std::string_view name) {
    const std::vector<Variable>& shadowing = variables_[name];
    if (shadowing.empty()) return -1;
    const Variable& variable = shadowing.back();
    int slot = variable.slot;
    for (std::size_t level = variable.level + 1; level < functions_.size(); ++level) {
      Code& code = *functions_[level].code;
      const auto [copy, is_new] =
          functions_[level].copies.try_emplace({variable.level, variable.slot}, code.slot_count);
      if (is_new) code.captures.push_back({slot, code.slot_count++});
      slot = copy->second;
    }
    return slot;
  }

  void enter(Code& code) {
    code.owner = def_;
    functions_.push_back({&code, {}});
    bind(code.params);
  }

  /// Parameters' names come before their types, so `a: f32[n]` can refer to a parameter `n` on either side of it.
  void bind(std::span<Param> params) {
    const std::size_t mark = declared_.size();
    for (const Param& param : params) pattern(*param.pattern, mark);
    for (Param& param : params) {
      if (param.type != nullptr) param.type = annotation(*param.type);
    }
  }

  void pattern(Pattern& bound, std::size_t mark) {
    for (Pattern* member : bound.members) pattern(*member, mark);
    if (bound.name.empty()) return;
    const std::vector<Variable>& shadowing = variables_[bound.name];
    if (!shadowing.empty() && shadowing.back().order >= mark) {
      fail(file_, bound.position, fmt::format("the name '{}' is bound twice", bound.name));
    }
    bound.slot = declare(bound.name);
  }

  TypeExpr* annotation(const TypeExpr& written) {
    type_parts_ = 0;
    TypeExpr* type = expand(written, file_, 0);
    bind_sizes(*type);
    return type;
  }

  void bind_sizes(TypeExpr& type) {
    for (SizeExpr& size : type.sizes) {
      if (size.kind != SizeExpr::Kind::Name) continue;
      size.slot = slot_of(size.name);
      size.binds = size.slot < 0;
      if (size.binds) size.slot = declare(size.name);
    }
    for (TypeExpr* member : type.members) bind_sizes(*member);
  }

  /// A copy of a type that is written in `home`, without aliases.
  TypeExpr* expand(const TypeExpr& written, const File& home, int depth) {
    if (++type_parts_ > kMaxTypeParts || depth > kMaxTypeDepth) fail(home, written.position, "this type is too large");
    TypeExpr* type = nullptr;
    if (written.kind == TypeExpr::Kind::Name) {
      type = expand_name(written, home, depth);
      type->sizes.insert(type->sizes.begin(), written.sizes.begin(), written.sizes.end());
    } else {
      type = &file_.types.emplace_back(written);
      for (TypeExpr*& member : type->members) member = expand(*member, home, depth + 1);
    }
    if (!type->sizes.empty() && std::ranges::any_of(type->members, [](auto* member) { return has_arrays(*member); })) {
      fail(home, written.position, "the elements of an array cannot hold arrays: use a tuple or record of arrays");
    }
    return type;
  }

  TypeExpr* expand_name(const TypeExpr& written, const File& home, int depth) {
    if (const Alias* alias = look_up(home.visible_aliases, written.name, home, written.position)) {
      if (std::ranges::count(expanding_, alias) > 0) {
        fail(home, written.position, fmt::format("the type '{}' is defined in terms of itself", written.name));
      }
      expanding_.push_back(alias);
      TypeExpr* type = expand(*alias->type, *alias->file, depth + 1);
      expanding_.pop_back();
      move_to(*type, written.position);
      return type;
    }
    std::vector<std::string_view> names;
    for (const ScalarType scalar : kScalarTypes) {
      if (name_of(scalar) == written.name) {
        return &file_.types.emplace_back(TypeExpr{TypeExpr::Kind::Scalar, written.position, {}, scalar});
      }
      names.push_back(name_of(scalar));
    }
    append_names(home.visible_aliases, names);
    fail(home, written.position,
         fmt::format("unknown type '{}'{}", abridged(written.name), suggestion(written.name, names)));
  }

  /// Errors about an alias's sizes belong where it is used.
  static void move_to(TypeExpr& type, Position position) {
    type.position = position;
    for (SizeExpr& size : type.sizes) size.position = position;
    for (TypeExpr* member : type.members) move_to(*member, position);
  }

  void name(Expr& expr) {
    expr.slot = slot_of(expr.text);
    if (expr.slot >= 0) {
      expr.kind = Kind::Local;
      return;
    }
    expr.def = look_up(file_.visible_defs, expr.text, file_, expr.position);
    // A definition with parameters stays, so that the types it declares are checked.
    expr.supplied = expr.def == nullptr || expr.def->is_constant ? file_.supplied_as(expr.text) : nullptr;
    if (expr.supplied != nullptr) {
      expr.kind = Kind::Supplied;
      return;
    }
    expr.kind = expr.def != nullptr ? Kind::Global : Kind::Library;
    if (expr.def != nullptr) references_->push_back(expr.def);
    if (expr.def != nullptr || is_library_name(expr.text)) return;
    std::vector<std::string_view> names(declared_.rbegin(), declared_.rend());
    append_names(file_.visible_defs, names);
    const std::vector<std::string_view> library = library_names();
    names.insert(names.end(), library.begin(), library.end());
    fail(file_, expr.position, fmt::format("unknown name '{}'{}", abridged(expr.text), help_with(expr.text, names)));
  }

  void expression(Expr& expr) {
    if (deep_stack_is_full()) fail(file_, expr.position, "this expression is nested too deeply");
    const std::size_t mark = declared_.size();
    const std::span<Param> binders = expr.binders;
    switch (expr.kind) {
      case Kind::Name: name(expr); break;
      case Kind::Lambda:
        enter(*expr.code);
        expression(*expr.code->body);
        functions_.pop_back();
        break;
      case Kind::Let:
      case Kind::Comprehension:
      case Kind::While:
        for (std::size_t i = 0; i < expr.children.size(); ++i) {
          expression(*expr.children[i]);
          if (i < binders.size()) bind(binders.subspan(i, 1));
        }
        break;
      case Kind::For:
        expression(*expr.children[0]);
        expression(*expr.children[1]);
        bind(binders);
        expression(*expr.children[2]);
        break;
      default:
        for (Expr* child : expr.children) {
          if (child != nullptr) expression(*child);
        }
    }
    forget_since(mark);
  }

  File& file_;
  std::string function_;
  const Def* def_ = nullptr;
  std::vector<const Def*>* references_ = nullptr;
  std::vector<Function> functions_;
  std::unordered_map<std::string_view, std::vector<Variable>> variables_;
  std::vector<std::string_view> declared_;
  std::vector<const Alias*> expanding_;
  int type_parts_ = 0;
};

void assign_group(Def& def, Group group) {
  def.group = group.number;
  def.is_recursive = group.is_recursive;
  if (!def.is_recursive || def.mistake || (def.result != nullptr && !def.is_constant)) return;
  def.mistake = {site_at(def.source, def.position, def.name),
                 def.is_constant ? fmt::format("the constant '{}' is defined in terms of itself", def.name)
                                 : fmt::format("'{0}' is recursive, so it must declare its result type: "
                                               "def {0}(...) -> TYPE = ...",
                                               def.name)};
}

void resolve_file(File& file, References& references, std::vector<Mistake>& mistakes) {
  for (const Alias& alias : file.aliases) {
    try {
      Resolver(file, "").alias(alias);
    } catch (Mistake& mistake) {
      mistakes.push_back(std::move(mistake));
    }
  }
  for (Def& def : file.defs) {
    try {
      Resolver(file, def.name).definition(def, references[&def]);
    } catch (Mistake& mistake) {
      def.mistake = std::move(mistake);
    }
  }
}

}  // namespace

std::vector<Mistake> resolve(std::deque<File>& files) {
  std::vector<Mistake> mistakes;
  on_deep_stack([&] {
    References references;
    for (File& file : files) resolve_file(file, references, mistakes);
    const std::unordered_map<const Def*, Group> groups = find_groups(references);
    for (File& file : files) {
      for (Def& def : file.defs) assign_group(def, groups.at(&def));
    }
  });
  return mistakes;
}

}  // namespace weft::text
