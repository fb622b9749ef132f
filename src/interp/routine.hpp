#pragma once

#include <vector>

#include "interp/value.hpp"
#include "ir/module.hpp"

namespace weft::interp {

/// Places in a function's frame.
using Slots = std::vector<std::size_t>;

struct Step;

/// A region, ready to run. Each array is dropped at its last use, which is what lets an update work in place.
struct Block {
  Slots params;
  Slots unused;  ///< Arrays to drop before the first step.
  std::vector<Step> steps;
  Slots results;
  Slots finished;  ///< Arrays to drop once the results are read.
};

struct Step {
  const ir::Node* node = nullptr;
  Slots operands;
  Slots results;
  std::vector<Block> blocks;
  Slots consumed;  ///< Arrays to drop once the operands are read.
  Slots finished;  ///< Arrays to drop after the step.
  bool is_tail_call = false;
};

struct Routine {
  Block body;
  std::vector<Value> frame;  ///< As a call finds it: with the constants filled in.
};

/// A routine for each function.
std::vector<Routine> prepare(const ir::Module& module);

}  // namespace weft::interp
