#include "cluster/movement.hpp"

#include <cmath>
#include <numeric>

#include "support/lists.hpp"
#include "support/scalar.hpp"

namespace weft::cluster {

namespace {

using Sends = std::vector<std::span<const std::byte>>;
using Receives = std::vector<std::span<std::byte>>;

/// Runs of these lengths, one after another.
Receives runs_of(Table table, const Numbers& lengths) {
  std::int64_t end = 0;
  return mapped(lengths, [&](std::int64_t length) {
    end += length;
    return table[{end - length, end}];
  });
}

/// For each process, which of the positions are in its block.
std::vector<Numbers> by_holder(std::span<const std::int64_t> positions, std::int64_t rows, int processes) {
  std::vector<Numbers> groups(processes);
  for (std::int64_t k = 0; k < std::ssize(positions); ++k) {
    if (positions[k] >= 0 && positions[k] < rows) groups[holder_of(positions[k], rows, processes)].push_back(k);
  }
  return groups;
}

Numbers lengths_of(const std::vector<Numbers>& lists) {
  return mapped(lists, [](const Numbers& list) -> std::int64_t { return std::ssize(list); });
}

/// Sends each process the rows of `from` that its list names.
void send_rows(Line& line, Table from, const std::vector<Numbers>& lists, const Receives& receives) {
  const std::vector<Bytes> parcels = mapped(lists, [&](const Numbers& list) {
    Bytes parcel(list.size() * from.row_bytes);
    const Table packed{parcel.data(), from.row_bytes};
    for (std::int64_t k = 0; k < std::ssize(list); ++k) copy_bytes(from.row(list[k]), packed.row(k));
    return parcel;
  });
  line.exchange({parcels.begin(), parcels.end()}, receives);
}

Table table_of(std::span<const std::int64_t> numbers) {
  return {reinterpret_cast<std::byte*>(const_cast<std::int64_t*>(numbers.data())), sizeof(std::int64_t)};
}

/// A number that sorts as the value does: NaN last, and -0 with 0.
std::uint64_t sort_key(Scalar value) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  if (!is_float(value.type)) return is_signed(value.type) ? value.bits ^ kSign : value.bits;
  const double number = value.as_float();
  if (std::isnan(number)) return ~std::uint64_t{0};
  const std::uint64_t bits = Scalar::of_float(ScalarType::F64, number == 0 ? 0 : number).bits;
  return (bits & kSign) != 0 ? ~bits : bits | kSign;
}

/// Finds where the blocks of the sorted whole begin in each process's sorted keys.
class Cutter {
 public:
  Cutter(Line& line, ScalarType type, Table keys, std::int64_t rows)
      : line_(line), type_(type), keys_(keys), count_(line.own({rows, true}).count()) {
    for (int rank = 1; rank < line.size(); ++rank) borders_.push_back(block_of(rows, rank, line.size()).begin);
  }

  /// For each process, the start of what it has for each process, and then its count.
  std::vector<Numbers> run(std::int64_t rows) {
    const std::vector<std::uint64_t> pivots = find_pivots();
    const Numbers below = counts(pivots, false);
    const Numbers up_to = counts(pivots, true);
    std::vector<Numbers> cuts(line_.size(), Numbers{0});
    for (std::size_t border = 0; border < borders_.size(); ++border) {
      // Of the keys that equal the pivot, those of earlier processes come first.
      std::int64_t missing = borders_[border] - total(below, border);
      for (int rank = 0; rank < line_.size(); ++rank) {
        const std::size_t at = rank * borders_.size() + border;
        const std::int64_t ties = std::min(missing, up_to[at] - below[at]);
        cuts[rank].push_back(below[at] + ties);
        missing -= ties;
      }
    }
    for (int rank = 0; rank < line_.size(); ++rank) cuts[rank].push_back(block_of(rows, rank, line_.size()).count());
    return cuts;
  }

 private:
  /// For each border the largest key that has no more keys below it than the border has, or one that cuts as well.
  std::vector<std::uint64_t> find_pivots() {
    const auto [least, greatest] = key_range();
    std::vector<std::uint64_t> pivots(borders_.size(), least);
    std::vector<std::uint64_t> limits(borders_.size(), greatest);
    while (pivots != limits) {
      std::vector<std::uint64_t> middles(pivots.size());
      std::ranges::transform(limits, pivots, middles.begin(),
                             [](auto high, auto low) { return std::midpoint(high, low); });
      const Numbers below = counts(middles, false);
      for (std::size_t border = 0; border < borders_.size(); ++border) {
        const std::int64_t excess = total(below, border) - borders_[border];
        if (excess <= 0) pivots[border] = middles[border];
        if (excess >= 0) limits[border] = middles[border] - (excess > 0 ? 1 : 0);
      }
    }
    return pivots;
  }

  std::pair<std::uint64_t, std::uint64_t> key_range() {
    using Range = std::pair<std::uint64_t, std::uint64_t>;
    const Range own = count_ > 0 ? Range{key_at(0), key_at(count_ - 1)} : Range{UINT64_MAX, 0};
    const std::vector<std::uint64_t> ends = line_.all_gather(std::vector{own.first, own.second});
    Range all = own;
    for (std::size_t k = 0; k < ends.size(); k += 2)
      all = {std::min(all.first, ends[k]), std::max(all.second, ends[k + 1])};
    return {std::min(all.first, all.second), all.second};
  }

  std::uint64_t key_at(std::int64_t position) const {
    return sort_key(Scalar::load(type_, keys_.row(position).data()));
  }

