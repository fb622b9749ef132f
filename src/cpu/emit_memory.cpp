// Loads, stores and storage. No access touches a byte before the first element that an active lane names, or after the
// last.

#include <cstddef>
#include <numeric>

#include "cpu/emitter.hpp"
#include "runtime/storage.hpp"
#include "support/lists.hpp"

namespace weft::cpu {

namespace {

std::optional<std::int64_t> constant_integer(Value value) {
  const auto constant = value != nullptr ? Code::constant_of(value, ScalarType::I64) : std::nullopt;
  return constant ? std::optional(constant->as_int()) : std::nullopt;
}

Value reversed(Code& code, Value vector) {
  std::vector<int> picks(Code::lanes_of(vector));
  std::iota(picks.rbegin(), picks.rend(), 0);
  return code.shuffle(vector, nullptr, picks);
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
  Value value = nullptr;
  if (index.is_uniform()) {
    value = code_.load(code_.memory_type(type), address(storage, type, index.value));
  } else if (!stride || !is_dense_stride(*stride)) {
    value = gather(storage, type, index);
  } else {
    const Value first = address(storage, type, index.value);
    const auto dense = [&] { return load_dense(first, type, *stride); };
    if (mask_ == nullptr || storage.per_lane || stride == 0) {
      value = dense();
    } else if (stride == 1 && has_masked_access(type)) {
      int done = 0;
      value = masks_.by_register({mask_}, [&](const Values& mask) {
        const int lanes = Code::lanes_of(mask[0]);
        const Value from = code_.byte_address(first, std::int64_t{std::exchange(done, done + lanes)} * byte_size(type));
        return code_.masked_load(code_.memory_type(type, lanes), from, masks_.to_bools(mask[0]));
      });
    } else {
      const auto element = [&](Value lane) {
        return code_.load(code_.memory_type(type), address(storage, type, lane_of(index, lane)));
      };
      value =
          either(masks_.all(mask_), dense, [&] { return from_lanes(mask_, code_.memory_type(type, lanes_), element); });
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
  if (stride == -1) return reversed(code_, load_at(1 - lanes_));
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
    return code_.gather(vector_type, address(storage, type, vector(index)), masks_.to_bools(active()));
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

/// Negative if there are too many to count.
Value Emitter::bytes_for(const Statement& allocation) {
  Value bytes = code_.i64(std::int64_t{byte_size(program_[allocation.result()].type)} * lanes_);
  Value overflows = code_.boolean(false);
  for (const Id size : allocation.operands) {
    const Value product = code_.intrinsic("llvm.smul.with.overflow", {bytes, scalar(size)});
    bytes = LLVMBuildExtractValue(code_.builder(), product, 0, "");
    overflows = code_.bit_or(overflows, LLVMBuildExtractValue(code_.builder(), product, 1, ""));
  }
  return code_.select(overflows, code_.i64(-1), bytes);
}

Value Emitter::data_of(Value owner) {
  return code_.load(code_.pointer_type(), code_.byte_address(owner, offsetof(runtime::Storage, data)));
}

Emitter::Emitted Emitter::allocate(const Statement& allocation) {
  const Value owner = code_.call_external("weft_allocate", code_.pointer_type(), {context_, bytes_for(allocation)});
  fail_unless(LLVMBuildIsNotNull(code_.builder(), owner, ""), allocation.message, allocation.operands);
  return {.value = data_of(owner), .owner = owner, .per_lane = lanes_ > 1, .mask = mask_};
}

Emitter::Emitted Emitter::scratch(const Statement& allocation) {
  Emitted storage{.owner = Code::zero(code_.pointer_type()), .per_lane = lanes_ > 1, .mask = mask_};
  double bytes = byte_size(program_[allocation.result()].type) * lanes_;
  for (const Id size : allocation.operands)
    bytes *= static_cast<double>(std::max<std::int64_t>(program_.integer(size).value_or(stack_left_ + 1), 1));
  if (bytes <= static_cast<double>(stack_left_)) {
    stack_left_ -= static_cast<std::int64_t>(bytes);
    storage.value = code_.stack_bytes(static_cast<std::int64_t>(bytes));
    return storage;
  }
  const ScratchSlot slot = scratch_slots_.at(allocation.result());
  const Value needed = bytes_for(allocation);
  // The slot holds one more than it has, so that even no bytes are too many at first.
  const auto grow = [&] {
    release(code_.load(code_.pointer_type(), slot.owner));
    code_.store(allocate(allocation).owner, slot.owner);
    code_.store(code_.add(needed, code_.i64(1)), slot.bytes);
  };
  when(code_.compare(LLVMIntUGE, needed, code_.load(code_.int_type(64), slot.bytes)), grow, Odds::Unlikely);
  storage.value = data_of(code_.load(code_.pointer_type(), slot.owner));
  return storage;
}

void Emitter::release(Value owner) {
  when(LLVMBuildIsNotNull(code_.builder(), owner, ""), [&] {
    code_.call_external("weft_release", code_.void_type(), {context_, owner});
  });
}

Value Emitter::is_unique(Value owner) {
  const auto has_one_reference = [&] {
    const Value count =
        code_.load(code_.int_type(64), code_.byte_address(owner, offsetof(runtime::Storage, references)));
    return code_.compare(LLVMIntEQ, count, code_.i64(1));
  };
  return either(LLVMBuildIsNotNull(code_.builder(), owner, ""), has_one_reference,
                [&] { return code_.boolean(false); });
}

void Emitter::sort(const Statement& statement) {
  const nest::Ids& in = statement.operands;
  const ScalarType type = program_[in[1]].type;
  const Value done = code_.call_external(
      statement.gives_order ? "weft_sort_order" : "weft_sort_values", code_.int_type(1),
      {code_.i64(static_cast<int>(type)), address(get(in[1]), type, scalar(in[2])), scalar(in[0]), scalar(in[3])});
  fail_unless(done, statement.message, {in[3]});
}

}  // namespace weft::cpu
