// Long inputs are split by their leading bits into buckets that fit the cache. A bucket is then sorted least digit
// first, on only as many leading bits as tell most of its keys apart.

#include "runtime/radix_sort.hpp"

#include <atomic>
#include <bit>
#include <numeric>

namespace weft::runtime {
namespace {

constexpr std::int64_t kLongestInsertion = 24;
constexpr std::int64_t kBucketBytes = 128 << 10;
constexpr std::int64_t kLargestBucketBytes = 512 << 10;
constexpr std::int64_t kMostBuckets = 1024;
constexpr int kMaxBinBits = 16;
constexpr int kMaxDigitBits = 10;
constexpr int kMaxPasses = 3;

std::uint32_t key_of(std::uint32_t item) { return item; }
std::uint64_t key_of(std::uint64_t item) { return item; }
template <class Word>
Word key_of(const Placed<Word>& item) {
  return item.key;
}

int width_of(std::uint64_t value) { return static_cast<int>(std::bit_width(value)); }

template <class Item>
using Key = decltype(key_of(Item{}));

template <class Item>
struct KeyRange {
  Key<Item> least;
  Key<Item> greatest;

  int bits() const { return width_of(greatest - least); }
};

template <class Item>
KeyRange<Item> range_of(const Item* items, std::int64_t count) {
  Key<Item> least = key_of(items[0]);
  Key<Item> greatest = least;
  for (std::int64_t i = 0; i < count; ++i) {
    least = std::min(least, key_of(items[i]));
    greatest = std::max(greatest, key_of(items[i]));
  }
  return {least, greatest};
}

/// Some bits of a key's distance from the least key.
template <class Item>
struct Digit {
  Key<Item> least;
  int shift;
  Key<Item> mask = ~Key<Item>{0};

  Key<Item> of(const Item& item) const { return ((key_of(item) - least) >> shift) & mask; }
};

template <class Item>
void insertion_sort(Item* items, std::int64_t count) {
  for (std::int64_t i = 1; i < count; ++i) {
    const Item item = items[i];
    Item* hole = items + i;
    for (; hole != items && key_of(item) < key_of(hole[-1]); --hole) *hole = hole[-1];
    *hole = item;
  }
}

/// Sorts by `kPasses` digits from `lowest` up, back and forth between the two arrays. Returns the one with the result.
template <int kPasses, class Item>
[[gnu::noinline]] Item* sort_by_digits(Item* items, Item* spare, std::int64_t count, Digit<Item> lowest) {
  const int digit_bits = width_of(lowest.mask);
  std::uint32_t places[kPasses][1 << kMaxDigitBits];
  Digit<Item> digits[kPasses];
  for (int pass = 0; pass < kPasses; ++pass) {
    digits[pass] = {lowest.least, lowest.shift + pass * digit_bits, lowest.mask};
    std::fill_n(places[pass], lowest.mask + 1, 0);
  }
  for (std::int64_t i = 0; i < count; ++i) {
    const Item item = items[i];
    for (int pass = 0; pass < kPasses; ++pass) ++places[pass][digits[pass].of(item)];
  }
  for (int pass = 0; pass < kPasses; ++pass) {
    const Digit<Item> digit = digits[pass];
    std::uint32_t* const place = places[pass];
    if (place[digit.of(items[0])] == count) continue;
    std::exclusive_scan(place, place + digit.mask + 1, place, 0U);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) {
      const Item item = items[i];
      spare[place[digit.of(item)]++] = item;
    }
    std::swap(items, spare);
  }
  return items;
}

/// Returns whichever of the two arrays has the result.
template <class Item>
Item* sort_in_cache(Item* items, Item* spare, std::int64_t count) {
  if (count <= kLongestInsertion) {
    insertion_sort(items, count);
    return items;
  }
  const KeyRange<Item> range = range_of(items, count);
  if (range.bits() == 0) return items;

  const int widest_digit = std::min(width_of(count), kMaxDigitBits);
  const int telling_bits = width_of(count) + 4;
  const int wanted_bits = range.bits() <= telling_bits + widest_digit ? range.bits() : telling_bits;
  const int passes = std::min((wanted_bits + widest_digit - 1) / widest_digit, kMaxPasses);
  const int digit_bits = std::min((range.bits() + passes - 1) / passes, widest_digit);
  const int unsorted_bits = std::max(range.bits() - passes * digit_bits, 0);
  const Digit<Item> lowest{range.least, unsorted_bits, (Key<Item>{1} << digit_bits) - 1};
  Item* const sorted = passes == 1   ? sort_by_digits<1>(items, spare, count, lowest)
                       : passes == 2 ? sort_by_digits<2>(items, spare, count, lowest)
                                     : sort_by_digits<kMaxPasses>(items, spare, count, lowest);
  if (unsorted_bits == 0) return sorted;

  Item* const other = sorted == items ? spare : items;
  const Digit<Item> prefix{range.least, unsorted_bits};
  for (std::int64_t begin = 0, end = 0; begin < count; begin = end) {
    for (++end; end < count && prefix.of(sorted[end]) == prefix.of(sorted[begin]);) ++end;
    if (end - begin > 1 && sort_in_cache(sorted + begin, other, end - begin) == other) {
      std::copy_n(other, end - begin, sorted + begin);
    }
  }
  return sorted;
}

template <class Item>
class Sorter {
 public:
  /// A stretch of the input, with room for as many items beside it.
  struct Stretch {
    Item* items;
    Item* spare;
    std::int64_t place;
    std::int64_t count;
  };

