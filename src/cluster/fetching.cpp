// The communication ahead of a form.

#include "cluster/halo.hpp"
#include "cluster/local_form.hpp"
#include "cluster/movement.hpp"
#include "cluster/partial_totals.hpp"
#include "ir/walk.hpp"
#include "passes/shapes.hpp"
#include "support/lists.hpp"

namespace weft::cluster {

using namespace ir;

namespace {

/// The positions among a step's numbers, as given_numbers lists them.
enum Number : std::uint8_t { kFormAxis = 0, kArrayAxis = 2, kColumns = 4, kColumnElements, kGiven };

std::span<const std::int64_t> given_of(const Passed& passed) { return std::span(passed.numbers).subspan(kGiven); }

/// The reads of a box. Without any for the columns, it has them all.
struct BoxReach {
  std::vector<Reach> rows;
  std::vector<Reach> columns;

  Box wanted_by(int rank, int processes, const Passed& passed) const {
    const Rows indices = passed.layout(kFormAxis).held_by(rank, processes);
    const auto hull = [&](const std::vector<Reach>& reads, std::int64_t size) {
      return hull_of(rows_reached(reads, given_of(passed), indices, size));
    };
    const std::int64_t width = passed.numbers[kColumns];
    return {hull(rows, passed.numbers[kArrayAxis]), columns.empty() ? Rows{0, width} : hull(columns, width)};
  }
};

}  // namespace

void LocalForm::fetch(Supply& supply) {
  if (supply.way == Way::Halo) fetch_halo(supply);
  if (supply.way == Way::Box) fetch_box(supply);
  if (supply.way == Way::Picked) supply.fetched = picked_rows(supply.array, supply.key);
  if (supply.way != Way::Whole) return;
  const auto follows_data = [&](const Read& read) {
    const Node& user = source_[read.node];
    return (user.kind == Kind::Index || user.kind == Kind::View) && reads_.dependence_of(user.operands[1]).on_data;
  };
  supply.fetched = splitter_.whole(supply.array, std::ranges::any_of(supply.reads, follows_data)
                                                     ? "for indices that depend on data"
                                                     : "by each element of a parallel operation");
}

Ids LocalForm::given_numbers(const ReachWriter& writer, Id array) {
  const Part part = splitter_.part(array);
  const Ids row = row_shape(builder_, part.local);
  const Ids sizes = row.empty() ? Ids{builder_.i64(1)} : row;
  const Ids given = mapped(writer.given(), [&](Id id) {
    return id == Id::None ? row_elements(builder_, part.local) : splitter_.scalar(id);
  });
  return joined({axis.rows, axis.is_split, part.axis.rows, part.axis.is_split, sizes[0],
                 passes::product_of(builder_, drop(sizes, 1))},
                given);
}

void LocalForm::fetch_halo(Supply& supply) {
  ReachWriter writer(reads_);
  const int row_length = writer.reserve();
  const auto halo = std::make_shared<Halo>(mapped(supply.reads, [&](const Read& read) {
    const Id row = row_read_by(read);
    return row != Id::None ? writer.of_index(read, row) : writer.of_view(read, row_length);
  }));
  const auto plan_of = [halo](const Line& line, const Passed& passed) -> const HaloPlan& {
    return halo->plan(line, passed.layout(kFormAxis), passed.layout(kArrayAxis), given_of(passed));
  };
  const auto tell_places = [plan_of](Line& line, const Passed& passed) {
    const HaloPlan& plan = plan_of(line, passed);
    const std::array<std::int64_t, kHaloPlaces> places{plan.interior.begin, plan.interior.count(), plan.head.start,
                                                       plan.head.count,     plan.tail.start,       plan.tail.count,
                                                       plan.front.count(),  plan.back.count()};
    std::ranges::copy(places, passed.outputs[0].numbers().begin());
  };
  const auto exchange = [plan_of](Line& line, const Passed& passed) {
    const std::int64_t row = passed.numbers[kColumns] * passed.numbers[kColumnElements];
    exchange_halo(line, plan_of(line, passed), passed.numbers[kArrayAxis], passed.inputs[0].in_rows_of(row),
                  passed.inputs[1].in_rows_of(row), passed.outputs[0].in_rows_of(row));
  };

  const Purpose purpose{"halo", "some rows that are read lie in the blocks of other processes"};
  const Ids numbers = given_numbers(writer, supply.array);
  const Part array = splitter_.part(supply.array);
  supply.places = process_.elements_of(
      process_.step(purpose, numbers, {}, {{ScalarType::I64, {builder_.i64(kHaloPlaces)}}}, tell_places)[0],
      kHaloPlaces);
  const Ids& places = supply.places;
  const Id back = subtract(builder_, process_.count(array.axis), places[kBackCount]);
  const Ids ends{rows_of(builder_, array.local, builder_.i64(0), places[kFrontCount]),
                 rows_of(builder_, array.local, back, places[kBackCount])};
  const Process::Output edges = rows_like(builder_, array.local, add(builder_, places[kHeadCount], places[kTailCount]));
  supply.fetched = process_.step(purpose, numbers, ends, {edges}, exchange)[0];
}

void LocalForm::fetch_box(Supply& supply) {
  ReachWriter writer(reads_);
  BoxReach reach;
  const bool by_columns = std::ranges::all_of(supply.reads, [&](const Read& read) { return reads_columns(read); });
  for (const Read& read : supply.reads) {
    reach.rows.push_back(writer.of_index(read, source_[read.node].operands[1]));
    if (by_columns) reach.columns.push_back(writer.of_index(read, source_[read.node].operands[2]));
  }
  const auto tell_places = [reach](Line& line, const Passed& passed) {
    const auto [rows, columns] = reach.wanted_by(line.rank(), line.size(), passed);
    const std::array<std::int64_t, kBoxPlaces> places{rows.begin, columns.begin, rows.count(), columns.count()};
    std::ranges::copy(places, passed.outputs[0].numbers().begin());
  };
  const auto move = [reach](Line& line, const Passed& passed) {
    const std::int64_t place = passed.numbers[kColumnElements];
    move_boxes(line, passed.inputs[0].in_rows_of(place), passed.numbers[kArrayAxis], passed.numbers[kColumns],
               passed.outputs[0].in_rows_of(place),
               [&](int rank) { return reach.wanted_by(rank, line.size(), passed); });
  };

  const Purpose purpose =
      holds_partial_totals(source_, supply.array) ? Purpose{"reduce", "the totals of the blocks are combined"}
      : by_columns && supply.key == Id::None ? Purpose{"transpose", "each process reads some columns of all blocks"}
                                             : Purpose{"rows", "every process reads the same rows"};
  const Part array = splitter_.part(supply.array);
  const Id zero = builder_.i64(0);
  const auto from_blocks = [&] {
    const Ids numbers = given_numbers(writer, supply.array);
    const Ids places = process_.elements_of(
        process_.step(purpose, numbers, {}, {{ScalarType::I64, {builder_.i64(kBoxPlaces)}}}, tell_places)[0],
        kBoxPlaces);
    Process::Output box = rows_like(builder_, array.local, places[kBoxRows]);
    if (by_columns) box.sizes[1] = places[kBoxColumns];
    return Ids{places[kFirstRow], places[kFirstColumn], process_.step(purpose, numbers, {array.local}, {box}, move)[0]};
  };
  supply.places = process_.if_else(array.axis.is_split, from_blocks, [&] { return Ids{zero, zero, array.local}; });
  supply.fetched = supply.places.back();
  if (!by_columns) supply.places[kFirstColumn] = zero;
}

/// For each of this process's indices, the row of the array at `row`, for which is_picked holds.
Id LocalForm::picked_rows(Id array, Id row) {
  if (const auto known = picked_.find({array, row}); known != picked_.end()) return known->second;
  const Part part = splitter_.part(array);
  if (reads_.is_counter(row)) return splitter_.own_rows(part, axis);
  const Id positions = picked_rows(source_[row].operands[0], source_[row].operands[1]);
  const auto pick = [](Line& line, const Passed& passed) {
    pick_rows(line, passed.inputs[0].in_rows_of(passed.numbers[2]), passed.layout(0), passed.inputs[1].numbers(),
              passed.outputs[0].in_rows_of(passed.numbers[2]));
  };
  return picked_[{array, row}] =
             process_.step({"rows", "each row goes where a sort or a filter has put it"},
                           {part.axis.rows, part.axis.is_split, row_elements(builder_, part.local)},
                           {part.local, positions}, {rows_like(builder_, part.local, count)}, pick)[0];
}

}  // namespace weft::cluster
