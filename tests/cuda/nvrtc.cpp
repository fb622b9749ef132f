// A stand-in for libnvrtc. It compiles a kernel for the host, and its "image" is a line that names the result. The
// entry point is the function that the program is named for.
//
// Results are kept in the build folder. If STAND_IN_KERNELS names a folder, each text that compiles is also copied
// there.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "exports.hpp"

WEFT_NVRTC_FUNCTIONS(STAND_IN_EXPORT)

struct _nvrtcProgram {
  std::string source;
  std::string entry;
  std::string architecture;
  std::string log;
  std::string image;
  std::vector<std::string> expressions;
  std::vector<std::string> symbols;
};

namespace {

constexpr int kInvalidOption = 5;
constexpr int kCompilationError = 6;
constexpr std::array kCapabilities = {75, 80, 86, 90};

/// A misaligned access faults on a GPU, so it traps here. Math functions come from the process.
constexpr const char* kCompile = "'" STAND_IN_COMPILER
                                 "' -std=c++17 -O0 -w -pipe -shared -fPIC -nostdinc -nostdlib"
                                 " -fno-exceptions -fno-asynchronous-unwind-tables -fno-stack-protector"
                                 " -ffp-contract=off -fsanitize=alignment -fsanitize-undefined-trap-on-error"
                                 " -include '" STAND_IN_SOURCE_FOLDER "/shim.hpp' -x c++";

std::string read(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string hash_of(const std::string& text) { return std::to_string(std::hash<std::string>{}(text)); }

bool is_known(const std::string& architecture) {
  return std::ranges::any_of(kCapabilities, [&](int capability) {
    return architecture == "sm_" + std::to_string(capability) ||
           architecture == "compute_" + std::to_string(capability);
  });
}

/// Each `extern __shared__ T name[]` becomes the pointer that the driver sets.
std::string for_host(std::string text) {
  const std::string qualifier = "__shared__";
  for (std::size_t at; (at = text.find("extern " + qualifier)) != std::string::npos;) {
    const std::size_t brackets = text.find("[]", at);
    text.replace(brackets, 2, " asm(\"stand_in_shared\")");
    text.insert(text.rfind(' ', brackets - 1), "*");
    text.erase(text.find(qualifier, at), qualifier.size());
  }
  return text;
}

/// A definition of the entry's launch bound, if the text spells one out just before its name.
std::string bound_of(const _nvrtcProgram& program) {
  const std::string& text = program.source;
  const std::size_t name = text.find(") " + program.entry + "(");
  const std::string opening = "__launch_bounds__(";
  const std::size_t start = text.rfind(opening, name);
  if (name == std::string::npos || start == std::string::npos || text.find(')', start) != name) return "";
  const std::size_t threads = start + opening.size();
  return "int stand_in_bound = " + text.substr(threads, text.find_first_of(",)", threads) - threads) + ";\n";
}

/// Returns the library's path, or nothing and a log.
std::string compile(_nvrtcProgram& program) {
  static const std::string tools =
      kCompile + read(STAND_IN_SOURCE_FOLDER "/shim.hpp") + read(STAND_IN_SOURCE_FOLDER "/module.hpp");
  std::string text = for_host(program.source) + "\nSTAND_IN_ENTRY(" + program.entry + ")\nvoid* stand_in_named[] = {";
  for (const std::string& expression : program.expressions) text += "(void*)&" + expression + ", ";
  text += "nullptr};\n" + bound_of(program);
  const std::string library = STAND_IN_CACHE_FOLDER "/" + hash_of(tools + text) + ".so";
  if (std::filesystem::exists(library)) return library;

  std::filesystem::create_directories(STAND_IN_CACHE_FOLDER);
  const std::string own = library + "." + std::to_string(gettid());
  std::ofstream(own + ".cu") << text;
  const std::string command = kCompile + (" '" + own + ".cu' -o '" + own + "' 2>'" + own + ".log'");
  const bool is_built = std::system(command.c_str()) == 0;
  program.log = read(own + ".log");
  for (const char* ending : {".cu", ".log"}) std::filesystem::remove(own + ending);
  if (!is_built) return "";
  std::filesystem::rename(own, library);
  return library;
}

std::vector<std::string> symbols_in(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  std::vector<std::string> symbols;
  Dl_info found;
  for (auto* named = static_cast<void**>(dlsym(library, "stand_in_named")); dladdr(*named, &found) != 0; ++named)
    symbols.emplace_back(found.dli_sname);
  dlclose(library);
  return symbols;
}

/// "-DN=3" as a line of text.
std::string definition_of(const std::string& option) {
  const std::size_t equals = option.find('=');
  const std::string value = equals == std::string::npos ? "1" : option.substr(equals + 1);
  return "#define " + option.substr(2, equals - 2) + " " + value + "\n";
}

void keep_copy(const std::string& source) {
  const char* folder = std::getenv("STAND_IN_KERNELS");
  if (folder == nullptr) return;
  std::filesystem::create_directories(folder);
  std::ofstream(folder + ("/" + hash_of(source) + ".cu")) << source;
}

int give_size(const std::string& text, std::size_t* size) {
  *size = text.size() + 1;
  return NVRTC_SUCCESS;
}

int give(const std::string& text, char* to) {
  std::memcpy(to, text.c_str(), text.size() + 1);
  return NVRTC_SUCCESS;
}

/// A virtual architecture has none.
std::string cubin_of(nvrtcProgram program) { return program->architecture.starts_with("sm_") ? program->image : ""; }

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 1;
  return NVRTC_SUCCESS;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = kCapabilities.size();
  return NVRTC_SUCCESS;
}

int nvrtcGetSupportedArchs(int* capabilities) {
  std::ranges::copy(kCapabilities, capabilities);
  return NVRTC_SUCCESS;
}

const char* nvrtcGetErrorString(int code) {
  return code == kInvalidOption ? "NVRTC_ERROR_INVALID_OPTION" : "NVRTC_ERROR_COMPILATION";
}

int nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int, const char* const*,
                       const char* const*) {
  *program = new _nvrtcProgram{source, std::filesystem::path(name).stem()};
  return NVRTC_SUCCESS;
}

int nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  *program = nullptr;
  return NVRTC_SUCCESS;
}

int nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  for (int i = 0; i < count; ++i) {
    const std::string option = options[i];
    if (option.starts_with("--gpu-architecture=")) program->architecture = option.substr(option.find('=') + 1);
    if (option.starts_with("-D")) program->source.insert(0, definition_of(option));
  }
  if (!is_known(program->architecture)) return kInvalidOption;
  const std::string library = compile(*program);
  if (library.empty()) return kCompilationError;
  keep_copy(program->source);
  if (!program->expressions.empty()) program->symbols = symbols_in(library);
  program->image = program->architecture + " " + library;
  return NVRTC_SUCCESS;
}

int nvrtcAddNameExpression(nvrtcProgram program, const char* expression) {
  program->expressions.emplace_back(expression);
  return NVRTC_SUCCESS;
}

int nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** symbol) {
  const auto position = std::ranges::find(program->expressions, expression) - program->expressions.begin();
  *symbol = program->symbols.at(position).c_str();
  return NVRTC_SUCCESS;
}

int nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* size) { return give_size(program->log, size); }
int nvrtcGetProgramLog(nvrtcProgram program, char* log) { return give(program->log, log); }
int nvrtcGetPTXSize(nvrtcProgram program, std::size_t* size) { return give_size(program->image, size); }
int nvrtcGetPTX(nvrtcProgram program, char* ptx) { return give(program->image, ptx); }
int nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) { return give_size(cubin_of(program), size); }
int nvrtcGetCUBIN(nvrtcProgram program, char* cubin) { return give(cubin_of(program), cubin); }
}
