#pragma once

#include <unordered_map>

#include "cluster/network.hpp"
#include "ir/arithmetic.hpp"

namespace weft::cluster {

/// A Layout as the program works it out. It is the same on all processes.
struct Axis {
  ir::Id rows = ir::Id::None;
  ir::Id is_split = ir::Id::None;
};

/// What one process has of a value: of an array its block or the whole, and of a scalar the scalar.
struct Part {
  ir::Id local = ir::Id::None;
  Axis axis;
};
using Parts = std::vector<Part>;

/// The kind and the reason of a Communication.
struct Purpose {
  std::string kind;
  std::string reason;
  bool only_prepares = false;  ///< For the next step with this purpose, so it does not count as another time.
};

/// What the callback of a step gets.
struct Passed {
  struct Array {
    std::byte* data = nullptr;
    std::int64_t count = 0;
    ScalarType element = ScalarType::I64;

    Table in_rows_of(std::int64_t elements) const { return {data, elements * byte_size(element)}; }
    std::span<std::int64_t> numbers() const {
      return {reinterpret_cast<std::int64_t*>(data), static_cast<std::size_t>(count)};
    }
  };

  Numbers numbers;
  std::vector<Array> inputs;
  std::vector<Array> outputs;

  /// The Axis at this position among the numbers, and the next.
  Layout layout(std::size_t position) const { return {numbers[position], numbers[position + 1] != 0}; }
};

/// Builds one function of a process's program.
///
/// Communication is made of foreign steps. Each takes a token from the one before and gives it to the next, through
/// branches, loops and calls too, so that no pass or scheduler can drop them, reorder them or run two at once.
class Process {
 public:
  struct Output {
    ScalarType element;
    ir::Ids sizes;
  };
  using Callback = std::function<void(Line& line, const Passed& passed)>;

  /// A region under construction, outside all kernels.
  struct Scope {
    /// A Barrier is a branch that no gather leaves.
    enum class Kind : std::uint8_t { Function, Loop, Branch, Barrier };

    Kind kind = Kind::Function;
    ir::RegionId source = ir::RegionId::None;  ///< What it is a copy of, if anything.
    ir::Id condition = ir::Id::None;           ///< What holds in a Branch.
    ir::RegionId built = ir::RegionId::None;
    ir::Id token = ir::Id::None;
    std::unordered_map<ir::Id, ir::Id> gathered;  ///< Whole arrays, by their id in the source.
  };

  static constexpr ir::Type kToken{ScalarType::Bool, 1};

  Process(ir::Builder& builder, std::shared_ptr<Network> network, ir::RegionId body, ir::Id rank, ir::Id token);

  int processes() const { return network_->communicator.size(); }
  ir::Id rank() const { return rank_; }
  ir::Id& token() { return scopes_.back().token; }

  /// The first row that this process holds, and how many.
  ir::Id first(Axis axis);
  ir::Id count(Axis axis);
  bool is_never_split(Axis axis) const { return axis.is_split == builder_.boolean(false); }

  /// `numbers` are integers or Bools. `callback` must write all of the outputs.
  ir::Ids step(const Purpose& purpose, const ir::Ids& numbers, const ir::Ids& inputs,
               const std::vector<Output>& outputs, Callback callback);
  /// The elements of an I64 vector of known length.
  ir::Ids elements_of(ir::Id vector, int count);

  /// A branch that may hold steps. Its condition must be the same on all processes. Nothing is moved out of it.
  ir::Ids if_else(ir::Id condition, const std::function<ir::Ids()>& then, const std::function<ir::Ids()>& otherwise);
  /// Runs `work` in a scope for the builder's current region. Gives its values, and then the last token.
  ir::Ids in_scope(Scope scope, ir::Id token, const std::function<ir::Ids()>& work);
  /// Takes the token from the end of a form's results, and gives the others.
  ir::Ids take_token(ir::Ids results);

  /// What `gather` builds for an array of the source, once, and outside the loops that do not define it. `gather` gets
  /// a Bool that is false only where its result cannot be needed.
  ir::Id gather_once(ir::Id array, ir::RegionId home, const std::function<ir::Id(ir::Id is_needed)>& gather);

 private:
  ir::Builder& builder_;
  std::shared_ptr<Network> network_;
  ir::Id rank_;
  std::deque<Scope> scopes_;
};

/// block_of, as code: where the block of a process starts.
ir::Id block_start(ir::Builder& builder, ir::Id rows, ir::Id rank, int processes);
ir::Id block_length(ir::Builder& builder, ir::Id rows, ir::Id rank, int processes);

/// The sizes of a row, and their product.
ir::Ids row_shape(ir::Builder& builder, ir::Id array);
ir::Id row_elements(ir::Builder& builder, ir::Id array);
/// A view of `count` rows from `first` on.
ir::Id rows_of(ir::Builder& builder, ir::Id array, ir::Id first, ir::Id count);
/// An output with `count` rows like the array's.
Process::Output rows_like(ir::Builder& builder, ir::Id array, ir::Id count);

}  // namespace weft::cluster
