#!/usr/bin/env bash
# installed.sh CMAKE BUILD installs Weft, and runs its command and the C++ example of docs/clusters.md on two processes.
set -euo pipefail

cmake=$1
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$here/on_processes.sh" 1 true
"$cmake" --install "$2" --prefix "$scratch/prefix" >/dev/null
cd "$scratch"

echo 'def main(x: i64[n]) = sum(x)' >total.weft
[[ $(WEFT=prefix/bin/weft "$here/weft_on_processes.sh" run total.weft '[1,2,3]') == 6 ]]

awk '/^```/ { inside = $0 == "```cpp"; next } inside' "$here/../../docs/clusters.md" >app.cpp
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(app CXX)
find_package(weft REQUIRED COMPONENTS mpi)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE weft::mpi)
END
"$cmake" -S . -B build -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
"$cmake" --build build >/dev/null
"$here/on_processes.sh" 2 build/app
