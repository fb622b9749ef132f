#include "cpu/cached_code.hpp"

#include <llvm-c/BitWriter.h>

#include <map>
#include <mutex>
#include <weft/error.hpp>

#include "cpu/llvm_text.hpp"
#include "support/digest.hpp"

namespace weft::cpu {
namespace {

/// One kernel, for all the programs that have it.
struct Shared {
  std::mutex making;
  MachineCode code;
};

std::shared_ptr<Shared> shared_for(const std::string& key) {
  struct Table {
    std::mutex mutex;
    std::map<std::string, std::weak_ptr<Shared>> kernels;
    std::size_t next_sweep = 0;
  };
  static Table& table = *new Table;  // Threads may still compile while the process ends.
  const std::lock_guard lock(table.mutex);
  if (table.kernels.size() >= table.next_sweep) {
    std::erase_if(table.kernels, [](const auto& kernel) { return kernel.second.expired(); });
    table.next_sweep = 2 * table.kernels.size() + 1;
  }
  std::weak_ptr<Shared>& known = table.kernels[key];
  std::shared_ptr<Shared> shared = known.lock();
  if (!shared) known = shared = std::make_shared<Shared>();
  return shared;
}

/// Empty if the object is of no use, as when it needs a function that the libraries of this process lack.
MachineCode try_load(const std::optional<std::string>& object, const std::string& symbol) {
  try {
    return object ? load(*object, symbol) : MachineCode();
  } catch (const InternalError&) {
    return {};
  }
}

}  // namespace

std::string key_of(const Code& code, Value entry) {
  const Target& target = code.target();
  std::size_t length = 0;
  const char* const name = LLVMGetValueName2(entry, &length);
  return digest_of({target.triple,
                    target.cpu,
                    target.features,
                    {name, length},
                    take_bytes(LLVMWriteBitcodeToMemoryBuffer(code.module()))});
}

CachedCode find_or_compile(Code& code, Value entry, const runtime::DiskCache& cache) {
  const std::string key = key_of(code, entry);
  const std::string symbol = symbol_for(key);
  const std::shared_ptr<Shared> shared = shared_for(key);
  const std::lock_guard lock(shared->making);
  if (!shared->code) shared->code = try_load(cache.find(key), symbol);
  const bool is_new = !shared->code;
  if (is_new) {
    const std::string object = object_file(code, entry, symbol);
    shared->code = load(object, symbol);
    cache.store(key, object);
  }
  return {MachineCode({shared, shared->code.as<void*>()}), is_new};
}

}  // namespace weft::cpu
