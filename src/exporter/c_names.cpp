#include "exporter/c_names.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <algorithm>

namespace weft::exporter {
namespace {

/// The keywords of C and C++, and the macros in small letters that compilers and standard headers define.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class co_await co_return"
    " co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default delete do"
    " double dynamic_cast else enum errno explicit export extern false float for friend goto i386 if imaginary inline"
    " int linux long math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq"
    " private protected public register reinterpret_cast requires restrict return short signed sizeof static"
    " static_assert static_cast stderr stdin stdout struct switch template this thread_local throw true try typedef"
    " typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq ";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_small(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }

/// Of the names that end in "_t", these may be types of the standard headers.
bool is_standard_type(std::string_view name) {
  constexpr std::string_view kStarts[] = {"int", "uint", "char", "wchar_", "size_", "ptrdiff_", "max_align_"};
  return name.ends_with("_t") && std::ranges::any_of(kStarts, [&](auto start) { return name.starts_with(start); });
}

bool is_in_c_library(const std::string& symbol) {
  static void* const library = dlopen(LIBM_SO, RTLD_LAZY);  // The search goes on into libc.
  return library != nullptr && dlsym(library, symbol.c_str()) != nullptr;
}

}  // namespace

std::string identifier_from(std::string_view name, std::string_view fallback) {
  std::string identifier;
  for (const char letter : name) {
    if (is_digit(letter) || is_small(letter) || is_capital(letter)) {
      identifier += letter;
    } else if (!identifier.empty() && identifier.back() != '_') {
      identifier += '_';
    }
  }
  if (identifier.ends_with('_')) identifier.pop_back();
  return identifier.empty() || is_digit(identifier.front()) ? std::string(fallback) + identifier : identifier;
}

std::string in_capitals(std::string name) {
  for (char& letter : name) letter = is_small(letter) ? static_cast<char>(letter - 'a' + 'A') : letter;
  return name;
}

std::string in_small_letters(std::string name) {
  for (char& letter : name) letter = is_capital(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
  return name;
}

std::string Names::take(const std::string& identifier) {
  std::string name = identifier;
  for (int number = 2;; ++number) {
    const bool is_reserved = kReserved.find(' ' + name + ' ') != std::string_view::npos || is_standard_type(name);
    if (!is_reserved && taken_.insert(name).second) return name;
    name = identifier + '_' + std::to_string(number);
  }
}

std::string Names::take_global(const std::string& identifier) {
  if (is_in_c_library(identifier)) taken_.insert(identifier);
  return take(identifier);
}

}  // namespace weft::exporter
