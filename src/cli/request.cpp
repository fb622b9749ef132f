#include "cli/request.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "io/files.hpp"
#include "io/numbers.hpp"
#include "runtime/resources.hpp"
#include "support/lists.hpp"
#include "text/wording.hpp"

namespace weft::cli {
namespace {

constexpr std::string_view kHelp = R"(Runs programs in Weft, a data-parallel array language.

Usage:
  weft run FILE [ARG...]      Run an entry point and print its result
  weft check FILE...          Report the errors in every entry point, and run nothing
  weft test FILE...           Check the "# case" and "# reject" comments of files or folders
  weft bench FILE [ARG...]    Time warm runs on loaded inputs
  weft explain FILE [ARG...]  Run, then show each kernel with its device, time and what slows it, and each transfer
  weft emit FILE              Print what an entry point compiles to
  weft export FILE -o FOLDER  Write NAME.h and libNAME.so, a C library that needs neither Weft nor LLVM
  weft devices                List the devices, and say why any kind is missing
  weft tune                   Measure every device, or the one given, so that auto chooses better
  weft cache [clear]          Show the cache of compiled kernels, or empty it

An ARG is a value as in the language: 3, -2.5, nan, [[1,2],[3,4]], (1,true), {x=1,y=2}. Or it is a file: .npy, .npz,
FILE.npz:ARRAY, .csv, .tsv, FILE.csv:COLUMN, .mtx, .png, .jpg, or - for standard input.
NAME=ARG gives it by name. It is read as the parameter's type.

Options, in any position:
  --entry NAME       The definition to use (default: main). export takes several
  --device DEVICE    auto, cpu, interp, cuda[:N] or opencl[:N] (default: $WEFT_DEVICE, or auto)
  --threads N        How many threads to use (default: $WEFT_THREADS, or every core)
  --math MODE        strict, default or fast
  --json             Print JSON
  -o, --output FILE  run: write the result to this .npy, .npz, .csv, .tsv or .png file instead
  -o FOLDER          export: where the two files go
  --name NAME        export: the name of the library (default: that of the file)
  --runs N           bench: how many runs to time (default: 10)
  --html FILE        explain: also write a page with the kernel graph and a timeline
  --seconds N        tune: about the most time for each device (default: 45)
  --target TARGET    emit: ir, plan, loops, llvm, asm, cuda or opencl (default: ir)
  -h, --help         Print this help
  --version          Print the version

Options under mpirun:
  --distribute       Split large arrays along their outer axis over the processes
  --split-from N     How many elements make an array large; 0 is for tests (default: $WEFT_SPLIT_FROM, or 65536)

Options for data files:
  --separator C      What lies between cells: a character, tab or space (default: as the table shows)
  --decimal C        The decimal mark: . or , (default: as the table shows)
  --missing VALUE    What empty and NA cells stand for, such as nan or 0 (default: they are errors)
  --skip N           Pass over the first N lines of each table
  --max-bytes SIZE   The most that a compressed array or a sparse matrix may expand to (default: 4GiB)

Examples:
  weft run examples/kernels.weft --entry saxpy 2 [1,2,3] [10,20,30]
  weft run examples/pictures.weft --entry mandelbrot width=900 -o picture.png
  weft bench examples/kernels.weft --entry mandelbrot 512 --runs 5 --math fast
  weft explain examples/kernels.weft --entry mandelbrot 512
  weft emit examples/kernels.weft --entry inner --target asm
  weft test tests/conformance --device interp

Exit status: 0 for success, 1 for an error in the program or its data, 2 for a wrong command line.
)";

using Names = std::vector<std::string_view>;

void require_one_of(std::string_view what, std::string_view value, const Names& choices) {
  if (std::ranges::count(choices, value) > 0) return;
  fail_usage(fmt::format("unknown {} '{}' (there {} {}){}", what, value, choices.size() == 1 ? "is" : "are",
                         fmt::join(choices, ", "), text::suggestion(value, choices)));
}

void require_device(std::string_view device) {
  const std::size_t colon = device.find(':');
  const std::string_view kind = device.substr(0, colon);
  const bool is_numbered = (kind == "opencl" || kind == "cuda") && colon < device.size() - 1 &&
                           device.find_first_not_of("0123456789", colon + 1) == std::string_view::npos;
  if (!is_numbered) require_one_of("device", device, {"auto", "cpu", "interp", "opencl", "cuda"});
}

/// Negative numbers, -inf among them, are not options.
bool is_option(std::string_view word) { return word.starts_with("--") || word.starts_with("-o") || word == "-h"; }

/// Returns the options and leaves the other words in `operands`. CLI11 would split "[1,2,3]" and reject "-inf".
std::vector<std::string> take_options(const CLI::App& app, const std::vector<std::string>& words,
                                      std::vector<std::string>& operands) {
  std::vector<std::string> options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      operands.insert(operands.end(), word + 1, words.end());
      break;
    }
    if (!is_option(*word)) {
      operands.push_back(*word);
      continue;
    }
    const std::string name = word->substr(0, word->starts_with("--") ? word->find('=') : 2);
    const CLI::Option* option = app.get_option_no_throw(name);
    if (option == nullptr) {
      std::vector<std::string> known;
      for (const CLI::Option* each : app.get_options()) known.push_back(each->get_name());
      fail_usage(fmt::format("unknown option '{}'{}", name, text::suggestion(name, {known.begin(), known.end()})));
    }
    if (name == "--distribute" && name != *word) fail_usage("--distribute takes no value");
    options.push_back(*word);
    if (option->get_items_expected_max() == 0 || name != *word) continue;
    if (++word == words.end() || is_option(*word)) fail_usage(fmt::format("{} needs a value", name));
    options.push_back(*word);
  }
  return options;
}

