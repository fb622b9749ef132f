#pragma once

#include "runtime/kernel.hpp"

/// What the runtime of an exported library and the code that exporter/glue.cpp writes define for each other. No name of
/// a user's has two underscores in a row.
extern "C" {
#pragma GCC visibility push(hidden)

// These two are compressed.
extern const char weft__image[], weft__image_end[];
extern const char weft__sleef[], weft__sleef_end[];  ///< A whole shared library, or nothing.
extern const weft::runtime::KernelCode weft__kernels[];
extern void* weft__imports[];  ///< Where calls of Image::imports lead.

// Those that give an int give a Status. docs/export.md has the rest.

/// `parameters` has the address of each parameter of the C function after the context.
int weft__call(int entry, void* context, void* const* parameters) noexcept;
int weft__context_create(const char* device, int threads, void** context) noexcept;
void weft__context_destroy(void* context) noexcept;
void weft__free(const void* array) noexcept;
const char* weft__last_error() noexcept;
const char* weft__cpu_variant() noexcept;

#pragma GCC visibility pop
}
