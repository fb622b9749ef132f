// The parallel forms, run one index after another.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "interp/activation.hpp"

namespace weft::interp {
namespace {

/// How many of `n` elements to combine before they join the total. A float total that took them one by one would
/// stop growing; any other type gives the same result in every grouping.
std::int64_t block_length(const ir::Module& module, const ir::Node& form, std::int64_t n) {
  constexpr std::int64_t kShortestBlock = 1024;
  const ir::Ids& combined = module[form.regions[1]].results;
  const bool has_floats =
      std::any_of(combined.begin(), combined.end(), [&](ir::Id id) { return is_float(module[id].type.element); });
  return has_floats ? std::max(kShortestBlock, static_cast<std::int64_t>(std::sqrt(n))) : n;
}

}  // namespace

/// The running result of a Reduce or Scan.
class Activation::Prefix {
 public:
  Prefix(Activation& activation, const Step& step, std::int64_t n) : activation_(activation), step_(step) {
    if (step.node->accumulators == 0) return;
    activation.read(SlotSpan(step.operands).subspan(1, step.node->accumulators), block_);
    block_length_ = block_length(activation.run_.module, *step.node, n);
  }

  /// Takes in the element that the body has just given.
  void add() {
    if (block_.empty()) return;
    activation_.read(SlotSpan(step_.blocks[0].results).first(block_.size()), element_);
    if (in_block_++ < block_length_) return activation_.combine(step_.blocks[1], block_, element_);
    earlier_blocks_ = total();
    block_ = element_;
    in_block_ = 1;
  }

  const Scalars& total() {
    if (earlier_blocks_.empty()) return block_;
    total_ = earlier_blocks_;
    activation_.combine(step_.blocks[1], total_, block_);
    return total_;
  }