void check_operands(const Request& request) {
  const std::string& command = request.command;
  const bool takes_files = command != "devices" && command != "tune" && command != "cache";
  const std::size_t most = command == "emit" || command == "export" || command == "cache" ? 1
                           : takes_files                                                  ? request.operands.size()
                                                                                          : 0;
  if (command == "cache" && !request.operands.empty()) require_one_of("cache action", request.operands[0], {"clear"});
  if (request.operands.size() > most)
    fail_usage(fmt::format("'weft {}' has no use for '{}'", command, request.operands[most]));
  if (request.operands.empty() && takes_files) fail_usage(fmt::format("'weft {}' needs a .weft file", command));
}

void add_file_options(CLI::App& app, FileOptions& files) {
  app.add_option_function<std::string>("--separator", [&](const std::string& word) {
    files.separator = word == "tab" || word == "\\t" ? '\t' : word == "space" ? ' ' : word.size() == 1 ? word[0] : '"';
    if (files.separator == '"' || files.separator == '\n' || files.separator == '\r') {
      fail_usage(fmt::format("--separator takes tab, space, or one character that is no quote, but gets '{}'", word));
    }
  });
  app.add_option_function<std::string>("--decimal", [&](const std::string& word) {
    if (word != "." && word != ",") fail_usage(fmt::format("--decimal takes '.' or ',', but gets '{}'", word));
    files.decimal_mark = word[0];
  });
  app.add_option_function<std::string>("--missing", [&](const std::string& word) {
    if (!io::parse_number(word, '.') && !io::parse_truth(word)) {
      fail_usage(
          fmt::format("--missing takes the value to use for missing cells, such as nan or 0, but gets '{}'", word));
    }
    files.missing = word;
  });
  app.add_option("--skip", files.skipped_lines)->check(CLI::Range(0, std::numeric_limits<int>::max()));
  app.add_option("--max-bytes", files.max_bytes)->transform(CLI::AsSizeValue(true));
}

}  // namespace

void fail_usage(std::string_view message) { throw UsageError(fmt::format("error: {}", message)); }

