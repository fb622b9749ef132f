// Grows a program from the rules, from the type that it should have down to its variables.

#include <map>
#include <sstream>

#include "rules.hpp"
#include "sample.hpp"
#include "support/lists.hpp"

namespace weft::tests {

namespace {

using enum ScalarType;
using std::string;

constexpr std::size_t kMostRank = 3;
constexpr int kFavour = 60;

struct Counter {
  string name;
  Extent extent;
};

/// What an expression can use, and how often it runs.
struct Scope {
  std::vector<Variable> variables;
  std::vector<Counter> counters;
  Extents extents;
  double trips = 1;
};

/// An expression that is still to be written.
struct Hole {
  SampleType type;
  Scope scope;
  bool is_loose = false;
  bool is_name = false;
};

double count_of(const Extents& extents) {
  double count = 1;
  for (const Extent& extent : extents) count *= static_cast<double>(std::max<std::int64_t>(extent.most, 1));
  return count;
}

string name(ScalarType element) { return string(name_of(element)); }
Extent fixed(int size) { return {std::to_string(size), size}; }
bool is_declarable(const Extent& extent) { return extent.text.size() == 1 || std::isdigit(extent.text[0]) != 0; }

bool allows(Elements elements, ScalarType type) {
  switch (elements) {
    case Elements::Any: return true;
    case Elements::Numbers: return type != Bool;
    case Elements::Integers: return is_integer(type);
    case Elements::Floats: return is_float(type);
    default: return type == Bool;
  }
}

string converted(const string& text, ScalarType from, ScalarType to) {
  if (from == to) return text;
  if (to == Bool) return "(" + text + " % 3 == 1)";
  return (is_float(to) ? "small_" : "") + name(to) + "(" + text + ")";
}

/// The random choices that all of one program shares.
struct Palette {
  Dice dice;
  std::vector<ScalarType> elements;
  int names = 0;

