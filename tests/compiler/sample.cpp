#include "sample.hpp"

#include "rules.hpp"

namespace weft::tests {

namespace {

std::string text_of(const Expression& expression) {
  std::string text;
  auto part = expression.parts.begin();
  for (const char letter : expression.text) {
    text += letter == Expression::kPart ? text_of(*part++) : std::string(1, letter);
  }
  return text;
}

bool mentions(const std::string& text, const std::string& name) {
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if (std::isalnum(text[at + name.size()]) == 0) return true;
  }
  return false;
}

std::string definitions_for(const std::string& body) {
  std::string definitions;
  for (const std::string_view pattern : kDefinitions) {
    for (const ScalarType element : kElements) {
      std::string text(pattern);
      for (std::size_t at = 0; (at = text.find("$T")) != std::string::npos;) text.replace(at, 2, name_of(element));
      const std::size_t name = text.find(' ') + 1;
      if (mentions(body, text.substr(name, text.find('(') - name))) definitions += text + "\n";
      if (text == pattern) break;
    }
  }
  return definitions;
}

}  // namespace

std::vector<Variable> used_inputs(const Sample& sample) {
  const std::string body = text_of(sample.body);
  std::vector<Variable> inputs = sample.inputs;
  std::erase_if(inputs, [&](const Variable& input) { return !mentions(body, input.name); });
  return inputs;
}

std::string source_of(const Sample& sample) {
  std::string parameters = "n: i64, m: i64, k: i64";
  for (const Variable& input : used_inputs(sample)) {
    std::string sizes;
    for (const Extent& extent : input.type.extents) sizes += (sizes.empty() ? "[" : ", ") + extent.text;
    parameters += ", " + input.name + ": " + std::string(name_of(input.type.element)) + sizes;
    if (!sizes.empty()) parameters += "]";
  }
  const std::string body = text_of(sample.body);
  const std::string unit = sample.rounds ? "def unit = 0.37\n" : "def unit = 1\n";
  return (body.find("small_") != std::string::npos ? unit : "") + definitions_for(body) + "def main(" + parameters +
         ") =\n  " + body + "\n";
}

}  // namespace weft::tests
