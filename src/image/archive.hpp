#pragma once

#include <bit>
#include <unordered_map>

#include "support/aggregate.hpp"
#include "support/foreign_call.hpp"
#include "support/site.hpp"

/// Plain data as bytes. Integers take 7 bits a byte, a list starts with its length, a struct is its fields in order,
/// and what several pointers share is stored once.
namespace weft::image {

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

class Writer {
 public:
  std::string bytes;

  template <Number T>
  void put(T value) {
    // The sign goes into the lowest bit, so that -1 is short.
    const auto number = static_cast<std::int64_t>(value);
    std::uint64_t rest = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
    for (; rest >= 0x80; rest >>= 7) bytes += static_cast<char>(rest | 0x80);
    bytes += static_cast<char>(rest);
  }
  /// Round numbers end in zeros, which then come first.
  void put(double value) { put(__builtin_bswap64(std::bit_cast<std::uint64_t>(value))); }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  template <class T>
  void put(const std::vector<T>& list) {
    put(list.size());
    for (const T& element : list) put(element);
  }
  template <class T>
  void put(const std::shared_ptr<const T>& pointer) {
    if (!pointer) return put(0);
    const auto [known, is_new] = shared_.try_emplace(pointer.get(), shared_.size() + 1);
    put(known->second);
    if (is_new) put(*pointer);
  }
  /// Its new callers go first, from the outermost, so that a long chain of them needs no deep stack.
  void put(const SitePtr& site) {
    std::vector<SitePtr> callers;
    for (SitePtr each = site ? site->caller : nullptr; each && !shared_.contains(each.get()); each = each->caller)
      callers.push_back(each);
    put(callers.size());
    for (; !callers.empty(); callers.pop_back()) put<Site>(callers.back());
    put<Site>(site);
  }
  /// Callbacks are left out.
  void put(const detail::ForeignCode& code) {
    put(code.name);
    for (const detail::ForeignVersion& version : code.versions) {
      put(version.kernel.has_value());
      if (version.kernel) put(*version.kernel);
    }
  }
  template <class T>
  requires std::is_aggregate_v<T>
  void put(const T& value) {
    std::apply([this](const auto&... fields) { (this->put(fields), ...); }, fields_of(value));
  }

 private:
  std::unordered_map<const void*, std::size_t> shared_;
};

/// Throws Error where the bytes cannot be a Writer's.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  void finish() const { require(rest_.empty()); }

  template <Number T>
  void get(T& value) {
    std::uint64_t bits = 0;
    for (int shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      require(shift < 64 && !rest_.empty());
      byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      bits |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
    }
    value = static_cast<T>(bits >> 1 ^ -(bits & 1));
  }
  void get(double& value) { value = std::bit_cast<double>(__builtin_bswap64(next<std::uint64_t>())); }
  void get(std::string& text) {
    const std::size_t size = length();
    text = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }
  template <class T>
  void get(std::vector<T>& list) {
    list.resize(length());
    for (T& element : list) get(element);
  }
  template <class T>
  void get(std::shared_ptr<const T>& pointer) {
    const auto number = next<std::size_t>();
    if (number == 0) return;
    require(number <= shared_.size() + 1);
    if (number > shared_.size()) {
      shared_.emplace_back();
      const auto made = std::make_shared<T>();
      get(*made);
      shared_[number - 1] = {made, &typeid(T)};
    }
    const auto& [known, type] = shared_[number - 1];
    require(type != nullptr && *type == typeid(T));
    pointer = std::static_pointer_cast<const T>(known);
  }
  void get(SitePtr& site) {
    for (std::size_t callers = length(); callers > 0; --callers) {
      SitePtr caller;
      get<Site>(caller);
    }
    get<Site>(site);
  }
  void get(detail::ForeignCode& code) {
    get(code.name);
    for (detail::ForeignVersion& version : code.versions) {
      if (next<bool>()) version.kernel = next<detail::KernelText>();
    }
  }
  template <class T>
  requires std::is_aggregate_v<T>
  void get(T& value) {
    std::apply([this](auto&... fields) { (this->get(fields), ...); }, fields_of(value));
  }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  static void require(bool holds) {
    if (!holds) fail_at(nullptr, "the stored program is damaged");
  }

  std::size_t length() {
    const auto size = next<std::size_t>();
    require(size <= rest_.size());
    return size;
  }

  std::string_view rest_;
  std::vector<std::pair<std::shared_ptr<const void>, const std::type_info*>> shared_;
};

}  // namespace weft::image