 private:
  Activation& activation_;
  const Step& step_;
  std::int64_t block_length_ = 0;
  std::int64_t in_block_ = 0;
  Scalars earlier_blocks_;
  Scalars block_;
  Scalars element_;
  Scalars total_;
};

std::int64_t Activation::extent(const Step& step) const {
  const std::int64_t n = integer(step.operands[0]);
  if (n < 0) internal_fault(fmt::format("a parallel form has the extent {}", n));
  return n;
}

Value Activation::allocate_result(const Step& step, std::size_t result, Shape shape) const {
  return allocate(run_.module[step.node->results[result]].type.element, std::move(shape), step.node->site);
}

void Activation::generate_and_reduce(const Step& step) {
  const std::int64_t n = extent(step);
  const Block& body = step.blocks[0];
  const std::size_t totals = step.node->accumulators;

  Values arrays;
  std::size_t next_size = 1 + totals;
  for (std::size_t result = totals; result < step.results.size(); ++result) {
    Shape shape(run_.module[step.node->results[result]].type.rank, n);
    for (std::size_t axis = 1; axis < shape.size(); ++axis) shape[axis] = integer(step.operands[next_size++]);
    arrays.push_back(allocate_result(step, result, std::move(shape)));
  }

  Prefix prefix(*this, step, n);
  for (std::int64_t i = 0; i < n; ++i) {
    enter(body, i);
    for (std::size_t k = 0; k < arrays.size(); ++k) store(arrays[k], {&i, 1}, frame_[body.results[totals + k]]);
    prefix.add();
    leave(body);
  }
  const Scalars& total = prefix.total();
  for (std::size_t k = 0; k < totals; ++k) frame_[step.results[k]].scalar = total[k];
  write(step.results, arrays);
}

void Activation::scan(const Step& step) {
  const std::int64_t n = extent(step);
  const Block& finish = step.blocks[2];
  Values arrays;
  for (std::size_t result = 0; result < step.results.size(); ++result) {
    arrays.push_back(allocate_result(step, result, {n}));
  }

  Prefix prefix(*this, step, n);
  const auto emit = [&](std::int64_t i) {
    const Scalars& total = prefix.total();
    for (std::size_t k = 0; k < total.size(); ++k) frame_[finish.params[1 + k]].scalar = total[k];
    enter(finish, i);
    for (std::size_t k = 0; k < arrays.size(); ++k) store(arrays[k], {&i, 1}, frame_[finish.results[k]]);
  };
  for (std::int64_t i = 0; i < n; ++i) {
    enter(step.blocks[0], i);
    if (step.node->exclusive) emit(i);
    prefix.add();
    if (!step.node->exclusive) emit(i);
  }
  write(step.results, arrays);
}

void Activation::scatter(const Step& step) {
  const std::int64_t n = extent(step);
  const Block& body = step.blocks[0];
  Values arrays = take_operands(step, 1);
  for (Value& array : arrays) array = writable(std::move(array), step.node->site);
  for (std::int64_t i = 0; i < n; ++i) {
    enter(body, i);
    const std::int64_t position = integer(body.results[0]);
    for (std::size_t k = 0; position >= 0 && k < arrays.size(); ++k) {
      store(arrays[k], {&position, 1}, frame_[body.results[1 + k]]);
    }
    leave(body);
  }
  write(step.results, arrays);
}

void Activation::histogram(const Step& step) {
  const std::int64_t n = extent(step);
  const Block& body = step.blocks[0];
  const Values neutrals = take_operands(step, 1);
  const auto fresh_bins = [&] {
    Values bins;
    for (const Value& neutral : neutrals) bins.push_back(writable(neutral, step.node->site));
    return bins;
  };

  Scalars left(neutrals.size());
  Scalars right(neutrals.size());
  const auto add = [&](const Values& bins, std::int64_t first, const auto& item) {
    for (std::int64_t offset = 0, count = item(0).count(); offset < count; ++offset) {
      for (std::size_t k = 0; k < bins.size(); ++k) {
        left[k] = bins[k].load(first + offset);
        right[k] = item(k).is_array() ? item(k).load(offset) : item(k).scalar;
      }
      combine(step.blocks[1], left, right);
      for (std::size_t k = 0; k < bins.size(); ++k) left[k].store(bins[k].address(first + offset));
    }
  };
  const auto element = [&](std::size_t k) -> const Value& { return frame_[body.results[1 + k]]; };
  const auto add_range = [&](std::int64_t begin, std::int64_t end) {
    Values bins = fresh_bins();
    for (std::int64_t i = begin; i < end; ++i) {
      enter(body, i);
      if (const std::int64_t bin = integer(body.results[0]); bin >= 0) {
        for (std::size_t k = 0; k < bins.size(); ++k) require_row_shape(bins[k], 1, element(k));
        add(bins, position_of(bins[0], {&bin, 1}), element);
      }
      leave(body);
    }
    return bins;
  };

  // No shorter than there are bins, so that merging costs no more than filling.
  const std::int64_t length = std::max(block_length(run_.module, *step.node, n), neutrals[0].shape[0]);
  Values totals = add_range(0, std::min(n, length));
  for (std::int64_t begin = length; begin < n; begin += length) {
    const Values bins = add_range(begin, begin + std::min(n - begin, length));
    add(totals, 0, [&](std::size_t k) -> const Value& { return bins[k]; });
  }
  write(step.results, totals);
}

void Activation::compact(const Step& step) {
  const std::int64_t n = extent(step);
  const Block& body = step.blocks[0];
  // The body's results and the form's line up: a group's count stands where its `keep` does.
  Values results;
  for (const int width : step.node->groups) {
    results.push_back({Scalar::of_int(ScalarType::I64, 0)});
    for (int k = 0; k < width; ++k) results.push_back(allocate_result(step, results.size(), {n}));
  }
  for (std::int64_t i = 0; i < n; ++i) {
    enter(body, i);
    std::size_t head = 0;
    for (const int width : step.node->groups) {
      if (integer(body.results[head]) != 0) {
        const auto position = static_cast<std::int64_t>(results[head].scalar.bits++);
        for (int k = 1; k <= width; ++k) store(results[head + k], {&position, 1}, frame_[body.results[head + k]]);
      }
      head += 1 + width;
    }
  }
  std::int64_t count = 0;
  for (Value& result : results) {
    if (result.is_array()) {
      result.shape = {count};
    } else {
      count = result.scalar.as_int();
    }
  }
  write(step.results, results);
}

void Activation::expand(const Step& step) {
  const std::int64_t n = extent(step);
  const std::int64_t total = integer(step.operands[1]);
  const Block& body = step.blocks[0];
  Values arrays;
  for (std::size_t result = 0; result < step.results.size(); ++result) {
    arrays.push_back(allocate_result(step, result, {total}));
  }
  std::int64_t written = 0;
  for (std::int64_t i = 0; i < n; ++i) {
    enter(body, i);
    const Shape& length = frame_[body.results[1]].shape;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      store(view(arrays[k], integer(body.results[0]), length), {}, frame_[body.results[1 + k]]);
    }
    written += length[0];
    leave(body);
  }
  if (written != total) internal_fault(fmt::format("an expand wrote {} of its {} elements", written, total));
  write(step.results, arrays);
}

}  // namespace weft::interp
