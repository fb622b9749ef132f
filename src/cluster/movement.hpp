#pragma once

#include <weft/scalar.hpp>

#include "cluster/network.hpp"

/// The ways in which rows move between processes, apart from halos. All processes call each of these together.
namespace weft::cluster {

using RowsOf = std::function<Rows(int rank)>;

/// Gives each process the rows that it wants, from those that hold them. No two hold the same row.
void move_rows(Line& line, Table from, const RowsOf& held, Table to, const RowsOf& wanted);

/// Each process has a whole array. It gets its own part of everyone's, one after another in process order.
void collect_parts(Line& line, Table whole, Layout parts, Table to);

/// A rectangle of the two outer axes.
struct Box {
  Rows rows;
  Rows columns;
};

/// Gives each process the box that it wants of a split array. A row of the tables is one place on both axes.
void move_boxes(Line& line, Table block, std::int64_t rows, std::int64_t columns, Table to,
                const std::function<Box(int rank)>& wanted);

/// Fills `to` with the rows at the positions, wherever they lie. A position outside the array gives zeros.
void pick_rows(Line& line, Table held, Layout layout, std::span<const std::int64_t> positions, Table to);

/// How many entries each process has for this one's block of `rows`. Those at a negative position go nowhere.
Numbers count_entries(Line& line, std::span<const std::int64_t> positions, std::int64_t rows);
/// Sends the entries there. They arrive in their order, process after process.
void route_entries(Line& line, std::span<const std::int64_t> positions, std::int64_t rows, const Numbers& incoming,
                   const std::vector<Table>& entries, const std::vector<Table>& to);

/// Each process has its block of `rows` keys, sorted. It gets the entries that belong in its block of the stable order,
/// as a sorted run from each process in turn. The first table has the keys.
void deal_sorted(Line& line, ScalarType key, std::int64_t rows, const std::vector<Table>& entries,
                 const std::vector<Table>& to);

}  // namespace weft::cluster