  explicit Sorter(const SortedRun<Item>& deliver) : deliver_(deliver) {}

  static bool needs_split(std::int64_t count, const Threads& threads) {
    return count > (threads.count() > 1 ? 2 * kBucketItems : kLargestBucketBytes / kItemBytes);
  }

  bool sort(const Stretch& stretch, const Threads& threads) const {
    if (needs_split(stretch.count, threads)) return split_and_sort(stretch, threads);
    // The pool hands out the block that this thread used last. Unlike stretch.spare, that is in the cache.
    const Scratch<Item> spare(stretch.count > kBucketItems ? kLargestBucketBytes / kItemBytes : stretch.count);
    if (!spare) return false;
    deliver_(sort_in_cache(stretch.items, spare.data(), stretch.count), stretch.place, stretch.count);
    return true;
  }

 private:
  static constexpr std::int64_t kItemBytes = sizeof(Item);
  static constexpr std::int64_t kBucketItems = kBucketBytes / kItemBytes;

  bool split_and_sort(const Stretch& stretch, const Threads& threads) const {
    const Parts parts(stretch.count, threads);
    const Scratch<KeyRange<Item>> ranges(parts.size());
    if (!ranges) return false;
    parts.for_each([&](int part, std::int64_t begin, std::int64_t end) {
      ranges.data()[part] = range_of(stretch.items + begin, end - begin);
    });
    const KeyRange<Item> range = std::accumulate(
        ranges.data(), ranges.data() + parts.size(), ranges.data()[0], [](auto a, auto b) -> KeyRange<Item> {
          return {std::min(a.least, b.least), std::max(a.greatest, b.greatest)};
        });
    if (range.bits() == 0) {
      parts.for_each([&](int, std::int64_t begin, std::int64_t end) {
        deliver_(stretch.items + begin, stretch.place + begin, end - begin);
      });
      return true;
    }
    // Any two neighbouring buckets exceed the size aimed at, which bounds their number.
    const Scratch<std::int64_t> borders(2 * kMostBuckets + 2);
    if (!borders) return false;
    const std::int64_t buckets = split(stretch, parts, range, borders.data());
    return buckets > 0 && sort_buckets(stretch, borders.data(), buckets, threads);
  }

  /// Moves the items to stretch.spare, bucket by bucket. Keys are counted in narrow bins, and a bucket is a run of
  /// bins, so that buckets are even however the keys are spread. Returns their number, or 0 if memory is short.
  static std::int64_t split(const Stretch& stretch, const Parts& parts, KeyRange<Item> range, std::int64_t* borders) {
    const int bin_bits = std::min({range.bits(), width_of(stretch.count) - 6, kMaxBinBits});
    const std::int64_t bins = std::int64_t{1} << bin_bits;
    const Digit<Item> bin_digit{range.least, range.bits() - bin_bits};
    const Scratch<std::int64_t> tallies(parts.size() * bins);
    const Scratch<std::uint16_t> bucket_of_bin(bins);
    if (!tallies || !bucket_of_bin) return 0;

    parts.for_each([&](int part, std::int64_t begin, std::int64_t end) {
      std::int64_t* const tally = tallies.data() + part * bins;
      const Item* const items = stretch.items;
      const Digit<Item> digit = bin_digit;
      std::fill_n(tally, bins, 0);
      for (std::int64_t i = begin; i < end; ++i) ++tally[digit.of(items[i])];
    });
    const std::int64_t buckets =
        merge_bins(tallies.data(), parts.size(), bins, std::max(kBucketItems, stretch.count / kMostBuckets + 1),
                   bucket_of_bin.data());
    tallies_to_places(tallies.data(), parts.size(), bins, buckets, borders);

    parts.for_each([&](int part, std::int64_t begin, std::int64_t end) {
      distribute(stretch.items + begin, end - begin, bin_digit, bucket_of_bin.data(), tallies.data() + part * bins,
                 stretch.spare);
    });
    return buckets;
  }

