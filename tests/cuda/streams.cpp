// The stand-in's streams, events, memory and copies.

#include "machine.hpp"

using namespace stand_in;

namespace {

char* bytes_at(CUdeviceptr address) { return reinterpret_cast<char*>(address); }

/// Throws for a range that starts in pinned memory and leaves it.
bool is_pinned(const void* host, std::size_t bytes) {
  const auto* start = static_cast<const char*>(host);
  for (const std::vector<char>& block : machine().pinned) {
    if (start < block.data() || start >= block.data() + block.size()) continue;
    require(start + bytes <= block.data() + block.size(), Code::CUDA_ERROR_INVALID_VALUE,
            "the range leaves pinned memory");
    return true;
  }
  return false;
}

/// Only other libraries name a default stream: 1 is the legacy one, and 2 the thread's. Here they are one.
CUstream_st& stream_or_default(CUctx_st& context, CUstream stream) {
  const auto number = reinterpret_cast<std::uintptr_t>(stream);
  if (number != 1 && number != 2) return member_of(context.streams, stream);
  if (context.default_stream == nullptr) context.default_stream = &context.streams.emplace_back(CUstream_st{&context});
  return *context.default_stream;
}

}  // namespace

extern "C" {

int cuStreamCreate(CUstream* stream, unsigned flags) {
  return serve(__func__, [&](CUctx_st& context) {
    require(flags == CU_STREAM_NON_BLOCKING, Code::CUDA_ERROR_INVALID_VALUE,
            "the stream would wait for the host program's");
    *stream = &context.streams.emplace_back(CUstream_st{&context});
  });
}

int cuStreamSynchronize(CUstream stream) {
  return serve(__func__, [&](CUctx_st& context) {
    CUstream_st& known = stream_or_default(context, stream);
    known.run_until(known.end());
  });
}

int cuCtxSynchronize() {
  return serve(__func__, [&](CUctx_st& context) {
    for (CUstream_st& stream : context.streams) stream.run_until(stream.end());
  });
}

int cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return serve(__func__, [&](CUctx_st& context) {
    stream_or_default(context, stream).commands.push_back({.awaited = member_of(context.events, event)});
  });
}

int cuLaunchHostFunc(CUstream stream, void (*function)(void*), void* data) {
  return serve(__func__, [&](CUctx_st& context) {
    member_of(context.streams, stream).commands.push_back({[=] { function(data); }});
  });
}

int cuEventCreate(CUevent* event, unsigned) {
  return serve(__func__, [&](CUctx_st& context) { *event = &context.events.emplace_back(); });
}

int cuEventRecord(CUevent event, CUstream stream) {
  return serve(__func__, [&](CUctx_st& context) {
    member_of(context.events, event) = {stream, member_of(context.streams, stream).end()};
  });
}

int cuEventQuery(CUevent event) {
  return serve(__func__, [&](CUctx_st& context) {
    if (member_of(context.events, event).has_passed()) return;
    event->stream->run_until(event->stream->done + 1);  // So that polling ends.
    throw Failure{Code::CUDA_ERROR_NOT_READY, "not ready"};
  });
}

int cuEventSynchronize(CUevent event) {
  return serve(__func__, [&](CUctx_st& context) { member_of(context.events, event).complete(); });
}

int cuMemAlloc_v2(CUdeviceptr* address, std::size_t bytes) {
  return serve(__func__, [&](CUctx_st& context) {
    require(bytes > 0, Code::CUDA_ERROR_INVALID_VALUE, "the size is 0");
    require(bytes <= context.free_bytes, Code::CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    auto memory = std::make_unique<GuardedMemory>(bytes);
    memory->poison();
    *address = reinterpret_cast<CUdeviceptr>(memory->data());
    context.allocations[*address] = std::move(memory);
    context.free_bytes -= bytes;
  });
}

int cuMemFree_v2(CUdeviceptr address) {
  return serve(__func__, [&](CUctx_st& context) {
    const auto found = context.allocations.find(address);
    if (found == context.allocations.end()) context.be_ruined("an address that is no allocation was freed");
    context.require_unused(found->second.get(), "memory was freed while a queued command uses it");
    context.free_bytes += found->second->size();
    context.allocations.erase(found);
  });
}

int cuMemHostAlloc(void** address, std::size_t bytes, unsigned) {
  return serve(__func__, [&](CUctx_st&) { *address = machine().pinned.emplace_back(bytes).data(); });
}

/// Memory that is not pinned is read at once.
int cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return serve(__func__, [&](CUctx_st& context) {
    const std::string early(static_cast<const char*>(from), is_pinned(from, bytes) ? 0 : bytes);
    const auto copy = [=] { std::memcpy(bytes_at(to), early.empty() ? from : early.data(), bytes); };
    member_of(context.streams, stream).commands.push_back({copy, {&context.allocation_with(to, bytes)}});
  });
}

/// A copy to memory that is not pinned holds up the caller.
int cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve(__func__, [&](CUctx_st& context) {
    const bool blocks = !is_pinned(to, bytes);
    const auto copy = [=] { std::memcpy(to, bytes_at(from), bytes); };
    member_of(context.streams, stream).commands.push_back({copy, {&context.allocation_with(from, bytes)}});
    if (blocks) stream->run_until(stream->end());
  });
}

int cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve(__func__, [&](CUctx_st& context) {
    require(to >= from + bytes || from >= to + bytes, Code::CUDA_ERROR_INVALID_VALUE, "the ranges overlap");
    const auto copy = [=] { std::memcpy(bytes_at(to), bytes_at(from), bytes); };
    member_of(context.streams, stream)
        .commands.push_back({copy, {&context.allocation_with(to, bytes), &context.allocation_with(from, bytes)}});
  });
}
}
