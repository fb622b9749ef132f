#include "gil.hpp"

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <csignal>

#include "support/fork.hpp"
#include "support/interruption.hpp"

namespace weft::python {
namespace {

using Handler = void (*)(int);

constinit Interruption ctrl_c;
constinit std::atomic<Handler> replaced_handler = nullptr;

/// Python hears first, so that a run which has stopped finds the signal waiting.
void on_ctrl_c(int signal_number) {
  // A handler that replaced this one, and was replaced by it in turn, may lead back here.
  static constinit std::atomic_flag is_passing_on;
  if (is_passing_on.test_and_set()) {
    PyErr_SetInterrupt();
  } else {
    replaced_handler.load()(signal_number);
    is_passing_on.clear();
  }
  ctrl_c.request();
}

/// Each call must look, since `signal.signal` removes the handler, as Jupyter and asyncio do all the time.
void listen_for_ctrl_c() {
  struct sigaction action {};
  sigaction(SIGINT, nullptr, &action);
  const Handler handler = action.sa_handler;
  if (handler == on_ctrl_c || handler == SIG_DFL || handler == SIG_IGN || (action.sa_flags & SA_SIGINFO) != 0) return;
  replaced_handler = handler;
  action.sa_handler = on_ctrl_c;
  sigaction(SIGINT, &action, nullptr);
}

/// In a child, the thread that forked is the main one.
bool is_main_thread() {
  thread_local struct {
    int forks = -1;
    bool is_main = false;
  } known;
  if (known.forks != forks_since_loading()) known = {forks_since_loading(), gettid() == getpid()};
  return known.is_main;
}

void take_gil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (const abi::__forced_unwind&) {
    // Python is ending, and wants this daemon thread to end too. Its destructors would need the GIL.
    for (;;) pause();
  }
}

}  // namespace

void without_gil(const std::function<void()>& work) {
  std::exception_ptr thrown;
  PyThreadState* const thread = PyEval_SaveThread();
  try {
    work();
  } catch (...) {
    thrown = std::current_exception();
  }
  take_gil(thread);
  if (thrown) std::rethrow_exception(thrown);
}

void interruptibly(const std::function<void()>& work) {
  if (!is_main_thread()) return without_gil(work);
  const Interruption::Heeded heeded(ctrl_c);
  for (;;) {
    listen_for_ctrl_c();
    ctrl_c.clear();
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
    try {
      return without_gil(work);
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the next trip calls the handler.
    }
  }
}

}  // namespace weft::python
