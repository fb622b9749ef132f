#pragma once

#include <deque>

#include "standalone/library.hpp"
#include "support/fork.hpp"

namespace weft::standalone {

/// The entry points on some resources, with what their runs have learnt. Any number of threads may use it.
class Context {
 public:
  /// An empty `device` and 0 `threads` stand for the defaults. Throws Error for a value that makes no sense.
  Context(const std::string& device, int threads);
  ~Context();

  /// `arguments` has room for the entry's constants at its end.
  void run(int entry, std::span<runtime::Datum> arguments, std::span<runtime::Datum> results);

 private:
  class Program;
  struct Slot {
    std::atomic<Program*> ready{nullptr};
    std::unique_ptr<Program> owner;
  };

  Program& program(int entry);

  const Library& library_ = Library::instance();
  const runtime::Resources resources_;
  ForkSafe<> making_;
  std::deque<Slot> programs_;
};

}  // namespace weft::standalone