  /// How many keys each process has below each pivot.
  Numbers counts(const std::vector<std::uint64_t>& pivots, bool with_ties) {
    return line_.all_gather(mapped(pivots, [&](std::uint64_t pivot) {
      Rows left{0, count_};
      while (!left.empty()) {
        const std::int64_t middle = std::midpoint(left.begin, left.end);
        const std::uint64_t key = key_at(middle);
        left = key < pivot || (with_ties && key == pivot) ? Rows{middle + 1, left.end} : Rows{left.begin, middle};
      }
      return left.begin;
    }));
  }

  std::int64_t total(const Numbers& all, std::size_t border) const {
    std::int64_t sum = 0;
    for (std::size_t at = border; at < all.size(); at += borders_.size()) sum += all[at];
    return sum;
  }

  Line& line_;
  ScalarType type_;
  Table keys_;
  std::int64_t count_;
  Numbers borders_;
};

}  // namespace

void move_rows(Line& line, Table from, const RowsOf& held, Table to, const RowsOf& wanted) {
  const Rows own = held(line.rank());
  const Rows wish = wanted(line.rank());
  Sends sends;
  Receives receives;
  for (int peer = 0; peer < line.size(); ++peer) {
    sends.push_back(from[own.within(wanted(peer)).from(own.begin)]);
    receives.push_back(to[wish.within(held(peer)).from(wish.begin)]);
  }
  line.exchange(sends, receives);
}

void collect_parts(Line& line, Table whole, Layout parts, Table to) {
  Sends sends;
  for (int peer = 0; peer < line.size(); ++peer) sends.push_back(whole[parts.held_by(peer, line.size())]);
  line.exchange(sends, runs_of(to, Numbers(line.size(), line.own(parts).count())));
}

void move_boxes(Line& line, Table block, std::int64_t rows, std::int64_t columns, Table to,
                const std::function<Box(int)>& wanted) {
  const Rows own = line.own({rows, true});
  const Box wish = wanted(line.rank());
  const Table box_rows{to.data, to.row_bytes * wish.columns.count()};
  std::vector<Bytes> parcels(line.size());
  Receives receives;
  for (int peer = 0; peer < line.size(); ++peer) {
    const Box box = wanted(peer);
    const Rows sent = own.within(box.rows).from(own.begin);
    parcels[peer].reserve(sent.count() * block[box.columns].size());
    for (std::int64_t row = sent.begin; row < sent.end && !block[box.columns].empty(); ++row)
      append_bytes(parcels[peer], block[box.columns.from(-row * columns)]);
    receives.push_back(box_rows[wish.rows.within(block_of(rows, peer, line.size())).from(wish.rows.begin)]);
  }
  line.exchange({parcels.begin(), parcels.end()}, receives);
}

void pick_rows(Line& line, Table held, Layout layout, std::span<const std::int64_t> positions, Table to) {
  std::ranges::fill(to[{0, std::ssize(positions)}], std::byte{});
  if (!layout.is_split) {
    const Numbers valid = by_holder(positions, layout.rows, 1).front();
    for (const std::int64_t k : valid) copy_bytes(held.row(positions[k]), to.row(k));
    return;
  }
  const std::vector<Numbers> groups = by_holder(positions, layout.rows, line.size());
  std::vector<Numbers> asked = mapped(line.swap_numbers(lengths_of(groups)), [](auto count) { return Numbers(count); });
  Receives requests;
  for (Numbers& list : asked) requests.push_back(std::as_writable_bytes(std::span(list)));
  send_rows(line, table_of(positions), groups, requests);
  const std::int64_t first = line.own(layout).begin;
  for (Numbers& list : asked) {
    for (std::int64_t& position : list) position -= first;
  }

  Bytes answers(positions.size() * to.row_bytes);
  const Table answered{answers.data(), to.row_bytes};
  send_rows(line, held, asked, runs_of(answered, lengths_of(groups)));
  std::int64_t next = 0;
  for (const Numbers& group : groups) {
    for (const std::int64_t k : group) copy_bytes(answered.row(next++), to.row(k));
  }
}

Numbers count_entries(Line& line, std::span<const std::int64_t> positions, std::int64_t rows) {
  return line.swap_numbers(lengths_of(by_holder(positions, rows, line.size())));
}

void route_entries(Line& line, std::span<const std::int64_t> positions, std::int64_t rows, const Numbers& incoming,
                   const std::vector<Table>& entries, const std::vector<Table>& to) {
  const std::vector<Numbers> groups = by_holder(positions, rows, line.size());
  for (std::size_t k = 0; k < entries.size(); ++k) send_rows(line, entries[k], groups, runs_of(to[k], incoming));
}

void deal_sorted(Line& line, ScalarType key, std::int64_t rows, const std::vector<Table>& entries,
                 const std::vector<Table>& to) {
  const std::vector<Numbers> cuts = Cutter(line, key, entries.front(), rows).run(rows);
  const Numbers& own = cuts[line.rank()];
  const Numbers incoming = mapped(cuts, [&](const Numbers& of) { return of[line.rank() + 1] - of[line.rank()]; });
  for (std::size_t k = 0; k < entries.size(); ++k) {
    Sends sends;
    for (int peer = 0; peer < line.size(); ++peer) sends.push_back(entries[k][{own[peer], own[peer + 1]}]);
    line.exchange(sends, runs_of(to[k], incoming));
  }
}

}  // namespace weft::cluster
