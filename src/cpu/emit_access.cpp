// Loads and stores. None touches a byte before the first element that an active lane names, or after the last.

#include <algorithm>

#include "cpu/emitter.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

namespace {

std::optional<std::int64_t> constant_integer(Value value) {
  const auto constant = value != nullptr ? Code::constant_of(value, ScalarType::I64) : std::nullopt;
  return constant ? std::optional(constant->as_int()) : std::nullopt;
}

}  // namespace

Value Emitter::address(const Emitted& storage, ScalarType type, Value index) {
  return code_.element_address(code_.memory_type(type), storage.value, index);
}

/// Where each lane's element is, counted from the start of the storage.
Emitter::Emitted Emitter::position_in(const Emitted& storage, const Emitted& index) {
  if (!storage.per_lane) return index;
  if (index.is_uniform()) return {code_.mul(index.value, code_.i64(lanes_)), code_.i64(1)};
  const Type type = code_.int_type(64, lanes_);
  return {code_.add(code_.mul(vector(index), Code::integer(type, lanes_)), Code::ramp(type))};
}

bool Emitter::has_masked_access(ScalarType type) const {
  const Isa isa = code_.target().isa;
  return isa == Isa::Avx512 || (isa == Isa::Avx2 && byte_size(type) >= 4);
}

Emitter::Emitted Emitter::load(const Statement& statement) {
  const ScalarType type = program_[statement.result()].type;
  const Emitted storage = get(statement.operands[0]);
  const Emitted index = position_in(storage, get(statement.operands[1]));
  const auto stride = constant_integer(index.stride);
  const auto unless_some_are_idle = [&](const std::function<Value()>& for_all) {
    const auto element = [&](Value lane) {
      return code_.load(code_.memory_type(type), address(storage, type, lane_of(index, lane)));
    };
    return either(masks_.all(mask_), for_all,
                  [&] { return from_lanes(mask_, code_.memory_type(type, lanes_), element); });
  };
  Value value = nullptr;
  if (index.is_uniform()) {
    value = code_.load(code_.memory_type(type), address(storage, type, index.value));
  } else if (!index.phases.empty() && is_dense_advance(index.advance)) {
    value = mask_ == nullptr || has_masked_access(type)
                ? load_periodic(storage, type, index, mask_)
                : unless_some_are_idle([&] { return load_periodic(storage, type, index, nullptr); });
  } else if (!stride || !is_dense_stride(*stride)) {
    value = gather(storage, type, index);
  } else {
    const Value first = address(storage, type, index.value);
    const auto dense = [&] { return load_dense(first, type, *stride); };
    if (prefetches_ && !scratch_slots_.contains(statement.operands[0])) prefetch_after(first, type, *stride);
    if (mask_ == nullptr || storage.per_lane || stride == 0) {
      value = dense();
    } else if (stride == 1 && has_masked_access(type)) {
      const auto masked = [&] { return load_masked(first, type); };
      // Some processors fetch ahead only for loads without a mask.
      value = mask_ == trips_mask_ ? either(masks_.all(mask_), dense, masked) : masked();
    } else {
      value = unless_some_are_idle(dense);
    }
  }
  if (type != ScalarType::Bool) return {value};
  const Value zero = Code::zero(Code::type_of(value));
  return {index.is_uniform() ? code_.compare(LLVMIntNE, value, zero) : masks_.compare(LLVMIntNE, value, zero)};
}

Value Emitter::load_dense(Value first, ScalarType type, std::int64_t stride) {
  const Type vector_type = code_.memory_type(type, lanes_);
  const auto load_at = [&](std::int64_t offset) {
    return code_.load(vector_type, code_.byte_address(first, offset * byte_size(type)));
  };
  if (stride == 0) return code_.splat(code_.load(code_.memory_type(type), first), lanes_);
  if (stride == 1) return load_at(0);
  if (stride == -1)
    return code_.permute(load_at(1 - lanes_), nullptr, lanes_, [&](int lane) { return lanes_ - 1 - lane; });
  // The last vector is moved back, so that it ends at the last lane's element.
  const std::int64_t last_start = stride * (lanes_ - 1) + 1 - lanes_;
  Value result = LLVMGetPoison(vector_type);
  for (std::int64_t piece = 0; piece < stride; ++piece) {
    const std::int64_t start = std::min(piece * lanes_, last_start);
    std::vector<int> picks(lanes_);
    for (int lane = 0; lane < lanes_; ++lane) {
      const std::int64_t offset = lane * stride - start;
      picks[lane] = offset >= 0 && offset < lanes_ ? lanes_ + static_cast<int>(offset) : lane;
    }
    result = code_.shuffle(result, load_at(start), picks);
  }
  return result;
}