  string fresh(char letter) { return string{letter, '_'} + std::to_string(++names); }
  ScalarType element(Elements kind = Elements::Any) {
    for (ScalarType type = dice.pick(elements);; type = dice.pick(dice.one_in(4) ? kElements : elements)) {
      if (allows(kind, type)) return type;
    }
  }
  Extent extent(const Scope& scope) {
    if (dice.one_in(7)) return fixed(dice.pick<int>({0, 1, 2, 2, 3, 3, 4, 4, 5, 8, 17}));
    if (scope.counters.empty() || !dice.one_in(8)) return dice.pick(scope.extents);
    const Counter counter = dice.pick(scope.counters);
    return {counter.name, counter.extent.most};
  }
};

/// One use of a rule: its text, and the holes in it.
class Use {
 public:
  Use(Palette& palette, const Rule& rule, const Hole& target) : palette_(palette), target_(target) {
    const string pattern = chosen(string(rule.pattern));
    choose_letters();
    choose_operator(pattern.find("$P") != string::npos);
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] == '`') {
        const std::size_t end = pattern.find('`', at + 1);
        add_hole(pattern.substr(at + 1, end - at - 1));
        at = end;
      } else if (pattern.compare(at, 2, "$E") == 0) {
        text += neutral(pattern[at += 2]);
      } else {
        text += pattern[at] == '$' ? word(pattern[++at]) : string(1, pattern[at]);
      }
    }
  }

  string text;
  std::vector<Hole> holes;
  double work = 0;
  bool is_possible = true;

 private:
  string chosen(string pattern) {
    for (std::size_t start = 0; (start = pattern.rfind("{{")) != string::npos;) {
      const std::size_t end = pattern.find("}}", start);
      std::istringstream list(pattern.substr(start + 2, end - start - 2) + ";");
      std::vector<string> choices;
      for (string choice; std::getline(list, choice, ';');) choices.push_back(choice);
      pattern.replace(start, end + 2 - start, palette_.dice.pick(choices));
    }
    return pattern;
  }

  void choose_letters() {
    const Extents& wanted = target_.type.extents;
    elements_ = {{'T', target_.type.element},
                 {'U', palette_.element()},
                 {'V', palette_.element()},
                 {'N', palette_.element(Elements::Numbers)},
                 {'I', palette_.element(Elements::Integers)},
                 {'B', Bool},
                 {'L', I64}};
    extents_ = {{'D', wanted}, {'_', {}}};
    if (!wanted.empty()) extents_.insert({{'A', {wanted[0]}}, {'R', drop(wanted, 1)}});
    if (wanted.size() > 1) extents_.insert({{'C', {wanted[1]}}, {'Q', drop(wanted, 2)}});
    for (const char letter : {'X', 'Y', 'Z', 'S'}) extents_[letter] = {palette_.extent(target_.scope)};
    if (!palette_.dice.one_in(3)) extents_['S'].clear();
    if (target_.scope.counters.empty()) return;
    for (const char letter : {'k', 'j'}) {
      const Counter counter = palette_.dice.pick(target_.scope.counters);
      names_[letter] = counter.name;
      extents_[static_cast<char>(std::toupper(letter))] = {counter.extent};
    }
  }

  void choose_operator(bool may_keep_order) {
    const ScalarType element = target_.type.element;
    using Operators = std::vector<std::pair<string, string>>;
    Operators all{{"(+)", "0"}, {"(+)", "0"}, {"(+)", "0"}, {"min", "highest"}, {"max", "lowest"}};
    if (is_integer(element)) append(all, Operators{{"(*)", "1"}, {"(^)", "0"}, {"(|)", "0"}});
    if (may_keep_order) append(all, Operators{{"last_set", "0"}, {"first_set", "0"}});
    for (auto& entry : all) entry.second = name(element) + "(" + entry.second + ")";
    if (element == Bool) all = {{"(|)", "false"}, {"(&)", "true"}, {"(^)", "false"}};
    std::tie(operator_, neutral_) = palette_.dice.pick(all);
  }

  string neutral(char letter) {
    string counters;
    for (const Extent& extent : extents_of({letter})) counters += (counters.empty() ? "_ < " : ", _ < ") + extent.text;
    return counters.empty() ? neutral_ : "[" + neutral_ + " for " + counters + "]";
  }

  string word(char letter) {
    const ScalarType element = target_.type.element;
    if (letter == '#') return std::to_string(palette_.dice.below(6));
    if (letter == '%') return std::to_string(palette_.dice.pick<int>({-1, 1, -1, 1, -2, 2, 0, -9, 19}));
    if (letter == 'W') return is_float(element) ? "small_" + name(element) : "";
    if (letter == 'O' || letter == 'P') return operator_;
    if (elements_.contains(letter)) return name(elements_[letter]);
    if (std::isupper(letter) != 0) return extents_of({letter})[0].text;
    if (names_.contains(letter)) return names_[letter];
    is_possible = is_possible && letter != 'k' && letter != 'j';
    return names_[letter] = palette_.fresh(letter);
  }

  Extents extents_of(const string& letters) {
    Extents all;
    for (const char letter : letters) {
      const bool is_digit = std::isdigit(letter) != 0;
      is_possible = is_possible && (is_digit || extents_.contains(letter));
      append(all, is_digit || !is_possible ? Extents{fixed(letter - '0')} : extents_[letter]);
    }
    return all;
  }

  SampleType type_of(const string& spelling) { return {elements_.at(spelling[0]), extents_of(spelling.substr(2))}; }

  void add_hole(const string& description) {
    Hole hole{.scope = target_.scope};
    std::istringstream items(description);
    string type;
    if (description[0] != '*') items >> type;
    for (string item; items >> item;) note(item, hole);
    if (!type.empty()) hole.type = type_of(type);
    const double trips = hole.is_name ? 1 : hole.scope.trips;
    work = std::max(work, trips * count_of(hole.type.extents));
    is_possible = is_possible && hole.type.extents.size() <= kMostRank;
    if (type.empty()) return;
    holes.push_back(std::move(hole));
    text += Expression::kPart;
  }

  void note(const string& item, Hole& hole) {
    Scope& scope = hole.scope;
    if (item.size() == 1) {
      (item == "^" ? hole.is_name : hole.is_loose) = true;
    } else if (item[0] == '*') {
      scope.trips *= count_of(extents_of(item.substr(1)));
    } else if (item[1] == '=') {
      scope.variables.push_back({word(item[0]), type_of(item.substr(2))});
    } else if (const Extent extent = extents_of(item.substr(2))[0]; item[1] == '~') {
      extents_[item[0]] = {{word(item[0]), extent.most}};
      scope.extents.insert(scope.extents.end(), 2, extents_[item[0]][0]);
    } else {
      scope.counters.push_back({word(item[0]), extent});
      scope.variables.push_back({word(item[0]), {}});
      scope.trips *= count_of({extent});
    }
  }

  Palette& palette_;
  const Hole& target_;
  std::map<char, ScalarType> elements_;
  std::map<char, Extents> extents_;
  std::map<char, string> names_;
  string operator_;
  string neutral_;
};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : palette_{Dice(seed)}, dice_(palette_.dice) { sample_.seed = seed; }

  Sample run() {
    palette_.elements = {dice_.pick(kElements), dice_.pick(kElements), dice_.pick<ScalarType>({I32, I64, F32, F64})};
    sample_.may_drop_errors = dice_.one_in(8);
    for (int k = dice_.pick<int>({0, 6, 12}); k > 0; --k) favourites_.push_back(&kRules[dice_.below(kRules.size())]);
    choose_options();
    write_body(choose_sizes());
    return sample_;
  }

 private:
  void choose_options() {
    compile::Options& options = sample_.options;
    options = {"cpu", dice_.pick<int>({1, 2, 7}), dice_.one_in(3) ? Math::Strict : Math::Default,
               dice_.pick<int>({128, 256, 256, 512})};
    if (!dice_.one_in(4)) return;
    for (const char* pass :
         {"tail-calls", "inline", "simplify", "ranges", "fuse-vertical", "fuse-horizontal", "unroll", "small-sorts",
          "unpack", "slices", "delay", "hoist", "fuse-filters", "unflatten", "test-ahead"}) {
      if (dice_.one_in(4)) options.disabled_passes.emplace_back(pass);
    }
  }

  Scope choose_sizes() {
    const std::vector<Sizes> small{{9, 9, 9}, {35, 9, 5}, {35, 19, 3}, {70, 35, 9}, {300, 9, 3}, {17, 17, 17}};
    const std::vector<Sizes> large{{200'000, 3, 2}, {70'000, 70'000, 4}, {40'000, 20, 5}, {600, 300, 3}, {530, 37, 15}};
    const bool is_large = dice_.one_in(5);
    const Sizes most = dice_.pick(is_large ? large : small);
    sample_.rounds = is_large && sample_.options.threads > 1 && dice_.one_in(3);
    if (sample_.rounds) palette_.elements = {F32, F64};
    most_work_ = is_large ? 650'000 : 25'000;
    Scope scope;
    for (std::size_t k = 0; k < most.size(); ++k) scope.extents.push_back({string(1, kSizeNames[k]), most[k]});
    for (int run = 0; run < 6; ++run) {
      Sizes sizes = most;
      for (std::int64_t& size : sizes) {
        const std::int64_t border = dice_.pick<int>({0, 1, 2, 4, 8, 16, 32, 64, 256}) + dice_.below(3) - 1;
        const bool is_full = run == 0 || (!is_large && dice_.one_in(4));
        size = is_full ? size - dice_.below(size / 4 + 1) : std::max<std::int64_t>(border, 0) % (size + 1);
      }
      sample_.runs.push_back(sizes);
    }
    return scope;
  }

  SampleType any_type(const Scope& scope, const std::vector<int>& ranks) {
    for (;;) {
      SampleType type{palette_.element()};
      for (int axis = dice_.pick(ranks); axis > 0; --axis) type.extents.push_back(palette_.extent(scope));
      if (count_of(type.extents) <= most_work_) return type;
    }
  }

  void write_body(Scope scope) {
    Expression& body = sample_.body;
    const auto add = [&](const string& before, const Expression& part, const string& after) {
      body.text += before + Expression::kPart + after;
      body.parts.push_back(part);
    };
    const auto fuel = [&] { return dice_.pick<int>({1, 2, 3, 4, 6, 9, 14}); };
    for (int lets = dice_.below(3); lets > 0; --lets) {
      const Variable variable{palette_.fresh('v'), any_type(scope, {1, 1, 2, 2, 3})};
      add("let " + variable.name + " = ", write({variable.type, scope}, fuel()), " in\n  ");
      scope.variables.push_back(variable);
    }
    for (int results = dice_.pick<int>({1, 1, 2, 3}); results > 0; --results) {
      Hole result{any_type(scope, {0, 1, 1, 2, 2, 3}), scope};
      if (!scope.variables.empty() && dice_.one_in(2)) result.type = dice_.pick(scope.variables).type;
      result.is_loose = dice_.one_in(6);
      const Rules* rules = dice_.one_in(12) ? &kFailingResults : nullptr;
      add(body.text.ends_with(",\n   ") ? "" : "(", write(result, fuel() + 1, rules), results > 1 ? ",\n   " : ")");
    }
  }

  /// `fuel` is how many rules may be used.
  Expression write(const Hole& hole, int fuel, const Rules* rules = nullptr) {
    Expression simple{hole.type, leaf(hole.type, hole.scope)};
    for (int attempt = 0; attempt < 20 && fuel > 0; ++attempt) {
      const Rule* rule = pick(rules != nullptr ? *rules : usual_rules(hole), hole.type);
      if (rule == nullptr) continue;
      const Use use(palette_, *rule, hole);
      const auto lacks_name = [&](const Hole& part) { return part.is_name && !has_name(part); };
      if (!use.is_possible || use.work > most_work_ || std::any_of(use.holes.begin(), use.holes.end(), lacks_name)) {
        continue;
      }
      std::vector<int> shares(use.holes.size());
      while (--fuel > 0 && !shares.empty()) ++shares[dice_.below(shares.size())];
      Expression whole{hole.type, "(" + use.text + ")", {}, simple.text};
      for (const Hole& part : use.holes) {
        whole.parts.push_back(part.is_name ? Expression{part.type, named(part)}
                                           : write(part, shares[whole.parts.size()]));
      }
      return whole;
    }
    return simple;
  }

  const Rules& usual_rules(const Hole& hole) {
    if (hole.is_loose && !hole.type.extents.empty() && !dice_.one_in(5)) return kLooseRules;
    return sample_.may_drop_errors && dice_.one_in(5) ? kRiskyRules : kRules;
  }

  const Rule* pick(const Rules& rules, const SampleType& type) {
    const auto rank = static_cast<int>(type.extents.size());
    const Rule* picked = nullptr;
    int total = 0;
    for (const Rule& rule : rules) {
      if (!allows(rule.elements, type.element) || rank < rule.least_rank || rank > rule.most_rank) continue;
      const int weight = rule.weight + (contains(favourites_, &rule) ? kFavour : 0);
      total += weight;
      if (dice_.below(total) < weight) picked = &rule;
    }
    return picked;
  }

  static std::vector<string> names_of_type(const std::vector<Variable>& variables, const SampleType& type) {
    std::vector<string> names;
    for (const Variable& variable : variables) {
      if (variable.type == type) names.push_back(variable.name);
    }
    return names;
  }

  bool can_be_input(const Extents& extents) const {
    return std::all_of(extents.begin(), extents.end(), is_declarable) && extents.size() <= kMostRank &&
           count_of(extents) <= most_work_;
  }

  bool has_name(const Hole& hole) const {
    return can_be_input(hole.type.extents) || !names_of_type(hole.scope.variables, hole.type).empty();
  }

  string named(const Hole& hole) {
    const std::vector<string> names = names_of_type(hole.scope.variables, hole.type);
    return names.empty() ? input(hole.type) : dice_.pick(names);
  }

  string input(const SampleType& type) {
    const std::vector<string> names = names_of_type(sample_.inputs, type);
    if (!names.empty() && !dice_.one_in(3)) return dice_.pick(names);
    return sample_.inputs.emplace_back(Variable{"in" + std::to_string(sample_.inputs.size()), type}).name;
  }

  /// The variable, with counters for its leading extents, if that leaves the wanted ones.
  std::optional<string> read(const Variable& variable, const SampleType& type, const Scope& scope) {
    const Extents& extents = variable.type.extents;
    if (extents.size() < type.extents.size()) return std::nullopt;
    const std::size_t leading = extents.size() - type.extents.size();
    if (drop(extents, leading) != type.extents) return std::nullopt;
    string indices;
    for (const Extent& extent : take(extents, leading)) {
      std::vector<Counter> counters = scope.counters;
      std::erase_if(counters, [&](const Counter& counter) { return counter.extent != extent; });
      if (counters.empty()) return std::nullopt;
      indices += (indices.empty() ? "[" : ", ") + dice_.pick(counters).name;
    }
    return converted(variable.name + indices + (leading > 0 ? "]" : ""), variable.type.element, type.element);
  }

  /// Prefers the newest variables, so that most of a program matters to its result.
  string leaf(const SampleType& type, Scope scope) {
    for (auto variable = scope.variables.rbegin(); variable != scope.variables.rend(); ++variable) {
      const bool is_counter = variable->type == SampleType{};
      if (is_counter ? !dice_.one_in(5) : dice_.one_in(3)) continue;
      if (const auto text = read(*variable, type, scope)) return *text;
    }
    SampleType whole = type;
    for (auto counter = scope.counters.rbegin(); counter != scope.counters.rend(); ++counter) {
      const Extents wider = joined({counter->extent}, whole.extents);
      if (can_be_input(wider) && !dice_.one_in(4)) whole.extents = wider;
    }
    if (whole.extents.size() == type.extents.size() + 2 && dice_.one_in(4)) {
      std::swap(whole.extents[0], whole.extents[1]);
    }
    if (whole.extents.empty() && !scope.counters.empty()) {
      return converted("(" + scope.counters.back().name + " * 5 + " + dice_.pick(scope.counters).name + " / 2)", I64,
                       type.element);
    }
    if (whole.extents.empty() && type.element != Bool && dice_.one_in(2)) {
      return name(type.element) + "(" + std::to_string(dice_.below(6)) + ")";
    }
    if (can_be_input(whole.extents)) return *read({input(whole), whole}, type, scope);
    const Counter counter = scope.counters.emplace_back(Counter{palette_.fresh('i'), type.extents[0]});
    return "[" + leaf({type.element, drop(type.extents, 1)}, scope) + " for " + counter.name + " < " +
           counter.extent.text + "]";
  }

  Palette palette_;
  Dice& dice_;
  Sample sample_;
  double most_work_ = 0;
  std::vector<const Rule*> favourites_;  ///< So that rare rules meet one another too.
};

}  // namespace

Sample generate_sample(std::uint64_t seed) { return Generator(seed).run(); }

}  // namespace weft::tests
