#pragma once

#include <string>
#include <string_view>

namespace weft::standalone {

/// A shared library that is loaded from its bytes, for good. It is how a library that distributions ship in no other
/// form travels inside an exported one.
class CarriedLibrary {
 public:
  /// Both throw Error.
  CarriedLibrary(const std::string& title, std::string_view bytes);
  void* address_of(const std::string& symbol) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace weft::standalone
