#pragma once

// The whole C++ API. docs/cpp.md describes it.

#include <weft/arrays.hpp>
#include <weft/buffer.hpp>
#include <weft/cluster.hpp>
#include <weft/collectives.hpp>
#include <weft/control.hpp>
#include <weft/error.hpp>
#include <weft/export.hpp>
#include <weft/files.hpp>
#include <weft/foreign.hpp>
#include <weft/groups.hpp>
#include <weft/jit.hpp>
#include <weft/math.hpp>
#include <weft/options.hpp>
#include <weft/record.hpp>
#include <weft/statements.hpp>
#include <weft/tune.hpp>
#include <weft/value.hpp>
