#include "runtime/streak.hpp"

#include "runtime/placement.hpp"

namespace weft::runtime {
namespace {

/// Fewer calls than this may share an address by chance.
constexpr std::uint64_t kShortestStreak = 4;

Forecast::Places places_of(Storage& storage, const Placement* placement) {
  return placement != nullptr ? placement->places_of(storage) : bit_of(kHost);
}

}  // namespace

int Streak::source_of(std::size_t position, const Storage& storage) const {
  if (storage.borrowed || arguments_.empty() || is_rewritten_[position]) return Repetition::kNew;
  if (arguments_[position].storage == &storage) return Repetition::kKept;
  const auto result = std::ranges::find(results_, &storage, &Known::storage);
  return result != results_.end() ? static_cast<int>(result - results_.begin()) : Repetition::kNew;
}

Repetition Streak::begin_call(std::span<const Datum> arguments, const Placement* placement) {
  const std::lock_guard lock(mutex_);
  is_rewritten_.resize(arguments.size());
  std::vector<int> sources(arguments.size(), Repetition::kNew);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (arguments[k].rank > 0) sources[k] = source_of(k, *arguments[k].storage);
    if (sources[k] == Repetition::kNew) continue;
    const Forecast::Places before = (sources[k] == Repetition::kKept ? arguments_[k] : results_[sources[k]]).places;
    const Forecast::Places now = places_of(*arguments[k].storage, placement);
    // Reading an array takes it from no place.
    if ((before & ~now) != 0) {
      is_rewritten_[k] = true;
      sources[k] = Repetition::kNew;
    } else if (sources[k] != Repetition::kKept && before != 0 && (before & bit_of(kHost)) == 0) {
      ++left_on_devices_;
      read_by_host_ += (now & bit_of(kHost)) != 0 ? 1 : 0;
    }
  }
  const bool shares_arrays = std::ranges::any_of(sources, [](int source) { return source != Repetition::kNew; });
  length_ = shares_arrays && sources == sources_ ? length_ + 1 : 0;
  sources_ = std::move(sources);
  if (length_ < kShortestStreak) return {};
  // It is taken to be about half done. Rounding lets many calls share a schedule.
  constexpr double kSteps = 16;
  return {static_cast<double>(std::bit_floor(length_)), sources_,
          std::ceil(kSteps * read_by_host_ / (left_on_devices_ + 1)) / kSteps};
}

void Streak::end_call(std::span<const Datum> arguments, std::span<const Datum> results, const Placement* placement) {
  const auto note = [&](std::vector<Known>& known, std::span<const Datum> data) {
    known.assign(data.size(), {});
    for (std::size_t k = 0; k < data.size(); ++k) {
      if (data[k].rank > 0) known[k] = {&*data[k].storage, places_of(*data[k].storage, placement)};
    }
  };
  const std::lock_guard lock(mutex_);
  note(arguments_, arguments);
  note(results_, results);
}

}  // namespace weft::runtime
