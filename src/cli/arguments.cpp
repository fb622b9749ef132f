#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "cli/request.hpp"
#include "cli/written_value.hpp"
#include "io/npy.hpp"
#include "support/lists.hpp"
#include "text/wording.hpp"

namespace weft::cli {
namespace {

using runtime::Datum;

bool exists(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error);
}

std::string signature_of(const text::Entry& entry) {
  std::vector<std::string> parameters;
  for (const text::Parameter& parameter : entry.parameters) {
    parameters.push_back((parameter.name.empty() ? "_" : parameter.name) + ": " + to_string(parameter.type));
  }
  return fmt::format("{}({})", entry.name, fmt::join(parameters, ", "));
}

/// The word for each parameter. Those without a name fill the places that named ones leave.
std::vector<std::string> pair_up(const text::Entry& entry, std::span<const std::string> words) {
  std::vector<std::string_view> names;
  for (const text::Parameter& parameter : entry.parameters) names.push_back(parameter.name);
  std::map<std::size_t, std::string> named;
  std::vector<std::string> paired;
  for (const std::string& word : words) {
    const std::size_t end = word.find_first_of("=[({/.");
    const std::string name = end != std::string::npos && word[end] == '=' ? word.substr(0, end) : "";
    const std::size_t position = std::ranges::find(names, name) - names.begin();
    if (name.empty() || (position == names.size() && exists(word))) {
      paired.push_back(word);
    } else if (position == names.size()) {
      fail_usage(fmt::format("{} has no parameter '{}'{}", signature_of(entry), name, text::suggestion(name, names)));
    } else if (!named.try_emplace(position, word.substr(end + 1)).second) {
      fail_usage(fmt::format("the parameter '{}' is given twice", name));
    }
  }
  if (words.size() != names.size()) {
    const auto is_cut_list = [](const std::string& word) { return word.starts_with('[') && word.ends_with(','); };
    fail_usage(fmt::format("{} takes {}, but gets {}{}", signature_of(entry), text::counted(names.size(), "argument"),
                           words.size(),
                           std::ranges::any_of(words, is_cut_list) ? "; quote a list that has spaces" : ""));
  }
  for (const auto& [position, word] : named)
    paired.insert(paired.begin() + static_cast<std::ptrdiff_t>(position), word);
  return paired;
}

/// No value ends in an extension, and none is the path of a file.
bool names_a_file(const io::FileName& name) {
  const std::string extension = std::filesystem::path(name.path).extension();
  const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  return name.path == io::kStandardInput || (extension.size() > 1 && is_letter(extension[1])) ||
         (name.path.find('/') != std::string::npos && exists(name.path));
}

std::vector<Datum> read_argument(const std::string& word, const text::Parameter& parameter,
                                 const FileReader& read_file) {
  const io::FileName name(word);
  if (!names_a_file(name)) {
    try {
      return read_written_value(word, parameter);
    } catch (const Error&) {
      std::error_code error;
      if (!std::filesystem::is_regular_file(name.path, error)) throw;
    }
  }
  try {
    return read_file(name, parameter.type);
  } catch (const io::WrongRank& error) {
    fail_argument(parameter, word, error.contrast);
  }
}

/// Gives each size that `[]` left open the value that its declaration has, or else 0.
void close_sizes(const text::Entry& entry, std::vector<Datum>& data) {
  std::map<std::string, std::int64_t> known;
  std::vector<std::pair<std::int64_t*, std::string>> open;
  Datum* datum = data.data();
  for (const text::Parameter& parameter : entry.parameters) {
    if (parameter.type.is_scalar() && is_integer(datum->element()) && datum->scalar.as_int() >= 0) {
      known.try_emplace(parameter.name, datum->scalar.as_int());
    }
    for (const std::vector<std::string>& sizes : parameter.sizes) {
      for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        std::int64_t& size = datum->sizes[axis];
        if (size == kOpenSize) open.emplace_back(&size, sizes[axis]);
        if (size != kOpenSize && sizes[axis] != "_") known.try_emplace(sizes[axis], size);
      }
      ++datum;
    }
  }
  for (const auto& [size, declared] : open) {
    *size = declared.front() >= '0' && declared.front() <= '9' ? std::stoll(declared) : known[declared];
  }
}

}  // namespace

std::vector<Datum> read_arguments(const text::Entry& entry, std::span<const std::string> words,
                                  const FileReader& read_file) {
  const std::vector<std::string> paired = pair_up(entry, words);
  const auto reads_input = [](const std::string& word) { return io::FileName(word).path == io::kStandardInput; };
  if (std::ranges::count_if(paired, reads_input) > 1) fail_usage("only one argument can come from standard input");
  std::vector<Datum> data;
  for (std::size_t i = 0; i < paired.size(); ++i)
    append(data, read_argument(paired[i], entry.parameters[i], read_file));
  close_sizes(entry, data);
  return data;
}

}  // namespace weft::cli
