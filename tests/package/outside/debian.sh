#!/usr/bin/env bash
# Makes the Debian package, checks its control data, and uses the command and the CMake package from its files.
set -euo pipefail

source=$(cd "$(dirname "$0")/../../.." && pwd)

fail() {
  echo "failed: $*" >&2
  exit 1
}

cpack --config "$1/CPackConfig.cmake" -B "$PWD" >cpack.log || fail "cpack: $(<cpack.log)"
package=$(echo weft_*.deb)
field() { dpkg-deb --field "$package" "$1"; }
dpkg-deb --extract "$package" root
weft=root/usr/bin/weft

[[ $(field Package) == weft ]] || fail "the package is called $(field Package)"
[[ "weft $(field Version)" == "$($weft --version)" ]] || fail "the package has version $(field Version)"
[[ $(field Architecture) == "$(dpkg --print-architecture)" ]] || fail "the package is for $(field Architecture)"
depends=$(field Depends)
for library in libc6 libtbb libsleef libzip; do
  [[ $depends == *$library* ]] || fail "it does not depend on $library, only on $depends"
done
if grep -Ei 'llvm|clang|mpi|opencl|cuda|-dev' <<<"$depends"; then fail "it depends on more than it needs"; fi
printf 'Source: weft\nBuild-Depends: %s\n' "$depends" >control
dpkg-checkbuilddeps -I control || fail "the machine that built it does not meet its dependencies"
if dpkg-deb --contents "$package" | grep -Ev '^(l.{9}|[-d]rw.r-.r-.) root/root .* \./usr/'; then
  fail "those files have the wrong owner, mode or place"
fi
[[ -s root/usr/share/doc/weft/copyright ]] || fail "it has no copyright file"
if ldd $weft root/usr/lib/libweft.so | grep -Ei "llvm|not found|$source"; then fail "it loads those libraries"; fi

cp "$source/examples/kernels.weft" .
product=("$weft" run kernels.weft --entry gemm '[[1,2],[3,4]]' '[[5,6],[7,8]]')
"${product[@]}" -o product.npz
echo 'def main(m: f32[_, _]) = sum(m)' >total.weft
[[ $($weft run total.weft product.npz) == 134.0 ]] || fail "a matrix product, through a file"
[[ $($weft explain "${product[@]:2}") == *" 0 kernels compiled"* ]] || fail "the stripped command keeps no kernels"

mkdir project
cp "$source"/tests/package/{CMakeLists.txt,first_contact.cpp} project
cmake -S project -B project/build -DCMAKE_PREFIX_PATH="$PWD/root/usr" >/dev/null
cmake --build project/build >/dev/null
[[ $(project/build/first_contact) == ok ]] || fail "a CMake project that uses find_package"
echo "$package ($(du -h "$package" | cut -f1)) works. It depends on $depends"
