#include "cpu/jit.hpp"

#include <dlfcn.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include "cpu/llvm_text.hpp"
#include "runtime/services.hpp"
#include "support/fork.hpp"
#include "support/site.hpp"

namespace weft::cpu {
namespace {

/// The code is already scheduled and vectorised, so LLVM only tidies it.
constexpr const char* kPasses =
    "function(sroa<preserve-cfg>,early-cse,simplifycfg<no-speculate-blocks;bonus-inst-threshold=0>,"
    "loop-mssa(licm),adce)";
constexpr LLVMCodeGenOptLevel kCodeGenLevel = LLVMCodeGenLevelDefault;

std::string text_of(LLVMErrorRef error) {
  char* const message = LLVMGetErrorMessage(error);
  std::string text = message;
  LLVMDisposeErrorMessage(message);
  return text;
}

void check(LLVMErrorRef error) {
  if (error != nullptr) internal_fault("LLVM: " + text_of(error));
}

void initialise_llvm() {
  static const bool kFailed = LLVMInitializeNativeTarget() != 0 || LLVMInitializeNativeAsmPrinter() != 0;
  if (kFailed) internal_fault("this build of LLVM cannot generate code for this processor");
  // Vectors are emitted side by side to hide latency. LLVM's scheduler would run one after the other to save registers.
  static std::once_flag configured;
  std::call_once(configured, [] {
    const char* const arguments[] = {"weft", "-enable-misched=false"};
    LLVMParseCommandLineOptions(std::size(arguments), arguments, nullptr);
  });
}

/// The use of a TargetMachine, which is dear to make and serves one thread at a time.
class Machine {
 public:
  explicit Machine(const Target& target) : key_(target.cpu + target.features) {
    initialise_llvm();
    if (take_idle()) return;
    LLVMTargetRef architecture = nullptr;
    char* message = nullptr;
    if (LLVMGetTargetFromTriple(target.triple.c_str(), &architecture, &message) != 0) {
      internal_fault("LLVM: " + take_message(message));
    }
    machine_ = LLVMCreateTargetMachine(architecture, target.triple.c_str(), target.cpu.c_str(), target.features.c_str(),
                                       kCodeGenLevel, LLVMRelocPIC, LLVMCodeModelSmall);
  }
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine() {
    const std::lock_guard lock(idle().mutex);
    idle().machines.emplace(std::move(key_), machine_);
  }

  void optimise(Code& code, Value entry) const {
    LLVMSetLinkage(entry, LLVMExternalLinkage);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine_);
    LLVMSetModuleDataLayout(code.module(), layout);
    LLVMDisposeTargetData(layout);
    if (std::getenv("WEFT_VERIFY") != nullptr) verify(code);

    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(code.module(), kPasses, machine_, options);
    LLVMDisposePassBuilderOptions(options);
    check(error);
  }

  std::string emit(Code& code, LLVMCodeGenFileType kind) const {
    LLVMMemoryBufferRef buffer = nullptr;
    char* message = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine_, code.module(), kind, &message, &buffer) != 0) {
      internal_fault("LLVM: " + take_message(message));
    }
    return take_bytes(buffer);
  }

 private:
  struct Idle {
    ForkSafe<> mutex;
    std::multimap<std::string, LLVMTargetMachineRef> machines;
  };

  static Idle& idle() {
    static auto* const machines = new Idle;
    return *machines;
  }

  bool take_idle() {
    const std::lock_guard lock(idle().mutex);
    const auto node = idle().machines.extract(key_);
    if (node) machine_ = node.mapped();
    return !node.empty();
  }

  static void verify(const Code& code) {
    char* message = nullptr;
    const bool broken = LLVMVerifyModule(code.module(), LLVMReturnStatusAction, &message) != 0;
    const std::string complaint = take_message(message);
    if (broken) internal_fault("malformed LLVM code: " + complaint);
  }

  std::string key_;
  LLVMTargetMachineRef machine_ = nullptr;
};

/// dlsym also sees SLEEF and the C library when the host loaded Weft with RTLD_LOCAL, unlike ORC's own search.
void* address_of(const char* symbol) {
  if (void* const service = runtime::services::address_of(symbol)) return service;
  return dlsym(RTLD_DEFAULT, symbol);
}

