#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "cli/request.hpp"
#include "cli/written_value.hpp"
#include "io/convert.hpp"
#include "io/npy.hpp"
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
    fail_usage(fmt::format("{} takes {}, but gets {}", signature_of(entry), text::counted(names.size(), "argument"),
                           words.size()));
  }
  for (const auto& [position, word] : named)
    paired.insert(paired.begin() + static_cast<std::ptrdiff_t>(position), word);
  return paired;
}

/// No value ends in an extension, and none is the path of a file.
bool names_a_file(const std::string& word) {
  const std::string extension = std::filesystem::path(word).extension();
  const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  return (extension.size() > 1 && is_letter(extension[1])) || (word.find('/') != std::string::npos && exists(word));
}

Datum read_file(const std::string& path, const text::Parameter& parameter) {
  const std::string extension = std::filesystem::path(path).extension();
  if (!extension.empty() && extension != ".npy") fail_argument(parameter, path, "only .npy files can be read");
  if (!parameter.type.is_leaf()) fail_argument(parameter, path, "a .npy file holds one array of scalars");
  const Datum datum = io::read_npy(path);
  if (datum.rank != parameter.type.rank) {
    fail_argument(parameter, path,
                  fmt::format("it holds {}[{}], which has rank {}, not {}", name_of(datum.element()),
                              fmt::join(datum.shape(), ", "), datum.rank, parameter.type.rank));
  }
  return io::convert_exactly(datum, parameter.type.leaf, path);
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

std::vector<Datum> read_arguments(const text::Entry& entry, std::span<const std::string> words) {
  const std::vector<std::string> paired = pair_up(entry, words);
  std::vector<Datum> data;
  for (std::size_t i = 0; i < paired.size(); ++i) {
    if (names_a_file(paired[i])) {
      data.push_back(read_file(paired[i], entry.parameters[i]));
    } else {
      for (Datum& leaf : read_written_value(paired[i], entry.parameters[i])) data.push_back(std::move(leaf));
    }
  }
  close_sizes(entry, data);
  return data;
}

}  // namespace weft::cli