Request parse_request(const std::vector<std::string>& words, const compile::Options& defaults) {
  constexpr int kMostRuns = 100'000'000;
  constexpr int kMostSeconds = 3600;
  Request request{.options = defaults};
  std::string math;
  std::string output;
  std::string html;
  std::string name;
  int seconds = 0;
  CLI::App app;
  app.set_help_flag();
  app.option_defaults()->take_last();
  app.add_option("--entry", request.entries)->expected(1)->allow_extra_args(false)->take_all();
  app.add_option("--name", name);
  app.add_option("--device", request.options.device);
  app.add_option("--threads", request.options.threads)->check(CLI::Range(1, runtime::kMostThreads));
  app.add_option("--math", math);
  app.add_option("-o,--output", output);
  app.add_option("--runs", request.runs)->check(CLI::Range(1, kMostRuns));
  app.add_option("--html", html);
  app.add_option("--seconds", seconds)->check(CLI::Range(1, kMostSeconds));
  app.add_option("--target", request.target);
  add_file_options(app, request.files);
  app.add_flag("--distribute");
  app.add_option_function<std::int64_t>("--split-from", [&](std::int64_t count) { request.split_from = count; })
      ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()));
  app.add_flag("--json", request.json);
  app.add_flag("-h,--help");
  app.add_flag("--version");
  try {
    std::vector<std::string> options = take_options(app, words, request.operands);
    std::ranges::reverse(options);
    app.parse(options);
  } catch (const CLI::ParseError& error) {
    fail_usage(error.what());
  }

  const auto given = [&](const char* option) { return app.count(option) > 0; };
  if (given("--help") || (!request.operands.empty() && request.operands[0] == "help"))
    return {.answer = std::string(kHelp)};
  if (given("--version")) return {.answer = "weft " WEFT_VERSION "\n"};
  if (request.operands.empty()) throw UsageError(std::string(kHelp.substr(0, kHelp.size() - 1)));
  request.command = request.operands.front();
  request.operands.erase(request.operands.begin());
  if (request.command.ends_with(".weft"))
    fail_usage(fmt::format("a command comes first: weft run {}", request.command));
  require_one_of("command", request.command,
                 {"run", "check", "test", "bench", "explain", "emit", "export", "devices", "tune", "cache"});
  check_operands(request);

  constexpr std::pair<const char*, const char*> kOwners[] = {
      {"--name", "export"}, {"--runs", "bench"}, {"--target", "emit"}, {"--html", "explain"}, {"--seconds", "tune"}};
  for (const auto& [option, owner] : kOwners) {
    if (given(option) && request.command != owner) fail_usage(fmt::format("{} is for 'weft {}' only", option, owner));
  }
  if (given("--distribute") && !contains(Names{"run", "check", "test", "bench", "explain", "emit"}, {request.command}))
    fail_usage(fmt::format("'weft {}' has no use for --distribute", request.command));
  if (given("--split-from") && !given("--distribute")) fail_usage("--split-from needs --distribute");
  if (given("--entry")) request.entry = request.entries.back();
  if (given("--name")) request.name = name;
  if (given("--device")) require_device(request.options.device);
  require_one_of("target", request.target, {"ir", "plan", "loops", "llvm", "asm", "cuda", "opencl"});
  if (given("--math")) {
    require_one_of("math mode", math, {"strict", "default", "fast"});
    request.options.math = math == "strict" ? Math::Strict : math == "fast" ? Math::Fast : Math::Default;
  }
  if (request.command == "export") {
    if (output.empty()) fail_usage("'weft export' needs -o FOLDER");
    request.output = output;
  } else if (given("-o")) {
    if (request.command != "run") fail_usage("-o is for 'weft run' and 'weft export' only");
    if (!io::written_format(output))
      fail_usage(fmt::format("-o writes {} files, and '{}' is not named like one", io::kWrittenExtensions, output));
    request.output = output;
  }
  if (given("--html")) {
    if (!html.ends_with(".html") && !html.ends_with(".htm"))
      fail_usage(fmt::format("--html writes .html files, and '{}' is not named like one", html));
    request.html = html;
  }
  if (given("--seconds")) request.seconds = seconds;
  request.files.map = request.command == "run";  // A timed run must not wait for the disk.
  if (request.command == "bench") request.options.uses_cache = false;
  return request;
}

}  // namespace weft::cli
