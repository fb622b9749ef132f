// A local search: it starts from all on one place, for each place, and moves runs of steps while that helps.

#include "runtime/schedule.hpp"

#include "runtime/placement.hpp"

namespace weft::runtime {
namespace {

using Assignment = std::vector<int>;
using Places = Forecast::Places;

/// A device must win by this factor, so that a tie or a small error leaves the work on the host.
constexpr double kMargin = 1.1;
/// The search may take this share of the time that it is trying to shorten.
constexpr double kSearchShare = 0.02;
constexpr double kSecondsPerVisit = 20e-9;
constexpr double kFewestTries = 64;

class Search {
 public:
  Search(const Forecast& forecast, const Placement& placement)
      : forecast_(forecast), placement_(placement), where_(forecast.arrays.size()) {}

  /// All that can run in the place is there. The rest is on the host, or where it is held.
  Assignment all_on(int place) const {
    Assignment places;
    for (const Forecast::Choice& choice : forecast_.choices) {
      const auto first_possible = std::ranges::find_if(choice.seconds, [](double seconds) { return seconds < kNever; });
      const auto otherwise = static_cast<int>((first_possible - choice.seconds.begin()) % choice.seconds.size());
      places.push_back(choice.seconds[place] < kNever ? place : otherwise);
    }
    return places;
  }

  /// `set_up_weight` is how much of the setting up counts.
  Assignment best(double set_up_weight) {
    const auto price = [&](const Assignment& places) {
      --tries_left_;
      return seconds(places, kMargin) + (set_up_weight > 0 ? set_up_weight * set_up_seconds(places) : 0);
    };
    Assignment winner;
    double least = kNever;
    for (int start = kHost; start < placement_.several(); ++start) {
      Assignment places = all_on(start);
      double total = price(places);
      const double each_try = kSecondsPerVisit * static_cast<double>(forecast_.visits.size() + 1);
      tries_left_ = std::max(kFewestTries, kSearchShare * std::min(total, least) / each_try);
      while (improve(places, total, price)) {
      }
      if (total >= least && start != kHost) continue;
      least = total;
      winner = std::move(places);
    }
    return winner;
  }

  double seconds(const Assignment& places, double margin = 1) {
    double on_host = forecast_.host_only_seconds;
    double elsewhere = 0;
    for (std::size_t k = 0; k < places.size(); ++k)
      (places[k] == kHost ? on_host : elsewhere) += forecast_.choices[k].seconds[places[k]];
    std::ranges::transform(forecast_.arrays, where_.begin(), &Forecast::Array::places);
    for (const Forecast::Visit& visit : forecast_.visits) {
      const bool is_away =
          visit.choice >= 0 && (forecast_.choices[visit.choice].passing & bit_of(places[visit.choice])) == 0;
      elsewhere += visit.repeats * follow(visit, is_away ? places[visit.choice] : kHost);
    }
    return on_host + margin * elsewhere;
  }

  double set_up_seconds(const Assignment& places) const {
    double total = 0;
    Places used = 0;
    std::map<int, Places> built;
    for (std::size_t k = 0; k < places.size(); ++k) {
      if (places[k] == kHost) continue;
      const Forecast::Choice& choice = forecast_.choices[k];
      const Places devices = places[k] == placement_.several() ? choice.sharing : bit_of(places[k]);
      for (Places rest = devices & ~built[choice.step]; rest != 0; rest &= rest - 1)
        total += choice.builds[std::countr_zero(rest)] * placement_.model(std::countr_zero(rest)).compile;
      built[choice.step] |= devices;
      used |= devices;
    }
    for (; used != 0; used &= used - 1) total += placement_.seconds_to_start(std::countr_zero(used));
    return total;
  }

 private:
  /// Neighbours share arrays, so often only moving several at once gains anything.
  template <class Price>
  bool improve(Assignment& places, double& total, const Price& price) {
    const double before = total;
    Assignment changed;
    for (std::size_t length = 1; length <= places.size(); length += (length + 1) / 2) {
      for (std::size_t first = 0; first + length <= places.size(); first += std::max<std::size_t>(length / 4, 1)) {
        for (int place = kHost; place <= placement_.several() && tries_left_ > 0; ++place) {
          changed = places;
          for (std::size_t k = first; k < first + length; ++k) {
            if (forecast_.choices[k].seconds[place] < kNever) changed[k] = place;
          }
          const double other = changed == places ? total : price(changed);
          if (other >= total) continue;
          total = other;
          places.swap(changed);
        }
      }
    }
    return total < before;
  }

  /// Moves the arrays as the visit would in that place, and returns the seconds of its transfers.
  double follow(const Forecast::Visit& visit, int place) {
    if (visit.kind == Forecast::Visit::Kind::Copy) {
      where_[visit.writes[0]] = where_[visit.reads[0]];
      return 0;
    }
    double total = 0;
    for (const int array : visit.reads) {
      Places& where = where_[array];
      if (where == 0 || (where & bit_of(place)) != 0) continue;
      const double bytes = forecast_.arrays[array].bytes;
      if ((where & bit_of(kHost)) == 0) {
        const Model& source = placement_.model(std::countr_zero(where));
        if (visit.kind == Forecast::Visit::Kind::Peek) return source.wait + source.download.latency;
        total += source.wait + source.download.seconds(bytes);
      }
      if (place != kHost) total += placement_.model(place).upload.seconds(bytes);
      where |= bit_of(kHost) | bit_of(place);
    }
    for (const int array : visit.writes) where_[array] = bit_of(place);
    return total;
  }

  const Forecast& forecast_;
  const Placement& placement_;
  std::vector<Places> where_;
  double tries_left_ = 0;
};

}  // namespace

Schedule schedule(Forecast forecast, const Placement& placement, double credit) {
  Search search(forecast, placement);
  Assignment places = search.best(0);
  const double best_seconds = search.seconds(places);
  const double best_set_up = search.set_up_seconds(places);
  if (best_set_up > credit) places = search.best(1 - credit / best_set_up);

  Schedule found{.seconds = search.seconds(places) / forecast.calls,
                 .set_up_seconds = search.set_up_seconds(places),
                 .host_seconds = search.seconds(search.all_on(kHost)) / forecast.calls,
                 .best_set_up_seconds = best_set_up,
                 .steps = forecast.steps / forecast.calls,
                 .shareable_launches = forecast.shareable_launches / forecast.calls};
  found.regret = std::max(found.seconds - best_seconds / forecast.calls, 0.0);
  for (std::size_t k = 0; k < places.size(); ++k) {
    found.uses_devices = found.uses_devices || places[k] != kHost;
    const int key = forecast.choices[k].key;
    found.decisions[key] = {std::move(forecast.choices[k]), places[k]};
  }
  return found;
}

}  // namespace weft::runtime
