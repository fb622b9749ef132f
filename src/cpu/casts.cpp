#include "cpu/casts.hpp"

#include <cmath>

namespace weft::cpu {
namespace {

using enum ScalarType;

/// Adding this to a small whole number leaves that number in the low bits.
Lanes shifter_for(Lanes floats) { return floats.real(floats.width() == 32 ? 0x1p23 : 0x1p52); }

/// Before AVX-512, x86 converts 64-bit integers only one at a time.
bool lacks_wide_conversions(Lanes x) { return x.count() > 1 && x.code().target().isa < Isa::Avx512; }

/// Each half goes into the low bits of a double. Only their sum rounds.
Lanes wide_integer_to_double(Lanes x, bool is_signed) {
  const Lanes bias = x.as_float().real(0x1p84 + (is_signed ? 0x1p63 : 0));
  const Lanes high = ((x >> 32) ^ bias.as_bits()).as_float();
  const Lanes low = ((x & x.integer(0xffffffff)) | shifter_for(high).as_bits()).as_float();
  return (high - (bias + shifter_for(high))) + low;
}

/// Folds the bits that a double cannot hold into one sticky bit, so that going through a double rounds only once.
Lanes make_exact_in_double(Lanes x, bool is_signed) {
  const Lanes tail = x.integer(0x7ff);
  const Lanes sticky = (x | ((x & tail) + tail)) & x.integer(~0x7ff);
  const Lanes excess = is_signed ? (x + x.integer(std::int64_t{1} << 53)) >> 54 : x >> 53;
  return excess.is(LLVMIntEQ, 0).choose(x, sticky);
}

Lanes integer_to_float(Lanes x, bool is_signed, ScalarType to) {
  if (x.width() < 32) return x.resize(32, is_signed).convert(LLVMSIToFP, to);
  if (x.width() == 32 || !lacks_wide_conversions(x)) return x.convert(is_signed ? LLVMSIToFP : LLVMUIToFP, to);
  if (to == F64) return wide_integer_to_double(x, is_signed);
  return wide_integer_to_double(make_exact_in_double(x, is_signed), is_signed).convert(LLVMFPTrunc, F32);
}

/// For values in the range of i64 or u64.
Lanes float_to_wide_integer(Lanes x) {
  const Lanes whole = x.call("llvm.trunc").convert(LLVMFPExt, F64);
  const Lanes high = (whole * whole.real(0x1p-32)).call("llvm.floor");
  const Lanes low = multiply_add(high, whole.real(-0x1p32), whole);
  return ((high + high.real(0x1.8p52)).as_bits() << 32) | small_float_to_integer(low);
}

Lanes float_to_integer(Lanes x, ScalarType to) {
  Code& code = x.code();
  const Isa isa = code.target().isa;
  const Type type = code.type(to, x.count());
  const int width = Code::bits_of(type);
  // LLVM's saturating conversions go lane by lane on x86.
  if (x.count() == 1 || isa == Isa::Neon || (isa == Isa::Sse2 && width == 64)) {
    return x.with(code.intrinsic(is_signed(to) ? "llvm.fptosi.sat" : "llvm.fptoui.sat", {type, x.type()}, {x}));
  }
  const Lanes number = x.is(LLVMRealORD, x).choose(x, x.real(0)).at_least(Scalar::least(to).as_float());
  const double limit = std::ldexp(1.0, is_signed(to) ? width - 1 : width);
  if (width < 32) return number.at_most(limit - 1).convert(LLVMFPToSI, I32).resize(width, false);
  const Lanes converted = width == 64 && lacks_wide_conversions(x)
                              ? float_to_wide_integer(number)
                              : number.convert(is_signed(to) ? LLVMFPToSI : LLVMFPToUI, to);
  return x.is(LLVMRealOGE, limit).choose(converted.integer(Scalar::greatest(to).as_int()), converted);
}

}  // namespace

Lanes small_integer_to_float(Lanes x) {
  const Lanes shifter = shifter_for(x.as_float());
  return (x | shifter.as_bits()).as_float() - shifter;
}

Lanes small_float_to_integer(Lanes x) { return (x + shifter_for(x)).as_bits() ^ shifter_for(x).as_bits(); }

Lanes emit_cast(Lanes x, ScalarType from, ScalarType to) {
  if (from == to) return x;
  if (to == Bool) return is_float(from) ? x.is(LLVMRealUNE, 0.0) : x.is(LLVMIntNE, 0);
  if (!is_float(to)) return is_float(from) ? float_to_integer(x, to) : x.resize(8 * byte_size(to), is_signed(from));
  if (is_float(from)) return x.convert(to == F64 ? LLVMFPExt : LLVMFPTrunc, to);
  if (from != Bool) return integer_to_float(x, is_signed(from), to);
  const Lanes zero = x.with(Code::zero(x.code().type(to, x.count())));
  return x.choose(zero.real(1), zero);
}

}  // namespace weft::cpu
