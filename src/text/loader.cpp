#include "text/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "support/deep_stack.hpp"
#include "text/parser.hpp"

namespace weft::text {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSourceBytes = std::size_t{64} << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

template <class Declaration>
void import_names(const Namespace<Declaration>& imported, Namespace<Declaration>& names) {
  for (const auto& [name, visible] : imported) {
    Visible<Declaration>& known = names.try_emplace(name, visible).first->second;
    if (known.declaration != visible.declaration) known.rival = visible.declaration;
  }
}

template <class Declaration>
void declare_names(const std::deque<Declaration>& declarations, Namespace<Declaration>& names) {
  for (const Declaration& declaration : declarations) {
    Visible<Declaration>& known = names[declaration.name];
    if (known.declaration != nullptr && known.declaration->source == declaration.source) {
      fail_at(site_at(declaration.source, declaration.position),
              fmt::format("'{}' is already defined on line {}", declaration.name, known.declaration->position.line));
    }
    known = {&declaration};
  }
}

/// One spelling for all the paths to a file.
fs::path identity_of(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(path, error);
  return error ? path : canonical;
}

class Loader {
 public:
  explicit Loader(std::deque<File>& files) : files_(files) {}

  const File& load(std::string name, const fs::path& path, std::string text) {
    File& file = files_.emplace_back(
        File{std::make_shared<SourceFile>(SourceFile{std::move(name), without_byte_order_mark(std::move(text))})});
    loaded_[identity_of(path)] = &file;
    parse_file(file);
    unfinished_.push_back(&file);
    for (const Import& import : file.imports) {
      const File& imported = follow(path.parent_path() / import.path, site_at(file.source, import.position));
      import_names(imported.visible_aliases, file.visible_aliases);
      import_names(imported.visible_defs, file.visible_defs);
    }
    unfinished_.pop_back();
    declare_names(file.aliases, file.visible_aliases);
    declare_names(file.defs, file.visible_defs);
    return file;
  }

 private:
  const File& follow(const fs::path& path, const SitePtr& site) {
    const auto known = loaded_.find(identity_of(path));
    if (known == loaded_.end()) return load(path.lexically_normal(), path, read_source(path, site));
    std::string cycle;
    for (auto file = std::ranges::find(unfinished_, known->second); file != unfinished_.end(); ++file) {
      cycle += (*file)->source->name + " imports ";
    }
    if (!cycle.empty()) fail_at(site, fmt::format("import cycle: {}{}", cycle, known->second->source->name));
    return *known->second;
  }

  std::deque<File>& files_;
  std::map<fs::path, const File*> loaded_;
  std::vector<const File*> unfinished_;
};

}  // namespace

std::string read_source(const std::string& path, const SitePtr& site) {
  const auto fail = [&](const std::string& cause) { fail_at(site, fmt::format("cannot read '{}': {}", path, cause)); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) fail(std::generic_category().message(errno));
  std::string text;
  std::array<char, 16384> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    text.append(block.data(), count);
    if (text.size() > kMaxSourceBytes) fail(fmt::format("a program may have at most {} MB", kMaxSourceBytes >> 20));
  }
  if (std::ferror(file.get()) != 0) fail(std::generic_category().message(errno));
  return text;
}

std::string without_byte_order_mark(std::string text) {
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

void load_files(std::string name, std::string text, std::deque<File>& files) {
  const fs::path path = name;
  on_deep_stack([&] { Loader(files).load(std::move(name), path, std::move(text)); });
}

}  // namespace weft::text
