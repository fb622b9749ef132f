#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "exports.hpp"
#include "guarded_memory.hpp"
#include "module.hpp"

// The handles of the driver API point to these.

/// A position in a stream. One that was never recorded has passed.
struct CUevent_st {
  bool has_passed() const;
  void complete() const;

  CUstream stream = nullptr;
  std::size_t position = 0;
};

/// Commands run only when the host waits for them, or for something that waits for them. So where a wait is missing,
/// the work has not been done.
struct CUstream_st {
  struct Command {
    std::function<void()> run;
    std::vector<const void*> uses;  ///< Allocations and modules.
    CUevent_st awaited;             ///< If there is nothing to run.
  };

  std::size_t end() const { return done + commands.size(); }
  /// A failure is the context's from then on.
  void run_until(std::size_t position);

  CUcontext context;
  std::deque<Command> commands;
  std::size_t done = 0;
};

struct CUfunc_st {
  stand_in::Module* module;
  int most_shared_bytes;
};

struct CUmod_st {
  void* library;
  CUfunc_st function;
};

/// A device, and its primary context.
struct CUctx_st {
  /// Throws unless the range lies in one allocation of this context.
  const stand_in::GuardedMemory& allocation_with(CUdeviceptr start, std::size_t bytes) const;
  /// Ruins the context if a queued command uses the thing, which is about to go.
  void require_unused(const void* thing, const char* reason);
  /// For a mistake in a call whose code nobody checks.
  [[noreturn]] void be_ruined(const char* reason);
  void throw_if_ruined() const;

  int capability;
  std::size_t free_bytes;
  std::optional<stand_in::Failure> ruin;  ///< As with a GPU, every later call returns it.
  std::map<CUdeviceptr, std::unique_ptr<stand_in::GuardedMemory>> allocations;
  std::list<CUstream_st> streams;
  std::list<CUevent_st> events;
  std::list<CUmod_st> modules;
  CUstream default_stream = nullptr;  ///< One of `streams`, once it has been named.
};
