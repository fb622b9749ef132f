#include "cluster/halo.hpp"

#include <numeric>

#include "support/lists.hpp"

namespace weft::cluster {

namespace {

constexpr std::size_t kMostKeptPlans = 64;

RowSet within(const RowSet& set, Rows limits) {
  RowSet inside = mapped(set, [&](Rows run) { return run.within(limits); });
  std::erase_if(inside, [](Rows run) { return run.empty(); });
  return inside;
}

/// The shortest window that has all the rows. It leaves out the longest gap.
HaloPlan::Window window_over(RowSet used, std::int64_t rows) {
  HaloPlan::Window window{hull_of(used).begin, hull_of(used).count()};
  for (std::size_t k = 1; k < used.size(); ++k) {
    const std::int64_t count = rows - (used[k].begin - used[k - 1].end);
    if (count < window.count) window = {used[k].begin, count};
  }
  window.used = std::move(used);
  return window;
}

/// The largest count up to `most` that passes, if all smaller ones do.
std::int64_t largest_passing(std::int64_t most, const std::function<bool(std::int64_t)>& passes) {
  std::int64_t least = 0;
  while (least < most) {
    const std::int64_t middle = std::midpoint(most, least);
    passes(middle) ? least = middle : most = middle - 1;
  }
  return least;
}

/// A long run of the indices that passes, or an empty one at their end.
Rows interior_of(Rows indices, const std::function<bool(Rows)>& passes) {
  if (indices.empty() || passes(indices)) return indices;
  for (const std::int64_t seed : {std::midpoint(indices.begin, indices.end), indices.begin, indices.end - 1}) {
    Rows run{seed, seed + 1};
    if (!passes(run)) continue;
    run.begin -= largest_passing(seed - indices.begin, [&](auto more) { return passes({seed - more, seed + 1}); });
    run.end += largest_passing(indices.end - run.end, [&](auto more) { return passes({run.begin, seed + 1 + more}); });
    return run;
  }
  return {indices.end, indices.end};
}

void find_used_ends(HaloPlan& plan, Rows block) {
  plan.front = {block.begin, block.begin};
  plan.back = {block.end, block.end};
  for (const RowSet& set : joined(plan.sends, {plan.head.used, plan.tail.used})) {
    for (const Rows run : within(set, block)) {
      if (run.end - block.begin <= block.end - run.begin) {
        plan.front.end = std::max(plan.front.end, run.end);
      } else {
        plan.back.begin = std::min(plan.back.begin, run.begin);
      }
    }
  }
}

}  // namespace

const HaloPlan& Halo::plan(const Line& line, Layout form, Layout array, std::span<const std::int64_t> given) {
  Numbers key =
      joined<std::int64_t>({form.rows, form.is_split, array.rows, array.is_split}, {given.begin(), given.end()});
  if (const auto known = plans_.find(key); known != plans_.end()) return known->second;
  if (plans_.size() == kMostKeptPlans) plans_.clear();

  const auto reached = [&](Rows indices) {
    return indices.empty() ? RowSet() : rows_reached(reads_, given, indices, array.rows);
  };
  const Rows indices = line.own(form);
  const Rows block = line.own(array);
  const Rows interior = interior_of(indices, [&](Rows run) { return block.holds(hull_of(reached(run))); });
  HaloPlan plan{interior.from(indices.begin), window_over(reached({indices.begin, interior.begin}), array.rows),
                window_over(reached({interior.end, indices.end}), array.rows)};
  const RowSet needed = reached(indices);
  for (int peer = 0; peer < line.size(); ++peer) {
    const bool talks = array.is_split && peer != line.rank();
    plan.sends.push_back(talks ? within(reached(form.held_by(peer, line.size())), block) : RowSet());
    plan.receives.push_back(talks ? within(needed, array.held_by(peer, line.size())) : RowSet());
  }
  find_used_ends(plan, block);
  return plans_[std::move(key)] = std::move(plan);
}

void exchange_halo(Line& line, const HaloPlan& plan, std::int64_t rows, Table front, Table back, Table edges) {
  const auto own_rows = [&](Rows run) {
    return plan.front.holds(run) ? front[run.from(plan.front.begin)] : back[run.from(plan.back.begin)];
  };
  const auto place_of = [&](const HaloPlan::Window& window, Rows run) {
    const std::int64_t base = &window == &plan.head ? 0 : plan.head.count;
    return edges[run.from(window.start - base - (run.begin < window.start ? rows : 0))];
  };
  std::vector<Bytes> parcels(line.size());
  std::vector<Bytes> received(line.size());
  for (int peer = 0; peer < line.size(); ++peer) {
    for (const Rows run : plan.sends[peer]) append_bytes(parcels[peer], own_rows(run));
    std::int64_t count = 0;
    for (const Rows run : plan.receives[peer]) count += run.count();
    received[peer].resize(count * edges.row_bytes);
  }
  line.exchange(parcels, received);

  for (const HaloPlan::Window* window : {&plan.head, &plan.tail}) {
    for (const Rows run : within(window->used, {plan.front.begin, plan.back.end}))
      copy_bytes(own_rows(run), place_of(*window, run));
    for (int peer = 0; peer < line.size(); ++peer) {
      Table parcel{received[peer].data(), edges.row_bytes};
      for (const Rows sent : plan.receives[peer]) {
        for (const Rows run : within(window->used, sent))
          copy_bytes(parcel[run.from(sent.begin)], place_of(*window, run));
        parcel.data += sent.count() * parcel.row_bytes;
      }
    }
  }
}

}  // namespace weft::cluster
