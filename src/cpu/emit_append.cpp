// Storing the lanes that a filter keeps, one after the other.

#include <algorithm>

#include "cpu/emitter.hpp"

namespace weft::cpu {
namespace {

/// For every mask of `lanes` lanes of `parts` parts each, the order of parts that brings the kept lanes to the front.
std::vector<std::uint8_t> packing_table(int lanes, int parts) {
  const int row = lanes * parts;
  std::vector<std::uint8_t> table(static_cast<std::size_t>(row) << lanes);
  for (int mask = 0; mask < 1 << lanes; ++mask) {
    int next = row * mask;
    for (int part = 0; part < row; ++part) {
      if ((mask >> (part / parts) & 1) != 0) table[next++] = part;
    }
  }
  return table;
}

}  // namespace

Emitter::Emitted Emitter::tally(const Statement& statement) {
  const Emitted keep = get(statement.operands[0]);
  if (crosses_lanes(statement)) return {code_.intrinsic("llvm.ctpop", {masks_.bits(active_and(vector(keep)))})};
  const Value all_ones = code_.resize(keep.value, 64, true);
  return {code_.sub(Code::zero(Code::type_of(all_ones)), all_ones)};
}

/// How many lanes pack_kept takes at once, or 1 if it has no way to.
int Emitter::packed_lanes(ScalarType type) const {
  const Target& target = code_.target();
  if (target.isa != Isa::Avx2 && target.isa != Isa::Avx512) return 1;
  if (byte_size(type) < 4) return lanes_ >= 8 ? 8 : 1;
  if (target.isa == Isa::Avx512)
    return lanes_ * byte_size(type) >= 16 ? std::min(lanes_, target.register_bits / 8 / byte_size(type)) : 1;
  return lanes_ * byte_size(type) >= 32 ? 32 / byte_size(type) : 1;
}

/// One register. A compressing store is slow on some processors that have it, and becomes branches on the others.
Value Emitter::pack_kept(Value values, Value keep, Value kept_bits) {
  const int lanes = Code::lanes_of(values);
  const int lane_bytes = Code::bits_of(Code::type_of(values)) / 8;
  if (lane_bytes >= 4 && code_.target().isa == Isa::Avx512)
    return code_.intrinsic("llvm.x86.avx512.mask.compress", {values, values, masks_.to_bools(keep)});

  const int parts = lane_bytes >= 4 ? lane_bytes / 4 : lane_bytes;
  const std::vector<std::uint8_t> table = packing_table(lanes, parts);
  const Type row = code_.int_type(8, lanes * parts);
  const Value order =
      code_.load(row, code_.element_address(row, code_.constant_data(table.data(), table.size(), 16), kept_bits));
  if (lane_bytes >= 4) {
    return code_.intrinsic("llvm.x86.avx2.permd", Types{},
                           {code_.bitcast(values, code_.int_type(32, 8)), code_.resize(order, 32, false)});
  }
  const auto filled = [&](Value bytes) {
    return lane_bytes == 1 ? code_.concatenate({bytes, Code::zero(row)}) : bytes;
  };
  const Value packed =
      code_.intrinsic("llvm.x86.ssse3.pshuf.b.128", Types{}, {filled(code_.bitcast(values, row)), filled(order)});
  return code_.slice(packed, 0, lanes * parts);
}

void Emitter::append_kept(const Statement& statement) {
  const nest::Ids& in = statement.operands;
  // A value that is not kept is stored all the same, and overwritten by the next.
  if (!crosses_lanes(statement)) return store(in[0], get(in[1]), get(in[3]));
  const ScalarType type = program_[in[0]].type;
  const Value keep = active_and(vector(get(in[2])));
  const Value values = to_memory(get(in[3]), type, true);
  Value index = scalar(in[1]);
  const int step = packed_lanes(type);
  const Value bits = masks_.bits(keep);
  for (int first = 0; first < lanes_; first += step) {
    const Value kept = code_.bit_and(code_.binary(LLVMLShr, bits, code_.i64(first)), code_.i64((1 << step) - 1));
    const Value part = code_.slice(values, first, step);
    code_.store(step > 1 ? pack_kept(part, code_.slice(keep, first, step), kept) : part,
                address(get(in[0]), type, index), byte_size(type));
    const Value next = code_.add(index, step > 1 ? code_.intrinsic("llvm.ctpop", {kept}) : kept);
    // Freezing hides the growing sum from LLVM, whose strength reduction can take seconds to regroup its terms.
    index = LLVMBuildFreeze(code_.builder(), next, "");
  }
}

}  // namespace weft::cpu
