#include "cpu/code.hpp"

#include <algorithm>

#include "support/site.hpp"

namespace weft::cpu {
namespace {

constexpr std::int32_t kLikelyWeight = 2000;

bool is_vector(Type type) { return LLVMGetTypeKind(type) == LLVMVectorTypeKind; }

Value constant_splat(Value scalar, int lanes) {
  if (lanes == 1) return scalar;
  Values copies(lanes, scalar);
  return LLVMConstVector(copies.data(), lanes);
}

int lane_alignment(Type type) {
  switch (LLVMGetTypeKind(Code::element_of(type))) {
    case LLVMIntegerTypeKind:
    case LLVMFloatTypeKind: return std::clamp(Code::bits_of(type) / 8, 1, 8);
    case LLVMDoubleTypeKind:
    case LLVMPointerTypeKind: return 8;
    default: return 1;
  }
}

}  // namespace

Code::Code(Target target)
    : target_(std::move(target)),
      context_(LLVMContextCreate()),
      module_(LLVMModuleCreateWithNameInContext("weft", context_)),
      builder_(LLVMCreateBuilderInContext(context_)) {
  LLVMSetTarget(module_, target_.triple.c_str());
}

Code::~Code() {
  LLVMDisposeBuilder(builder_);
  LLVMDisposeModule(module_);
  LLVMContextDispose(context_);
}

Type Code::type(ScalarType element, int lanes) const {
  if (element == ScalarType::F32) return with_lanes(LLVMFloatTypeInContext(context_), lanes);
  if (element == ScalarType::F64) return with_lanes(LLVMDoubleTypeInContext(context_), lanes);
  return int_type(element == ScalarType::Bool ? 1 : 8 * byte_size(element), lanes);
}

Type Code::memory_type(ScalarType element, int lanes) const {
  return type(element == ScalarType::Bool ? ScalarType::U8 : element, lanes);
}

Type Code::int_type(int bits, int lanes) const { return with_lanes(LLVMIntTypeInContext(context_, bits), lanes); }

Type Code::pointer_type(int lanes) const { return with_lanes(LLVMPointerTypeInContext(context_, 0), lanes); }

Type Code::void_type() const { return LLVMVoidTypeInContext(context_); }

Type Code::struct_type(const Types& members) const {
  return LLVMStructTypeInContext(context_, const_cast<Type*>(members.data()), members.size(), /*Packed=*/0);
}

Type Code::with_lanes(Type type, int lanes) {
  return lanes == 1 ? element_of(type) : LLVMVectorType(element_of(type), lanes);
}

Type Code::element_of(Type type) { return is_vector(type) ? LLVMGetElementType(type) : type; }

int Code::lanes_of(Type type) { return is_vector(type) ? static_cast<int>(LLVMGetVectorSize(type)) : 1; }

int Code::bits_of(Type type) {
  switch (LLVMGetTypeKind(element_of(type))) {
    case LLVMIntegerTypeKind: return static_cast<int>(LLVMGetIntTypeWidth(element_of(type)));
    case LLVMFloatTypeKind: return 32;
    default: return 64;
  }
}

bool Code::is_float(Type type) {
  const LLVMTypeKind kind = LLVMGetTypeKind(element_of(type));
  return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

Value Code::constant(Scalar value, int lanes) const {
  const Type element = type(value.type);
  return constant_splat(LLVMConstBitCast(integer(int_type(bits_of(element)), value.as_int()), element), lanes);
}

Value Code::integer(Type type, std::int64_t value) {
  const std::uint64_t mask = ~std::uint64_t{0} >> std::max(64 - bits_of(type), 0);
  const Value scalar = LLVMConstInt(element_of(type), static_cast<std::uint64_t>(value) & mask, bits_of(type) > 64);
  return constant_splat(scalar, lanes_of(type));
}

Value Code::real(Type type, double value) {
  return constant_splat(LLVMConstReal(element_of(type), value), lanes_of(type));
}

Value Code::ramp(Type type, std::int64_t step) {
  Values steps(lanes_of(type));
  for (std::size_t lane = 0; lane < steps.size(); ++lane) {
    steps[lane] = integer(element_of(type), static_cast<std::int64_t>(lane * static_cast<std::uint64_t>(step)));
  }
  return steps.size() == 1 ? steps[0] : LLVMConstVector(steps.data(), steps.size());
}

Value Code::constant_data(const void* bytes, std::size_t size, int alignment) {
  const Value contents =
      LLVMConstStringInContext(context_, static_cast<const char*>(bytes), size, /*DontNullTerminate=*/1);
  // Copies of a table would each take room in the cache, and a register for their address.
  for (Value known = LLVMGetFirstGlobal(module_); known != nullptr; known = LLVMGetNextGlobal(known)) {
    if (LLVMGetInitializer(known) == contents && static_cast<int>(LLVMGetAlignment(known)) == alignment) return known;
  }
  const Value global = LLVMAddGlobal(module_, type_of(contents), "data");
  LLVMSetInitializer(global, contents);
  LLVMSetGlobalConstant(global, 1);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, alignment);
  return global;
}

std::optional<Scalar> Code::constant_of(Value value, ScalarType type) {
  if (LLVMIsConstant(value) == 0) return std::nullopt;
  const int lanes = lanes_of(value);
  const Value first = lanes == 1 ? value : LLVMGetAggregateElement(value, 0);
  if (first == nullptr || constant_splat(first, lanes) != value) return std::nullopt;
  if (LLVMIsAConstantInt(first) != nullptr) return Scalar::of_int(type, LLVMConstIntGetSExtValue(first));
  if (LLVMIsAConstantFP(first) == nullptr) return std::nullopt;
  LLVMBool rounded = 0;
  return Scalar::of_float(type, LLVMConstRealGetDouble(first, &rounded));
}

void Code::add_attribute(Value function, std::string_view name, std::uint64_t value) {
  const unsigned kind = LLVMGetEnumAttributeKindForName(name.data(), name.size());
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, LLVMCreateEnumAttribute(context_, kind, value));
}

