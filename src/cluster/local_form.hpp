#pragma once

#include "cluster/reads.hpp"
#include "cluster/splitter.hpp"

namespace weft::cluster {

/// One process's part of a parallel form. Making it decides how the form's indices are laid out, and builds the
/// communication that brings all that this process's indices read.
class LocalForm {
 public:
  LocalForm(Splitter& splitter, const ir::Node& node);

  /// Copies a region whose first parameter is the counter. `index` counts from this process's first.
  ir::Ids at(ir::RegionId region, ir::Id index, const ir::Ids& more = {});
  /// The same without traces, for work that is done a second time.
  ir::Ids silently_at(ir::Id index);
  /// The first region, for a form over `count` indices.
  ir::RegionId body();
  /// The operator of a reduction, scan or histogram, applied or as a region.
  ir::Ids combine(const ir::Ids& left, const ir::Ids& right);
  ir::RegionId combiner();

  const ir::Node& node;
  Axis axis;
  ir::Id count = ir::Id::None;

 private:
  enum class Way : std::uint8_t {
    Whole,    ///< The array is replicated, or gathered.
    Aligned,  ///< The row at the counter, which is in the process's own block.
    Halo,     ///< Rows that follow from the counter.
    Box,      ///< Rows that do not, with the columns that do.
    Picked,   ///< The row that a sort or a filter has put at the counter.
  };

  /// Where some reads of one array find their elements.
  struct Supply {
    Way way = Way::Whole;
    ir::Id array = ir::Id::None;  ///< In the source, as `key` is.
    ir::Id key = ir::Id::None;    ///< Tells apart the supplies of one way and array.
    std::vector<Read> reads;
    ir::Id fetched = ir::Id::None;
    ir::Ids places;  ///< Where the rows of `fetched` belong.
  };
  class Reader;

  // local_form.cpp
  ir::Id must_follow_blocks(const Supply& supply);
  ir::Id row_read_by(const Read& read);
  bool has_same_rows(ir::Id array);
  bool is_order(ir::Id array) const;
  bool is_picked(ir::Id row);
  Supply supply_for(const Read& read);
  bool reads_columns(const Read& read) const;
  void assign_supplies();

  // fetching.cpp
  void fetch(Supply& supply);
  void fetch_halo(Supply& supply);
  void fetch_box(Supply& supply);
  ir::Id picked_rows(ir::Id array, ir::Id row);
  ir::Ids given_numbers(const ReachWriter& writer, ir::Id array);

  // local_reads.cpp
  ir::Id outside(ir::Id id) const;

  Splitter& splitter_;
  const ir::Module& source_;
  ir::Builder& builder_;
  Process& process_;
  FormReads reads_;
  std::vector<Supply> supplies_;
  std::map<std::pair<ir::Id, ir::Id>, ir::Id> picked_;
};

/// The positions in Supply::places, for a halo and for a box.
enum HaloPlace : std::uint8_t {
  kInteriorBegin,
  kInteriorCount,
  kHeadStart,
  kHeadCount,
  kTailStart,
  kTailCount,
  kFrontCount,
  kBackCount,
  kHaloPlaces
};
enum BoxPlace : std::uint8_t { kFirstRow, kFirstColumn, kBoxRows, kBoxColumns, kBoxPlaces };

}  // namespace weft::cluster
