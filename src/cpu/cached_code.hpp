#pragma once

#include "cpu/jit.hpp"
#include "runtime/disk_cache.hpp"

namespace weft::cpu {

struct CachedCode {
  MachineCode code;
  bool is_new = false;  ///< It had to be compiled.
};

/// As `compile`, unless the same code is in use in this process or lies in the cache.
///
/// The key is the whole of what LLVM would be given. So no option, pass or setting can change a kernel without changing
/// its key, and names and source positions, which stay in the plan, change neither.
CachedCode find_or_compile(Code& code, Value entry, const runtime::DiskCache& cache);

/// Equal only for code that compiles to the same.
std::string key_of(const Code& code, Value entry);
inline std::string symbol_for(const std::string& key) { return "weft.kernel." + key; }

}  // namespace weft::cpu