void Code::add_attribute(Value function, std::string_view name, std::string_view value) {
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateStringAttribute(context_, name.data(), name.size(), value.data(), value.size()));
}

Value Code::add_function(const std::string& name, Type result, const Types& parameters) {
  const Type signature = LLVMFunctionType(result, const_cast<Type*>(parameters.data()), parameters.size(), 0);
  const Value function = LLVMAddFunction(module_, name.c_str(), signature);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  add_attribute(function, "nounwind");
  add_attribute(function, "probe-stack", "inline-asm");
  add_attribute(function, "prefer-vector-width", std::to_string(target_.register_bits));
  add_attribute(function, "min-legal-vector-width", std::to_string(target_.register_bits));
  // C++ expects a bool to fill its register.
  if (result == int_type(1)) {
    constexpr std::string_view kZeroExtend = "zeroext";
    const unsigned kind = LLVMGetEnumAttributeKindForName(kZeroExtend.data(), kZeroExtend.size());
    LLVMAddAttributeAtIndex(function, LLVMAttributeReturnIndex, LLVMCreateEnumAttribute(context_, kind, 0));
  }
  return function;
}

void Code::begin_function(Value function) { continue_in(LLVMAppendBasicBlockInContext(context_, function, "entry")); }

Block Code::add_block(const char* name) { return LLVMAppendBasicBlockInContext(context_, function(), name); }

void Code::branch(Value condition, Block if_true, Block if_false, Odds odds) {
  const Value instruction = LLVMBuildCondBr(builder_, condition, if_true, if_false);
  if (odds == Odds::Unknown) return;
  constexpr std::string_view kWeights = "branch_weights";
  constexpr std::string_view kProfile = "prof";
  LLVMMetadataRef parts[] = {LLVMMDStringInContext2(context_, kWeights.data(), kWeights.size()),
                             LLVMValueAsMetadata(i32(odds == Odds::Likely ? kLikelyWeight : 1)),
                             LLVMValueAsMetadata(i32(odds == Odds::Likely ? 1 : kLikelyWeight))};
  LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(context_, kProfile.data(), kProfile.size()),
                  LLVMMetadataAsValue(context_, LLVMMDNodeInContext2(context_, parts, std::size(parts))));
}

void Code::ret(Value value) {
  if (value == nullptr) {
    LLVMBuildRetVoid(builder_);
  } else {
    LLVMBuildRet(builder_, value);
  }
}

Value Code::phi(Type type, std::initializer_list<Incoming> incoming) {
  const Value node = LLVMBuildPhi(builder_, type, "");
  for (const Incoming& edge : incoming) add_incoming(node, edge.value, edge.from);
  return node;
}

Value Code::call(Value function, const Values& arguments) {
  return LLVMBuildCall2(builder_, LLVMGlobalGetValueType(function), function, const_cast<Value*>(arguments.data()),
                        arguments.size(), "");
}

Value Code::intrinsic(std::string_view name, const Types& overloads, const Values& arguments) {
  const unsigned id = LLVMLookupIntrinsicID(name.data(), name.size());
  if (id == 0) internal_fault("LLVM has no intrinsic " + std::string(name));
  return call(LLVMGetIntrinsicDeclaration(module_, id, const_cast<Type*>(overloads.data()), overloads.size()),
              arguments);
}

Value Code::intrinsic(std::string_view name, const Values& arguments) {
  return intrinsic(name, {type_of(arguments.front())}, arguments);
}

