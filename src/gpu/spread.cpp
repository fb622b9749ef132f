// Parallel loops, shared among the work-items of a group.

#include "gpu/rewrites.hpp"
#include "nest/walk.hpp"
#include "support/lists.hpp"

namespace weft::gpu {

using nest::holds_within;
using nest::writes_element;
using Access = KernelWriter::Access;

namespace {

/// The storage through which work-items can affect each other: what one statement writes and another uses.
nest::IdSet shared_storage(const Block& block) {
  std::unordered_map<Id, int> uses;
  nest::IdSet written;
  nest::for_each_statement(block, [&](const Statement& statement) {
    if (writes_element(statement) || statement.kind == Kind::Load) ++uses[statement.operands[0]];
    if (writes_element(statement)) written.insert(statement.operands[0]);
  });
  nest::for_each_statement(block, [&](const Statement& statement) {
    // A work-item's own array is defined inside the loop whose trip makes it.
    if (statement.kind == Kind::Carve && statement.space == nest::Space::Arrays) ++uses[statement.result()];
  });
  std::erase_if(written, [&](Id storage) { return uses[storage] < 2; });
  return written;
}

class Spreader {
 public:
  Spreader(KernelWriter& kernel, const Block& whole)
      : kernel_(kernel), out_(kernel.out), shared_(shared_storage(whole)) {}

  void write(const Block& block) {
    for (const Statement& statement : block) {
      if (is_parallel_loop(statement)) {
        write_parallel(statement);
      } else if (statement.kind != Kind::Atomic && holds_within(statement, is_parallel_loop)) {
        write_control(statement);
      } else if (holds_within(statement, writes_element)) {
        write_once(statement);
      } else {
        // What follows the loop counts on nothing being outstanding.
        if (statement.kind == Kind::Continue) kernel_.settle();
        kernel_.expect(access_of(statement));
        write_in_order(out_, {statement});
      }
    }
  }

 private:
  Access access_of(const Statement& outer) const {
    nest::IdSet own;
    for (const Block& block : outer.blocks) own.merge(nest::definitions_in(block));
    const auto is_shared = [&](Id storage) {
      return shared_.contains(storage) && !(is_parallel_loop(outer) && own.contains(storage));
    };
    if (holds_within(outer,
                     [&](const Statement& step) { return writes_element(step) && is_shared(step.operands[0]); })) {
      return Access::Write;
    }
    const auto reads = [&](const Statement& step) { return step.kind == Kind::Load && is_shared(step.operands[0]); };
    return holds_within(outer, reads) ? Access::Read : Access::None;
  }

  void write_control(const Statement& control) {
    kernel_.settle();
    Statement copy = control;
    for (Block& block : copy.blocks) {
      block = out_.block([&] {
        write(block);
        kernel_.settle();
      });
    }
    out_.add(std::move(copy));
  }

  /// One work-item does sequential work that stores, and tells the others what became of their variables.
  void write_once(const Statement& statement) {
    const Block block{statement};
    const nest::IdSet inside = nest::definitions_in(block);
    Ids changed;
    nest::for_each_statement(block, [&](const Statement& step) {
      if (step.kind != Kind::Assign || inside.contains(step.operands[0])) return;
      if (!contains(changed, step.operands[0])) changed.push_back(step.operands[0]);
    });
    kernel_.expect(changed.empty() ? access_of(statement) : Access::Write);
    kernel_.reuse_exchange();
    const Ids cells = mapped(changed, [&](Id variable) { return kernel_.exchange(out_.type(variable), 0, 1); });
    kernel_.on_first_item([&] {
      write_in_order(out_, block);
      store_each(out_, cells, out_.i64(0), out_.read(changed));
    });
    if (changed.empty()) return;
    kernel_.expect(Access::Read);
    out_.assign(changed, load_each(out_, cells, out_.i64(0)));
  }

  void write_parallel(const Statement& nested) {
    const std::optional<PerfectNest> nest = perfect_nest(out_, nested);
    const Statement loop = nest && nest->levels.size() > 1 ? collapse(out_, *nest) : nested;
    if (nest::has_own(loop.body(), Kind::Fold)) return spread_fold(kernel_, loop);
    kernel_.expect(access_of(loop));
    const Ids partials = out_.declare(loop.neutrals);
    kernel_.for_each(loop.operands[0], loop.operands[1], [&](Id index) {
      nest::Renaming renaming{{loop.result(), index}};
      nest::rename_all(renaming, loop.accumulators, partials);
      Block body = loop.body();
      nest::rename_uses(body, renaming);
      write_in_order(out_, std::move(body));
    });
    if (partials.empty()) return;
    const KernelWriter::Combine combine = combiner_of(out_, loop);
    kernel_.expect(Access::Write);
    kernel_.reuse_exchange();
    const Ids totals = kernel_.total(out_.read(partials), loop.neutrals, combine);
    kernel_.apart([&] { out_.assign(loop.accumulators, combine(out_.read(loop.accumulators), totals)); });
  }

  KernelWriter& kernel_;
  Writer& out_;
  nest::IdSet shared_;
};

}  // namespace

void spread(KernelWriter& kernel, const Block& statements) { Spreader(kernel, statements).write(statements); }

}  // namespace weft::gpu
