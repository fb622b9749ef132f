#include "standalone/call.hpp"

#include <fmt/core.h>

#include <cstring>
#include <map>

#include "support/fork.hpp"

namespace weft::standalone {
namespace {

using runtime::Datum;

/// The arrays that callers hold, by their addresses.
struct Loans {
  using Table = std::map<const void*, runtime::StorageRef>;

  static Loans& instance() {
    static auto* const loans = new Loans;
    return *loans;
  }

  ForkSafe<> mutex;
  Table table;
};

/// The caller may write the array, and its address must tell it from all others.
void make_private(Datum& array) {
  runtime::fetch(array);
  const std::size_t bytes = array.count() * byte_size(array.element());
  if (bytes > 0 && array.storage.is_writable()) {
    if (runtime::is_tracked(*array.storage)) runtime::withdraw(*array.storage);
    return;
  }
  runtime::StorageRef copy = runtime::try_allocate(std::max<std::size_t>(bytes, 1));
  if (!copy) fail_at(nullptr, fmt::format("out of memory: cannot allocate {} bytes for a result", bytes));
  if (bytes > 0) std::memcpy(copy->data, array.data(), bytes);
  array.storage = std::move(copy);
  array.offset = 0;
}

/// Goes through the parameters of a C function from left to right.
class Parameters {
 public:
  Parameters(const image::Entry& entry, void* const* addresses) : entry_(entry), next_(addresses) {}

  void read(const image::Value& value, std::vector<Datum>& data) {
    void* const* const columns = std::exchange(next_, next_ + value.columns.size());
    Datum datum{.rank = value.rank()};
    for (int axis = 0; axis < datum.rank; ++axis) {
      datum.sizes[axis] = value_at<std::int64_t>(*next_++);
      if (datum.sizes[axis] < 0) refuse(fmt::format("{} is negative: {}", value.sizes[axis], datum.sizes[axis]));
    }
    for (std::size_t k = 0; k < value.columns.size(); ++k) {
      const image::Column& column = value.columns[k];
      Datum& added = data.emplace_back(datum);
      added.scalar = datum.rank == 0 ? Scalar::load(column.element, columns[k]) : Scalar{column.element};
      if (datum.rank > 0) added.storage = borrow(column.name, value_at<const void*>(columns[k]), added);
    }
  }

  void require_room(const image::Value& value) {
    const auto require = [&](const std::string& name) {
      if (value_at<void*>(*next_++) == nullptr) refuse(name + " is a null pointer");
    };
    for (const image::Column& column : value.columns) require(column.name);
    for (const std::string& size : value.sizes) require(size);
  }

  void write(const image::Value& value, std::span<const Datum> columns) noexcept {
    for (const Datum& column : columns) {
      void* const to = value_at<void*>(*next_++);
      if (column.rank == 0) {
        column.scalar.store(to);
      } else {
        const std::byte* const elements = column.data();
        std::memcpy(to, &elements, sizeof elements);
      }
    }
    for (int axis = 0; axis < value.rank(); ++axis) *value_at<std::int64_t*>(*next_++) = columns.front().sizes[axis];
  }

 private:
  template <class T>
  static T value_at(const void* address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw BadArgument(fmt::format("{}: error: {}", entry_.symbol, cause));
  }

  runtime::StorageRef borrow(const std::string& name, const void* elements, const Datum& array) const {
    constexpr std::int64_t kBeyondAnyMemory = std::int64_t{1} << 56;
    const int width = byte_size(array.element());
    const bool is_empty = std::ranges::count(array.shape(), 0) > 0;
    std::int64_t bytes = is_empty ? 0 : width;
    for (const std::int64_t size : array.shape()) {
      if (size >= kBeyondAnyMemory || __builtin_mul_overflow(bytes, size, &bytes) || bytes >= kBeyondAnyMemory)
        refuse(fmt::format("the sizes of {} are larger than any memory", name));
    }
    // Kernels rely on an address even for no elements.
    alignas(64) static constexpr std::array<std::byte, 64> kNothing{};
    if (is_empty) return runtime::borrow(kNothing.data(), 0);
    if (elements == nullptr) refuse(fmt::format("{} is a null pointer, but has {} elements", name, array.count()));
    if (reinterpret_cast<std::uintptr_t>(elements) % width != 0)
      refuse(fmt::format("{} is not aligned to {} bytes", name, width));
    return runtime::borrow(elements, bytes);
  }

  const image::Entry& entry_;
  void* const* next_;
};

std::size_t count_columns(const std::vector<image::Value>& values) {
  std::size_t count = 0;
  for (const image::Value& value : values) count += value.columns.size();
  return count;
}

}  // namespace

void call(Context& context, int entry, void* const* parameters) {
  const image::Entry& function = Library::instance().image.entries[entry];
  const std::size_t inputs = count_columns(function.arguments) + function.constants.size();
  const std::size_t outputs = count_columns(function.results);
  std::vector<Datum> data;
  data.reserve(inputs + outputs);
  Parameters reader(function, parameters);
  for (const image::Value& value : function.arguments) reader.read(value, data);
  Parameters writer = reader;
  for (const image::Value& value : function.results) reader.require_room(value);
  data.resize(inputs + outputs);

  std::span<Datum> results = std::span(data).last(outputs);
  context.run(entry, std::span(data).first(inputs), results);

  Loans::Table lent;
  for (Datum& result : results) {
    if (result.rank == 0) continue;
    make_private(result);
    lent.emplace(result.data(), result.storage);
  }
  if (!lent.empty()) {
    Loans& loans = Loans::instance();
    const std::lock_guard lock(loans.mutex);
    loans.table.merge(lent);
  }
  for (const image::Value& value : function.results) {
    writer.write(value, results.first(value.columns.size()));
    results = results.subspan(value.columns.size());
  }
}

void take_back(const void* array) {
  Loans& loans = Loans::instance();
  Loans::Table::node_type loan;  // It outlives the lock, since freeing may take long.
  const std::lock_guard lock(loans.mutex);
  loan = loans.table.extract(array);
}

}  // namespace weft::standalone