Value Code::declare(const std::string& symbol, Type result, const Values& arguments) {
  if (const Value known = LLVMGetNamedFunction(module_, symbol.c_str())) return known;
  Types parameters(arguments.size());
  std::transform(arguments.begin(), arguments.end(), parameters.begin(), type_of);
  const Value function =
      LLVMAddFunction(module_, symbol.c_str(), LLVMFunctionType(result, parameters.data(), parameters.size(), 0));
  add_attribute(function, "nounwind");
  add_attribute(function, "nonlazybind");
  return function;
}

Value Code::call_external(const std::string& symbol, Type result, const Values& arguments) {
  return call(declare(symbol, result, arguments), arguments);
}

Value Code::call_pure(const std::string& symbol, Type result, const Values& arguments) {
  const Value function = declare(symbol, result, arguments);
  add_attribute(function, "memory");  // With no bits set, it reads and writes none.
  add_attribute(function, "willreturn");
  return call(function, arguments);
}

Value Code::in_entry_block(Type type) {
  const Block current = block();
  const Block entry = LLVMGetEntryBasicBlock(function());
  LLVMPositionBuilder(builder_, entry, LLVMGetFirstInstruction(entry));
  const Value slot = LLVMBuildAlloca(builder_, type, "");
  continue_in(current);
  return slot;
}

Value Code::variable(Type type) {
  const Value slot = in_entry_block(type);
  LLVMSetAlignment(slot, is_vector(type) ? target_.register_bits / 8 : 8);
  return slot;
}

Value Code::stack_bytes(std::int64_t bytes, int alignment) {
  const Value slot = in_entry_block(LLVMArrayType2(int_type(8), bytes));
  LLVMSetAlignment(slot, alignment);
  return slot;
}

Value Code::load(Type type, Value address, int alignment) {
  const Value instruction = LLVMBuildLoad2(builder_, type, address, "");
  LLVMSetAlignment(instruction, alignment != 0 ? alignment : lane_alignment(type));
  return instruction;
}

Value Code::store(Value value, Value address, int alignment) {
  const Value instruction = LLVMBuildStore(builder_, value, address);
  LLVMSetAlignment(instruction, alignment != 0 ? alignment : lane_alignment(type_of(value)));
  return instruction;
}

Value Code::element_address(Type element, Value base, Value index) {
  return LLVMBuildGEP2(builder_, element, base, &index, 1, "");
}

Value Code::masked_load(Type type, Value address, Value mask) {
  if (!is_vector(type)) {
    const Value fallback = variable(type);
    store(zero(type), fallback);
    return load(type, select(mask, address, fallback));
  }
  return intrinsic(is_vector(type_of(address)) ? "llvm.masked.gather" : "llvm.masked.load", {type, type_of(address)},
                   {address, i32(lane_alignment(type)), mask, zero(type)});
}

void Code::masked_store(Value value, Value address, Value mask) {
  const Type type = type_of(value);
  if (!is_vector(type)) {
    store(value, select(mask, address, variable(type)));
    return;
  }
  intrinsic(is_vector(type_of(address)) ? "llvm.masked.scatter" : "llvm.masked.store", {type, type_of(address)},
            {value, address, i32(lane_alignment(type)), mask});
}

Value Code::gather(Type type, Value addresses, Value mask) { return masked_load(type, addresses, mask); }

Value Code::splat(Value scalar, int lanes) {
  if (lanes == 1 || LLVMIsConstant(scalar) != 0) return constant_splat(scalar, lanes);
  const Value first = insert(LLVMGetPoison(with_lanes(type_of(scalar), lanes)), scalar, 0);
  return shuffle(first, nullptr, std::vector<int>(lanes, 0));
}

Value Code::extract(Value vector, int lane) { return extract(vector, i32(lane)); }

Value Code::extract(Value vector, Value lane) {
  return is_vector(type_of(vector)) ? LLVMBuildExtractElement(builder_, vector, lane, "") : vector;
}

Value Code::insert(Value vector, Value scalar, int lane) {
  return is_vector(type_of(vector)) ? LLVMBuildInsertElement(builder_, vector, scalar, i32(lane), "") : scalar;
}

Value Code::mask_bits(Value mask) { return bitcast(mask, int_type(lanes_of(mask))); }

Value Code::any(Value mask) {
  const Value bits = mask_bits(mask);
  return bits == mask ? mask : compare(LLVMIntNE, bits, zero(type_of(bits)));
}

Value Code::all(Value mask) {
  const Value bits = mask_bits(mask);
  return bits == mask ? mask : compare(LLVMIntEQ, bits, LLVMConstAllOnes(type_of(bits)));
}

Value Code::resize(Value value, int bits, bool is_signed) {
  return LLVMBuildIntCast2(builder_, value, int_type(bits, lanes_of(value)), is_signed ? 1 : 0, "");
}

}  // namespace weft::cpu
