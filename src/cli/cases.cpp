#include "cli/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/distribute.hpp"
#include "cluster/agreement.hpp"
#include "support/digest.hpp"
#include "support/lists.hpp"
#include "text/loader.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kCase = "# case ";
constexpr std::string_view kReject = "# reject ";
constexpr std::string_view kError = "error ";
constexpr double kRelativeTolerance = 1e-5;
constexpr double kAbsoluteTolerance = 1e-12;
constexpr std::size_t kMostQuoted = 300;

struct Outcome {
  ExitStatus status = kSuccess;
  std::string out;
  std::string err;
};

Outcome outcome_of(const std::vector<std::string>& words, Session& session) {
  Outcome outcome;
  const Console console{[&](std::string_view text) { outcome.out += text; },
                        [&](std::string_view text) { outcome.err += text; }};
  outcome.status = execute(words, console, session);
  return outcome;
}

bool agree(const Json& got, const Json& want, bool exactly) {
  if (want.is_number_float() && got.is_number()) {
    const double left = got.get<double>();
    const double right = want.get<double>();
    const double slack = std::max(kRelativeTolerance * std::max(std::abs(left), std::abs(right)), kAbsoluteTolerance);
    return std::abs(left - right) <= (exactly ? 0 : slack);
  }
  if (got.type() != want.type() || got.size() != want.size()) return false;
  if (want.is_primitive()) return got == want;
  for (auto ours = got.begin(), theirs = want.begin(); ours != got.end(); ++ours, ++theirs) {
    if ((want.is_object() && ours.key() != theirs.key()) || !agree(*ours, *theirs, exactly)) return false;
  }
  return true;
}

/// Whether `text` has `prefix`, then so many numbers with a colon after each, then " error".
bool has_error_at(std::string_view text, std::string_view prefix, int numbers) {
  for (std::size_t found = text.find(prefix); found != std::string_view::npos; found = text.find(prefix, found + 1)) {
    std::string_view rest = text.substr(found + prefix.size());
    int seen = 0;
    for (std::size_t end = 0; (end = rest.find_first_not_of("0123456789")) > 0 && end < rest.size() && rest[end] == ':';
         ++seen) {
      rest.remove_prefix(end + 1);
    }
    if (seen == numbers && rest.starts_with(" error")) return true;
  }
  return false;
}

/// What is wrong with a case; empty if nothing is.
using Fault = std::string;

Fault fault_unless(bool passed, const Outcome& outcome) {
  if (passed) return {};
  std::string text = (outcome.out + outcome.err).substr(0, kMostQuoted);
  text.erase(text.find_last_not_of('\n') + 1);
  return fmt::format("exit {}: {}", static_cast<int>(outcome.status), text);
}

bool fails_with(const Outcome& outcome, std::string_view text) {
  return outcome.status == kFailure && outcome.err.find(text) != std::string::npos;
}

Fault check_reject(const fs::path& path, std::string_view rest, Session& session) {
  const std::size_t end = rest.find_first_not_of("0123456789");
  if (end == 0 || end == std::string_view::npos || rest[end] != ' ') return "malformed: expected '# reject LINE TEXT'";
  const Outcome outcome = outcome_of({"check", "--", path}, session);
  const std::string place = fmt::format("{}:{}:", path.filename().string(), rest.substr(0, end));
  return fault_unless(fails_with(outcome, rest.substr(end + 1)) && has_error_at(outcome.err, place, 1), outcome);
}

Fault check_case(const fs::path& path, std::string_view rest, Session& session) {
  const std::size_t arrow = std::min(rest.find(" -> "), rest.find(" => "));
  if (arrow == std::string_view::npos) return "malformed: expected '# case ENTRY ARG... -> RESULT'";
  std::vector<std::string> words = {"run", path, "--json", "--entry"};
  std::istringstream call{std::string(rest.substr(0, arrow))};
  for (std::string word; call >> word;) words.push_back(word);

  const std::string_view expected = rest.substr(arrow + 4);
  const Json want = Json::parse(expected, nullptr, false);
  if (want.is_discarded() && !expected.starts_with(kError))
    return "malformed: the result is neither JSON nor 'error TEXT'";
  const Outcome outcome = outcome_of(words, session);
  if (expected.starts_with(kError)) {
    return fault_unless(fails_with(outcome, expected.substr(kError.size())) && has_error_at(outcome.err, ":", 2),
                        outcome);
  }
  const bool exactly = rest[arrow + 1] == '=';
  return fault_unless(outcome.status == kSuccess && agree(Json::parse(outcome.out, nullptr, false), want, exactly),
                      outcome);
}

std::vector<fs::path> files_at(const fs::path& place) {
  std::error_code error;
  if (!fs::is_directory(place, error)) return {place};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(place, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".weft") files.push_back(entry->path());
  }
  if (error) fail_at({}, fmt::format("cannot read the folder '{}': {}", place.string(), error.message()));
  std::ranges::sort(files);
  return files;
}

/// The processes of a cluster must go through the same cases.
void require_same_everywhere(const Session& session, const std::string& subject, std::string_view text) {
  if (session.cluster != nullptr) cluster::require_same(*session.cluster, {{subject, digest_of({text})}});
}

void run_file(const fs::path& path, Session& session, const Sink& sink, Tally& tally) {
  std::istringstream lines;
  together(session, [&] {
    lines.str(text::without_byte_order_mark(text::read_source(path)));
    require_same_everywhere(session, path, lines.str());
  });
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (line.ends_with('\r')) line.pop_back();
    if (!line.starts_with(kCase) && !line.starts_with(kReject)) continue;
    const Fault fault = line.starts_with(kCase) ? check_case(path, line.substr(kCase.size()), session)
                                                : check_reject(path, line.substr(kReject.size()), session);
    ++(fault.empty() ? tally.passed : tally.failed);
    together(session, [&] {
      if (!fault.empty()) sink(fmt::format("{}:{}: {}\n    {}\n", path.string(), number, line, fault));
    });
  }
}

}  // namespace

Tally run_cases(const std::vector<std::string>& places, Session& session, const Sink& sink) {
  std::vector<fs::path> files;
  together(session, [&] {
    for (const std::string& place : places) append(files, files_at(place));
    require_same_everywhere(session, "the number of files", std::to_string(files.size()));
  });
  Tally tally;
  for (const fs::path& path : files) run_file(path, session, sink, tally);
  return tally;
}

}  // namespace weft::cli