/// A processor's own prefetching falls behind a loop that takes whole cache lines at each step. A prefetch cannot
/// fault.
void Emitter::prefetch_after(Value first, ScalarType type, std::int64_t stride) {
  constexpr int kBytesAhead = 2048;
  const Values read_into_every_cache{code_.i32(0), code_.i32(3), code_.i32(1)};
  for (std::int64_t offset = 0; offset < stride * lanes_ * byte_size(type); offset += kCacheLine)
    code_.intrinsic("llvm.prefetch", joined({code_.byte_address(first, kBytesAhead + offset)}, read_into_every_cache));
}

void Emitter::prefetch(const Statement& statement) {
  const nest::Ids& in = statement.operands;
  const Emitted storage = get(in[0]);
  const Value element = code_.add(position_in(storage, get(in[1])).value, scalar(in[2]));
  const Values read_into_second_cache{code_.i32(0), code_.i32(2), code_.i32(1)};
  code_.intrinsic("llvm.prefetch", joined({address(storage, program_[in[0]].type, element)}, read_into_second_cache));
}

Value Emitter::load_masked(Value first, ScalarType type) {
  int done = 0;
  return masks_.by_register({mask_}, [&](const Values& mask) {
    const int lanes = Code::lanes_of(mask[0]);
    const Value from = code_.byte_address(first, std::int64_t{std::exchange(done, done + lanes)} * byte_size(type));
    return code_.masked_load(code_.memory_type(type, lanes), from, masks_.to_bools(mask[0]));
  });
}

/// The lanes of each phase name consecutive elements or all the same one, so each phase is one short load.
Value Emitter::load_periodic(const Emitted& storage, ScalarType type, const Emitted& index, Value mask) {
  const int period = static_cast<int>(index.phases.size());
  Value result = LLVMGetPoison(code_.memory_type(type, lanes_));
  for (int phase = 0; phase < std::min(period, lanes_); ++phase) {
    const int members = (lanes_ - phase + period - 1) / period;
    const int count = index.advance == 0 ? 1 : members;
    const Type part_type = code_.memory_type(type, count);
    const Value first = address(storage, type, index.phases[phase]);
    Value wanted = mask != nullptr ? masks_.to_bools(code_.permute(mask, nullptr, members,
                                                                   [&](int member) { return phase + member * period; }))
                                   : nullptr;
    if (wanted != nullptr && count == 1) wanted = code_.any(wanted);
    const Value part = wanted != nullptr ? code_.masked_load(part_type, first, wanted) : code_.load(part_type, first);
    result = code_.spread_over(result, part, phase, period);
  }
  return result;
}

/// AVX2's gather of eight 32-bit elements. LLVM uses it only on processors where it is always the quickest.
Value Emitter::gather_narrow(const Emitted& storage, ScalarType type, const Emitted& index) {
  const Type words = code_.int_type(32, 8);
  const Value base = address(storage, type, index.base);
  const Value mask = code_.resize(active(), 32, true);
  Values pieces;
  for (int first = 0; first < lanes_; first += 8) {
    pieces.push_back(code_.intrinsic("llvm.x86.avx2.gather.d.d.256", Types{},
                                     {Code::zero(words), base, code_.slice(index.narrow, first, 8),
                                      code_.slice(mask, first, 8), Code::integer(code_.int_type(8), 4)}));
  }
  return code_.bitcast(code_.concatenate(pieces), code_.memory_type(type, lanes_));
}

Value Emitter::gather(const Emitted& storage, ScalarType type, const Emitted& index) {
  const Type vector_type = code_.memory_type(type, lanes_);
  if (code_.target().isa == Isa::Avx512 && byte_size(type) >= 4) {
    Emitted from = storage;
    if (index.narrow != nullptr) from.value = address(storage, type, index.base);
    return code_.gather(vector_type, address(from, type, index.narrow != nullptr ? index.narrow : vector(index)),
                        masks_.to_bools(active()));
  }
  if (code_.target().isa == Isa::Avx2 && index.narrow != nullptr && byte_size(type) == 4 && lanes_ >= 8)
    return gather_narrow(storage, type, index);
  const auto lane_by_lane = [&](const Emitted& positions) {
    Value result = LLVMGetPoison(vector_type);
    for (int lane = 0; lane < lanes_; ++lane) {
      const Value element =
          code_.load(code_.memory_type(type), address(storage, type, lane_of(positions, code_.i64(lane))));
      result = code_.insert(result, element, lane);
    }
    return result;
  };
  if (mask_ == nullptr) return lane_by_lane(index);
  // Idle lanes read what an active one reads.
  const Value safe = code_.splat(lane_of(index, masks_.first_lane(mask_)), lanes_);
  return lane_by_lane({masks_.blend(mask_, vector(index), safe)});
}

