#!/usr/bin/env bash
# mpi.sh BUILD installs Weft, and runs its command and the C++ example of docs/clusters.md on two processes.
set -euo pipefail

source=$(cd "$(dirname "$0")/../../.." && pwd)
if [[ ! -f $1/lib/libweft_mpi.so ]]; then
  echo "skipped: Weft was built without MPI"
  exit
fi
cmake --install "$1" --prefix "$PWD/prefix" >/dev/null

echo 'def main(x: i64[n]) = sum(x)' >total.weft
[[ $(WEFT=prefix/bin/weft "$source/tests/mpi/weft_on_processes.sh" run total.weft '[1,2,3]') == 6 ]]

awk '/^```/ { inside = $0 == "```cpp"; next } inside' "$source/docs/clusters.md" >app.cpp
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(app CXX)
find_package(weft REQUIRED COMPONENTS mpi)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE weft::mpi)
END
cmake -S . -B build -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
cmake --build build >/dev/null
"$source/tests/mpi/on_processes.sh" 2 build/app
