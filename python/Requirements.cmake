# pip installs no system packages, so this names all the missing ones at once.

set(missing "")
foreach(need fmt/core.h=libfmt-dev oneapi/tbb.h=libtbb-dev sleef.h=libsleef-dev nlohmann/json.hpp=nlohmann-json3-dev
             CLI/CLI.hpp=libcli11-dev CL/cl.h=opencl-c-headers zlib.h=zlib1g-dev zstd.h=libzstd-dev zip.h=libzip-dev
             stb_image.h=libstb-dev Eigen/Core=libeigen3-dev xxhash.h=libxxhash-dev llvm-c/LLJIT.h=llvm-19-dev)
  string(REPLACE "=" ";" need ${need})
  list(POP_FRONT need header package)
  file(GLOB llvm_headers /usr/lib/llvm-1[89]/include /usr/lib/llvm-2[0-9]/include /usr/lib64/llvm*/include)
  unset(folder)
  find_path(folder ${header} HINTS ${llvm_headers} ${LLVM_DIR}/../../../include PATH_SUFFIXES stb eigen3 NO_CACHE)
  if(NOT folder)
    list(APPEND missing ${package})
  endif()
endforeach()
find_package(Python QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  list(APPEND missing python3-dev)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Building Weft needs system packages that are missing. On Debian or Ubuntu, run\n"
                      "  sudo apt-get install ${missing}\n"
                      "Elsewhere, install their equivalents. A wheel that is already built needs none of them.")
endif()
