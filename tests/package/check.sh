#!/usr/bin/env bash
# check.sh CMAKE BUILD installs Weft into a temporary prefix, and uses it from there as a user would.
set -euo pipefail

cmake=$1
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/prefix

fail() {
  echo "failed: $*" >&2
  exit 1
}

"$cmake" --install "$2" --prefix "$prefix" >/dev/null

exported=$(nm --dynamic --defined-only --demangle --format=just-symbols "$prefix/lib/libweft.so")
grep -q '^weft::detail::stage(' <<<"$exported" || fail "the library does not export the API"
if grep -Ev '^(weft::detail::|(typeinfo|typeinfo name|vtable) for weft::|weft::(Internal)?Error::|weft::(tune|devices)\()' <<<"$exported"; then
  fail "the library exports more than the API"
fi
if grep -i llvm < <(readelf --dynamic "$prefix/lib/libweft.so"); then fail "the library needs a shared LLVM"; fi
if grep -i mpi < <(readelf --dynamic "$prefix/lib/libweft.so" "$prefix/bin/weft" | grep NEEDED); then
  fail "the library or the command needs MPI"
fi
if grep -rE '#include +("|<(fmt|llvm|tbb|oneapi|CLI|nlohmann|sleef))' "$prefix/include"; then
  fail "a public header includes a dependency"
fi

echo 'def main(x: i64) = x + 1' >"$scratch/next.weft"
[[ $("$prefix/bin/weft" run "$scratch/next.weft" 41) == 42 ]] || fail "the installed command"

CXX=g++ "$cmake" -S "$here" -B "$scratch/project" -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
"$cmake" --build "$scratch/project" >/dev/null
[[ $("$scratch/project/first_contact") == ok ]] || fail "first_contact with g++ and find_package"

clang++ -std=c++20 -Wall -Wextra -Wpedantic -Werror "$here/first_contact.cpp" -o "$scratch/first_contact" \
  -I"$prefix/include" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lweft
[[ $("$scratch/first_contact") == ok ]] || fail "first_contact with clang++"
