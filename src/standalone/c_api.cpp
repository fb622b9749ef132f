// The border to C, which no exception crosses.

#include <pthread.h>

#include "image/status.hpp"
#include "standalone/call.hpp"
#include "standalone/linked.hpp"

namespace weft::standalone {
namespace {

using image::Status;

constexpr const char* kOutOfMemory = "error: out of memory";

thread_local const char* last_error = "";

Status fail(Status status, const char* message) noexcept {
  thread_local std::string kept;
  try {
    last_error = kept.assign(message).c_str();
  } catch (const std::bad_alloc&) {
    last_error = kOutOfMemory;
  }
  return status;
}

/// An Error of no narrower kind gives `usual`.
template <class Work>
Status attempt(Status usual, const Work& work) noexcept {
  try {
    work();
    return Status::Ok;
  } catch (const BadArgument& error) {
    return fail(Status::BadArgument, error.what());
  } catch (const drivers::DeviceError& error) {
    return fail(Status::DeviceError, error.what());
  } catch (const Error& error) {
    const std::string_view text = error.what();
    const bool lacks_memory = text.substr(0, text.find('\n')).find(kOutOfMemory) != std::string_view::npos;
    return fail(lacks_memory ? Status::OutOfMemory : usual, error.what());
  } catch (const std::bad_alloc&) {
    return fail(Status::OutOfMemory, kOutOfMemory);
  } catch (const std::exception& error) {
    return fail(Status::InternalError, error.what());
  } catch (...) {
    return fail(Status::InternalError, "internal error in Weft: an exception of another library");
  }
}

/// A thread that is cancelled meanwhile ends only after it has left the library.
template <class Work>
int guarded(Status usual, const Work& work) noexcept {
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  const Status status = attempt(usual, work);
  pthread_setcancelstate(cancellation, nullptr);
  return static_cast<int>(status);
}

int find_default_context(Context*& context) {
  return guarded(Status::DeviceError, [&] {
    static auto* const usual = new Context("", 0);
    context = usual;
  });
}

}  // namespace
}  // namespace weft::standalone

using namespace weft::standalone;

int weft__call(int entry, void* context, void* const* parameters) noexcept {
  auto* chosen = static_cast<Context*>(context);
  if (chosen == nullptr) {
    if (const int status = find_default_context(chosen); chosen == nullptr) return status;
  }
  return guarded(Status::ProgramError, [&] { call(*chosen, entry, parameters); });
}

int weft__context_create(const char* device, int threads, void** context) noexcept {
  return guarded(Status::DeviceError, [&] {
    if (context == nullptr) throw BadArgument("error: the place for the context is a null pointer");
    *context = new Context(device != nullptr ? device : "", threads);
  });
}

void weft__context_destroy(void* context) noexcept {
  guarded(Status::InternalError, [&] { delete static_cast<Context*>(context); });
}

void weft__free(const void* array) noexcept {
  guarded(Status::InternalError, [&] { take_back(array); });
}

const char* weft__last_error() noexcept { return last_error; }

const char* weft__cpu_variant() noexcept {
  const char* name = nullptr;
  guarded(Status::DeviceError, [&] {
    name = weft::runtime::kCpuVariantNames[static_cast<std::size_t>(Library::instance().variant)].data();
  });
  return name;
}
