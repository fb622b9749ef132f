#include "harness.hpp"

#include <cmath>
#include <limits>

#include "cpu/scalar_ops.hpp"

namespace weft::cpu::testing {
namespace {

using Loop = void (*)(std::byte* const* columns, std::int64_t rows);

/// The last of `types` is the result's.
MachineCode compile_loop(const Variant& variant, const std::vector<ScalarType>& types,
                         const std::function<Value(Code&, const Values&)>& emit) {
  Code code(variant.target);
  const Value function = code.add_function("loop", code.void_type(), {code.pointer_type(), code.int_type(64)});
  code.begin_function(function);
  const Value counter = code.variable(code.int_type(64));
  code.store(code.i64(0), counter);
  const Block body = code.add_block();
  const Block done = code.add_block();
  code.jump(body);

  code.continue_in(body);
  const Value row = code.load(code.int_type(64), counter);
  const auto address = [&](std::size_t k) {
    const Value column = code.load(code.pointer_type(), code.byte_address(code.parameter(0), 8 * k));
    return code.element_address(code.memory_type(types[k]), column, row);
  };
  Values operands;
  for (std::size_t k = 0; k + 1 < types.size(); ++k) {
    const Value loaded = code.load(code.memory_type(types[k], variant.lanes), address(k));
    operands.push_back(types[k] == ScalarType::Bool ? code.resize(loaded, 1, false) : loaded);
  }
  const Value result = emit(code, operands);
  code.store(types.back() == ScalarType::Bool ? code.resize(result, 8, false) : result, address(operands.size()));
  const Value next = code.add(row, code.i64(variant.lanes));
  code.store(next, counter);
  code.branch(code.compare(LLVMIntSLT, next, code.parameter(1)), body, done);

  code.continue_in(done);
  code.ret();
  return compile(code, function);
}

template <class Float>
std::vector<double> float_edges() {
  using Limits = std::numeric_limits<Float>;
  std::vector<double> edges = {0, 0.5, 1, 1.5, 2, 2.5, 3, 127.5, 128, 255.5, 256, 32768, 65536, 0x1p24, 0x1p53};
  edges.insert(edges.end(), {Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity(), std::nan("")});
  for (const Float limit : {0x1p31F, 0x1p32F, 0x1p63F, 0x1p64F}) {
    edges.insert(edges.end(), {limit, std::nextafter(limit, Float{0}), std::nextafter(limit, Limits::max())});
  }
  return edges;
}

}  // namespace

Column run_emitted(const Variant& variant, ScalarType result, const Columns& operands,
                   const std::function<Value(Code&, const Values&)>& emit) {
  const std::size_t rows = operands[0].size();
  std::vector<ScalarType> types;
  for (const Column& column : operands) types.push_back(column[0].type);
  types.push_back(result);
  std::vector<std::byte> memory(types.size() * rows * 8);
  std::vector<std::byte*> columns;
  for (std::size_t k = 0; k < types.size(); ++k) columns.push_back(&memory[k * rows * 8]);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const int size = byte_size(types[k]);
    for (std::size_t row = 0; row < rows; ++row) operands[k][row].store(columns[k] + row * size);
  }
  compile_loop(variant, types, emit).as<Loop>()(columns.data(), static_cast<std::int64_t>(rows));
  Column results(rows);
  const int size = byte_size(result);
  for (std::size_t row = 0; row < rows; ++row) results[row] = Scalar::load(result, columns.back() + row * size);
  return results;
}

Column run_op(const Variant& variant, ScalarOp op, ScalarType result, const Columns& operands, bool last_is_constant) {
  return run_emitted(variant, result, operands, [&](Code& code, Values values) {
    if (last_is_constant) values.back() = code.constant(operands.back()[0], variant.lanes);
    return emit_scalar_op(code, op, operands.back()[0].type, result, variant.lanes, values, variant.math);
  });
}

std::vector<Target> older_targets() {
  std::vector<Target> targets;
  for (const Isa isa : {Isa::Sse2, Isa::Sse4, Isa::Avx2}) {
    if (Target::host().is_x86() && isa < Target::host().isa) targets.push_back(Target::host_limited_to(isa));
  }
  return targets;
}

Column edge_values(ScalarType type) {
  if (type == ScalarType::Bool) return {Scalar::of_bool(false), Scalar::of_bool(true)};
  Column edges;
  if (is_float(type)) {
    for (const double edge : type == ScalarType::F32 ? float_edges<float>() : float_edges<double>()) {
      edges.insert(edges.end(), {Scalar::of_float(type, edge), Scalar::of_float(type, -edge)});
    }
    return edges;
  }
  const int width = 8 * byte_size(type);
  for (const int bit : {1, 3, 5, width / 2, width * 4 / 5, width - 2, width - 1}) {
    for (const std::uint64_t step : {-1, 0, 1}) {
      const std::uint64_t edge = (std::uint64_t{1} << bit) + step;
      edges.insert(edges.end(), {Scalar::of_int(type, edge), Scalar::of_int(type, -edge)});
    }
  }
  // As an f32, the last one rounds differently by way of a double.
  for (const std::int64_t edge : {0L, width - 1L, width + 0L, 0x4000004000000001L}) {
    edges.push_back(Scalar::of_int(type, edge));
  }
  return edges;
}

Scalar random_value(ScalarType type, std::mt19937_64& random) {
  const std::uint64_t bits = random();
  if (type == ScalarType::Bool) return Scalar::of_bool(bits % 2 == 0);
  if (!is_float(type)) {
    const std::uint64_t magnitude = bits >> random() % 64;
    return Scalar::of_int(type, random() % 4 == 0 ? -magnitude : magnitude);
  }
  if (random() % 4 == 0) return Scalar::load(type, &bits);
  const int exponent = random() % 4 == 0 ? static_cast<int>(random() % 100) - 30 : static_cast<int>(random() % 12) - 1;
  return Scalar::of_float(type, std::ldexp(static_cast<double>(static_cast<std::int64_t>(bits)), exponent - 63));
}

Columns test_operands(const std::vector<ScalarType>& types, std::size_t random_rows) {
  std::mt19937_64 random(types.size());
  const std::size_t edges = edge_values(types.back()).size();
  const std::size_t edge_rows = types.size() == 1 ? edges : edges * edges;
  const std::size_t rows = (edge_rows + random_rows + kMostLanes - 1) / kMostLanes * kMostLanes;
  Columns columns;
  for (const ScalarType type : types) {
    const Column values = edge_values(type);
    Column column;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t pick = columns.size() == 1 ? row / edges : row + columns.size() * (row / 7);
      column.push_back(row < edge_rows ? values[pick % values.size()] : random_value(type, random));
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

bool same(Scalar a, Scalar b) { return a == b || (std::isnan(a.as_float()) && std::isnan(b.as_float())); }

std::string describe_row(const Variant& variant, ScalarOp op, const Columns& operands, std::size_t row) {
  std::string text = std::string(name_of(op)) + " of " + std::string(name_of(operands.back()[row].type));
  for (const Column& column : operands) text += " " + to_string(column[row]);
  return text + " on " + std::to_string(variant.lanes) + " lanes, ISA " +
         std::to_string(static_cast<int>(variant.target.isa));
}

}  // namespace weft::cpu::testing