void Emitter::store(Id id, const Emitted& unscaled, const Emitted& value, Id streaming) {
  const ScalarType type = program_[id].type;
  const Emitted storage = get(id);
  const Emitted index = position_in(storage, unscaled);
  const bool uniform = index.is_uniform() && value.is_uniform();
  const Value data = to_memory(value, type, !uniform);
  if (!uniform && constant_integer(index.stride) != 1) return scatter(storage, type, index, data);
  const Value first = address(storage, type, index.value);
  if (uniform || mask_ == nullptr || (storage.per_lane && mask_ == storage.mask))
    return store_consecutive(data, first, streaming);
  if (storage.per_lane) {
    code_.store(masks_.blend(mask_, data, code_.load(Code::type_of(data), first)), first);
    return;
  }
  // A masked store is slow even where it exists.
  either(
      masks_.all(mask_),
      [&] {
        store_consecutive(data, first, streaming);
        return nullptr;
      },
      [&] {
        has_masked_access(type) ? code_.masked_store(data, first, masks_.to_bools(mask_))
                                : scatter(storage, type, index, data);
        return nullptr;
      });
}

void Emitter::store_rows(const StoreGroup& group) {
  const nest::Ids& in = group[0]->operands;
  const ScalarType type = program_[in[0]].type;
  const Emitted storage = get(in[0]);
  const Emitted index = get(in[1]);
  const int length = static_cast<int>(group.size());
  const Values columns =
      mapped(group, [&](const Statement* store) { return to_memory(get(store->operands[2]), type, true); });
  const auto whole = [&]() -> Value {
    const Value rows = code_.interleave(columns);
    if (constant_integer(index.stride) == length) {
      store_consecutive(rows, address(storage, type, index.value), group[0]->streaming);
      return nullptr;
    }
    for (int lane = 0; lane < lanes_; ++lane)
      code_.store(code_.slice(rows, lane * length, length), address(storage, type, lane_of(index, code_.i64(lane))));
    return nullptr;
  };
  const auto in_part = [&]() -> Value {
    for (int k = 0; k < length; ++k) scatter(storage, type, get(group[k]->operands[1]), columns[k]);
    return nullptr;
  };
  mask_ == nullptr ? whole() : either(masks_.all(mask_), whole, in_part);
}

void Emitter::store_consecutive(Value value, Value first, Id streaming) {
  const auto plain = [&] {
    code_.store(value, first);
    return nullptr;
  };
  const int bytes = Code::lanes_of(value) * Code::bits_of(Code::type_of(value)) / 8;

  if (streaming == Id::None || bytes < kCacheLine || !code_.target().is_x86()) {
    plain();
    return;
  }
  const Value misalignment =
      code_.bit_and(code_.convert(LLVMPtrToInt, first, code_.int_type(64)), code_.i64(kCacheLine - 1));
  const auto bypassing = [&] {
    constexpr std::string_view kName = "nontemporal";
    LLVMMetadataRef one = LLVMValueAsMetadata(code_.i32(1));
    LLVMSetMetadata(code_.store(value, first, kCacheLine),
                    LLVMGetMDKindIDInContext(code_.context(), kName.data(), kName.size()),
                    LLVMMetadataAsValue(code_.context(), LLVMMDNodeInContext2(code_.context(), &one, 1)));
    // LLVM would merge the two stores, and drop the hint.
    code_.intrinsic("llvm.sideeffect", Types{}, {});
    return nullptr;
  };
  has_streamed_ = true;
  either(code_.bit_and(scalar(streaming), code_.compare(LLVMIntEQ, misalignment, code_.i64(0))), bypassing, plain);
}

void Emitter::scatter(const Emitted& storage, ScalarType type, const Emitted& index, Value value) {
  const auto store_lane = [&](Value lane) {
    code_.store(code_.extract(value, lane), address(storage, type, lane_of(index, lane)));
  };
  if (mask_ != nullptr) return for_each_lane(active(), store_lane);
  for (int lane = 0; lane < lanes_; ++lane) store_lane(code_.i64(lane));
}

}  // namespace weft::cpu