LLVMErrorRef define_externals(LLVMOrcDefinitionGeneratorRef /*generator*/, void* /*context*/,
                              LLVMOrcLookupStateRef* /*state*/, LLVMOrcLookupKind /*kind*/, LLVMOrcJITDylibRef library,
                              LLVMOrcJITDylibLookupFlags /*flags*/, LLVMOrcCLookupSet wanted, std::size_t count) {
  std::vector<LLVMOrcCSymbolMapPair> found;
  for (const LLVMOrcCLookupSetElement& symbol : std::span(wanted, count)) {
    const auto address = reinterpret_cast<std::uintptr_t>(address_of(LLVMOrcSymbolStringPoolEntryStr(symbol.Name)));
    if (address == 0) continue;
    LLVMOrcRetainSymbolStringPoolEntry(symbol.Name);
    found.push_back({symbol.Name, {address, {LLVMJITSymbolGenericFlagsExported, 0}}});
  }
  if (found.empty()) return nullptr;
  return LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(found.data(), found.size()));
}

/// Puts object files into executable memory.
class Linker {
 public:
  /// Never destroyed, so that static objects may hold machine code.
  static Linker& instance() {
    static auto* const linker = new Linker;
    return *linker;
  }

  MachineCode link(std::string_view object, const std::string& symbol) {
    const std::lock_guard lock(mutex_);
    auto loaded = loaded_.find(symbol);
    if (loaded == loaded_.end()) loaded = loaded_.emplace(symbol, add(object, symbol)).first;
    ++loaded->second.users;
    return MachineCode(std::shared_ptr<void>(loaded->second.address, [this, loaded](void*) {
      const std::lock_guard removal(mutex_);
      if (--loaded->second.users > 0) return;
      remove(loaded->second.tracker);
      loaded_.erase(loaded);
    }));
  }

 private:
  struct Loaded {
    LLVMOrcResourceTrackerRef tracker;
    void* address;
    int users = 0;
  };

  Linker() {
    initialise_llvm();
    check(LLVMOrcCreateLLJIT(&jit_, nullptr));
    LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit_),
                                LLVMOrcCreateCustomCAPIDefinitionGenerator(define_externals, nullptr, nullptr));
    LLVMOrcExecutionSessionSetErrorReporter(
        LLVMOrcLLJITGetExecutionSession(jit_),
        [](void* self, LLVMErrorRef error) { static_cast<Linker*>(self)->reported_ += text_of(error) + "; "; }, this);
  }

  Loaded add(std::string_view object, const std::string& symbol) {
    LLVMOrcResourceTrackerRef tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit_));
    LLVMOrcExecutorAddress address = 0;
    LLVMErrorRef error = LLVMOrcLLJITAddObjectFileWithRT(
        jit_, tracker, LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "kernel"));
    if (error == nullptr) error = LLVMOrcLLJITLookup(jit_, &address, symbol.c_str());
    if (error != nullptr) {
      remove(tracker);
      internal_fault("LLVM: " + std::exchange(reported_, {}) + text_of(error));
    }
    return {tracker, reinterpret_cast<void*>(address)};
  }

  void remove(LLVMOrcResourceTrackerRef tracker) {
    LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker));
    LLVMOrcReleaseResourceTracker(tracker);
    LLVMOrcSymbolStringPoolClearDeadEntries(
        LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(jit_)));
  }

  ForkSafe<std::recursive_mutex> mutex_;  ///< A shared_ptr that cannot be made runs its deleter at once.
  LLVMOrcLLJITRef jit_ = nullptr;
  std::map<std::string, Loaded> loaded_;
  std::string reported_;  ///< The causes that ORC leaves out of the error it returns.
};

}  // namespace

std::string object_file(Code& code, Value entry, const std::string& symbol) {
  LLVMSetValueName2(entry, symbol.data(), symbol.size());
  const Machine machine(code.target());
  machine.optimise(code, entry);
  return machine.emit(code, LLVMObjectFile);
}

MachineCode load(std::string_view object, const std::string& symbol) { return Linker::instance().link(object, symbol); }

MachineCode compile(Code& code, Value entry) {
  static std::atomic<std::uint64_t> entries = 0;
  const std::string symbol = "weft.entry." + std::to_string(entries++);
  return load(object_file(code, entry, symbol), symbol);
}

std::string llvm_listing(Code& code, Value entry) {
  Machine(code.target()).optimise(code, entry);
  return take_message(LLVMPrintModuleToString(code.module()));
}

std::string assembly_listing(Code& code, Value entry) {
  const Machine machine(code.target());
  machine.optimise(code, entry);
  return machine.emit(code, LLVMAssemblyFile);
}

}  // namespace weft::cpu
