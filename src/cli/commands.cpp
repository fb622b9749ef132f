#include "cli/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/block_files.hpp"
#include "cli/cache_command.hpp"
#include "cli/cases.hpp"
#include "cli/distribute.hpp"
#include "cli/explanation.hpp"
#include "cli/export_command.hpp"
#include "cli/job.hpp"
#include "cli/json_line.hpp"
#include "cli/printing.hpp"
#include "cli/stopwatch.hpp"
#include "cli/tune_command.hpp"
#include "io/files.hpp"
#include "io/output_file.hpp"

namespace weft::cli {
namespace {

using Data = std::vector<runtime::Datum>;
using Json = nlohmann::json;

void print_json(const Json& json, const Console& console) { console.out(json_line(json)); }

/// Of the processes of a cluster, only the first does.
bool speaks(const Request& request) { return request.cluster == nullptr || request.cluster->rank() == 0; }

void run(const Request& request, const Console& console, Session& session) {
  if (!session.last_job || !session.last_job->serves(request)) session.last_job = std::make_shared<Job>(request);
  const Job& job = *session.last_job;
  const ops::ValueType& type = job.result_type();
  const std::optional<io::Format> format = io::written_format(request.output.value_or(""));
  if (const std::string cause = format ? io::why_unwritable(*format, type) : ""; !cause.empty()) {
    fail_at(job.entry().site, cause);
  }
  Data results = job.empty_results();
  job.run(job.read_inputs(request), results);
  if (request.cluster != nullptr) {
    if (format == io::Format::Npy && write_blocks(*request.cluster, *request.output, type, results)) return;
    join_on_first(*request.cluster, results);
  }
  if (!speaks(request)) return;
  if (format) return io::write_file(*request.output, *format, type, results);
  for (const runtime::Datum& result : results) runtime::fetch(result);
  print_value(type, results,
              request.json          ? Notation::Json
              : console.is_terminal ? Notation::Reader
                                    : Notation::Language,
              console.out);
}

void bench(const Request& request, const Console& console) {
  const Stopwatch preparation;
  const Job job(request);
  const double job_seconds = preparation.seconds();
  const Data inputs = job.read_inputs(request);
  const Stopwatch sharing;  // A share is compiled only when it knows its inputs.
  const double planning_seconds = job.program().statistics().compile_seconds;
  const double staging_seconds = job_seconds + sharing.seconds() - planning_seconds;
  job.timed_run(inputs);
  std::vector<double> times(request.runs);
  for (double& time : times) time = job.timed_run(inputs);
  std::ranges::sort(times);
  const double median = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
  const double compile_seconds = staging_seconds + job.program().statistics().compile_seconds;
  if (request.json) {
    return print_json(
        {{"median_s", median}, {"min_s", times.front()}, {"compile_s", compile_seconds}, {"runs", request.runs}},
        console);
  }
  console.out(fmt::format("median   {}\nminimum  {}\ncompile  {}\nruns     {}\n", duration_text(median),
                          duration_text(times.front()), duration_text(compile_seconds), request.runs));
}

void explain(Request request, const Console& console) {
  request.options.time_kernels = true;
  const Job job(request);
  const Explanation explanation = explain_run(job, job.read_inputs(request));
  if (request.html && speaks(request)) {
    const std::string page = to_html(explanation, fmt::format("{} in {}", request.entry, request.operands[0]));
    io::OutputFile file(*request.html);
    file.write(page);
    file.commit();
  }
  if (request.json) return print_json(to_json(explanation), console);
  console.out(to_text(explanation));
}

void emit(Request request, const Console& console) {
  using compile::Listing;
  static const std::map<std::string, Listing> kListings = {
      {"ir", Listing::Ir},   {"plan", Listing::Plan}, {"loops", Listing::Loops},  {"llvm", Listing::Llvm},
      {"asm", Listing::Asm}, {"cuda", Listing::Cuda}, {"opencl", Listing::OpenCl}};
  const Listing listing = kListings.at(request.target);
  // The text is the same for every device, so none need be present.
  if (listing == Listing::Cuda || listing == Listing::OpenCl) request.options.device = "interp";
  const std::string text = Job(request).program().listing(listing);
  if (request.json) return print_json({{"target", request.target}, {"text", text}}, console);
  console.out(text);
}

ExitStatus check(const Request& request, const Console& console) {
  std::vector<std::string> messages;
  for (const std::string& path : request.operands) {
    try {
      for (std::string& message : text::Script::load(path).check()) messages.push_back(std::move(message));
    } catch (const Error& error) {
      messages.emplace_back(error.what());
    }
  }
  for (const std::string& message : messages) console.err(message + '\n');
  if (request.json) print_json({{"errors", messages}}, console);
  return messages.empty() ? kSuccess : kFailure;
}

ExitStatus test(const Request& request, const Console& console) {
  Session session{.defaults = request.options, .cluster = request.cluster, .split_from = request.split_from};
  // A case may be meant to fail, and must not end the others.
  if (request.cluster != nullptr) request.cluster->set_last_resort(nullptr);
  together(session, [&] { compile::check_options(request.options); });
  const Tally tally = run_cases(request.operands, session, request.json ? console.err : console.out);
  if (request.json) {
    print_json({{"passed", tally.passed}, {"failed", tally.failed}}, console);
  } else {
    console.out(fmt::format("{} passed, {} failed\n", tally.passed, tally.failed));
  }
  if (tally.passed + tally.failed == 0) fail_at({}, "found no '# case' or '# reject' comments");
  return tally.failed == 0 ? kSuccess : kFailure;
}

void devices(const Request& request, const Console& console) {
  Json list = Json::array();
  for (const compile::DeviceInfo& device : compile::list_devices()) {
    list.push_back({{"name", device.name}, {"description", device.description}});
    if (!request.json) console.out(fmt::format("{:<9} {}\n", device.name, device.description));
  }
  for (const compile::DeviceInfo& absent : compile::list_absences()) {
    (request.json ? console.err : console.out)(fmt::format("{:<9} none: {}\n", absent.name, absent.description));
  }
  if (request.json) print_json(list, console);
}

ExitStatus dispatch(const Request& request, const Console& console, Session& session) {
  if (request.command == "check") return check(request, console);
  if (request.command == "run") run(request, console, session);
  if (request.command == "bench") bench(request, console);
  if (request.command == "explain") explain(request, console);
  if (request.command == "emit") emit(request, console);
  if (request.command == "export") export_library(request, console);
  if (request.command == "devices") devices(request, console);
  if (request.command == "tune") tune(request, console);
  if (request.command == "cache") cache(request, console);
  if (!request.answer.empty()) console.out(request.answer);
  return kSuccess;
}

}  // namespace

ExitStatus execute(const std::vector<std::string>& words, const Console& console, Session& session) {
  const auto report = [&](std::string_view message, ExitStatus status) {
    console.err(fmt::format("{}\n", message));
    return status;
  };
  try {
    if (session.cluster == nullptr && asks_to_distribute(words))
      return execute_distributed(words, console, session.defaults);
    Request request;
    ExitStatus status = kSuccess;
    together(session, [&] {
      request = parse_request(words, session.defaults);
      join_cluster(request, session, console);
      if (request.command != "test") status = dispatch(request, console, session);
    });
    return request.command == "test" ? test(request, console) : status;
  } catch (const UsageError& error) {
    return report(error.what(), kWrongUsage);
  } catch (const text::NoSuchEntry& error) {
    return report(error.what(), kWrongUsage);
  } catch (const std::bad_alloc&) {
    return report("error: out of memory", kFailure);
  } catch (const std::exception& error) {
    return report(error.what(), kFailure);
  }
}

}  // namespace weft::cli