  static void distribute(const Item* items, std::int64_t count, Digit<Item> digit, const std::uint16_t* bucket_of_bin,
                         std::int64_t* places, Item* out) {
    for (std::int64_t i = 0; i < count; ++i) {
      const Item item = items[i];
      Item* const to = out + places[bucket_of_bin[digit.of(item)]]++;
      *to = item;
      // There are too many streams for the processor to see them coming.
      __builtin_prefetch(reinterpret_cast<const char*>(to) + 64, 1);
    }
  }

  /// Turns each part's tallies by bin into tallies by bucket. Only a bucket of one bin gets more than `aim` items.
  static std::int64_t merge_bins(std::int64_t* tallies, int parts, std::int64_t bins, std::int64_t aim,
                                 std::uint16_t* bucket_of_bin) {
    std::uint16_t bucket = 0;
    std::int64_t filled = 0;
    for (std::int64_t bin = 0; bin < bins; ++bin) {
      std::int64_t in_bin = 0;
      for (int part = 0; part < parts; ++part) in_bin += tallies[part * bins + bin];
      if (in_bin > 0 && filled > 0 && filled + in_bin > aim) {
        ++bucket;
        filled = 0;
      }
      filled += in_bin;
      bucket_of_bin[bin] = bucket;
      for (int part = 0; part < parts; ++part) {
        const std::int64_t tally = std::exchange(tallies[part * bins + bin], 0);
        tallies[part * bins + bucket] += tally;
      }
    }
    return bucket + 1;
  }

  static void tallies_to_places(std::int64_t* tallies, int parts, std::int64_t stride, std::int64_t buckets,
                                std::int64_t* borders) {
    std::int64_t place = 0;
    for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
      borders[bucket] = place;
      for (int part = 0; part < parts; ++part) place += std::exchange(tallies[part * stride + bucket], place);
    }
    borders[buckets] = place;
  }

  bool sort_buckets(const Stretch& whole, const std::int64_t* borders, std::int64_t buckets,
                    const Threads& threads) const {
    const auto stretch_of = [&](std::int64_t bucket) {
      const std::int64_t begin = borders[bucket];
      return Stretch{whole.spare + begin, whole.items + begin, whole.place + begin, borders[bucket + 1] - begin};
    };
    // A bucket that would keep the other threads waiting is sorted by all of them.
    const std::int64_t longest_alone = std::max(whole.count / (4 * threads.count()), kLargestBucketBytes / kItemBytes);
    std::atomic<std::int64_t> next = 0;
    std::atomic<bool> succeeded = true;
    Parts(whole.count, threads).for_each([&](int, std::int64_t, std::int64_t) {
      for (std::int64_t bucket = next++; bucket < buckets; bucket = next++) {
        const Stretch stretch = stretch_of(bucket);
        if (stretch.count <= longest_alone && !sort(stretch, Threads(1))) succeeded = false;
      }
    });
    for (std::int64_t bucket = 0; bucket < buckets && succeeded; ++bucket) {
      const Stretch stretch = stretch_of(bucket);
      if (stretch.count > longest_alone) succeeded = sort(stretch, threads);
    }
    return succeeded;
  }

  const SortedRun<Item>& deliver_;
};

}  // namespace

template <class Item>
bool radix_sort(Item* items, std::int64_t count, const Threads& threads, const SortedRun<Item>& deliver) {
  const Scratch<Item> spare(Sorter<Item>::needs_split(count, threads) ? count : 0);
  return spare && Sorter<Item>(deliver).sort({items, spare.data(), 0, count}, threads);
}

template bool radix_sort(std::uint32_t*, std::int64_t, const Threads&, const SortedRun<std::uint32_t>&);
template bool radix_sort(std::uint64_t*, std::int64_t, const Threads&, const SortedRun<std::uint64_t>&);
template bool radix_sort(Placed<std::uint32_t>*, std::int64_t, const Threads&, const SortedRun<Placed<std::uint32_t>>&);
template bool radix_sort(Placed<std::uint64_t>*, std::int64_t, const Threads&, const SortedRun<Placed<std::uint64_t>>&);

}  // namespace weft::runtime
