#!/usr/bin/env bash
# steps.sh STEP FOLDER [WORD...] exports prog.weft into the folder, or checks what is there. 77 reports a skip.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
step=$1 folder=$2
shift 2

fail() {
  echo "failed: $*" >&2
  exit 1
}

# make WEFT
make() {
  "$1" export "$here/prog.weft" -o "$folder"
  local flags=(-Wall -Wextra -pedantic -Werror -I"$folder") libraries=(-L"$folder" -lprog "-Wl,-rpath,$folder" -lm -pthread)
  cc -std=c99 "${flags[@]}" "$here/use.c" "${libraries[@]}" -o "$folder/use"
  c++ -std=c++11 "${flags[@]}" -x c++ "$here/use.c" "${libraries[@]}" -o "$folder/use++"
}

contents() {
  local library=$folder/libprog.so
  (($(stat -c %s "$library") < 5000000)) || fail "the library has $(stat -c %s "$library") bytes"
  ldd "$library" | awk '{ print $1 }' >"$folder/needed"
  grep -q '^libc\.so' "$folder/needed"
  if grep -Ev '^(linux-vdso|lib(c|m|dl|pthread))\.so|ld-linux' "$folder/needed"; then fail "it needs more libraries"; fi
  diff <(nm --dynamic --defined-only --format=just-symbols "$library" | sort) \
    <(grep -Eo '^[^/ ].* prog_[a-z_0-9]+\(' "$folder/prog.h" | sed -E 's/.* (.*)\(/\1/' | sort) ||
    fail "its symbols are not those of the header"
  [[ $(readelf --dynamic "$library") == *NODELETE* ]] || fail "it could be unloaded"
  "$folder/use++" default
  if WEFT_CPU_VARIANT=z80 "$folder/use" cpu 2>"$folder/error"; then fail "it takes any variant"; fi
  grep -q "WEFT_CPU_VARIANT must be baseline, avx2 or avx512, not 'z80'" "$folder/error"
}

# variant NAME FLAG, where /proc/cpuinfo has the flag if the variant can run.
variant() {
  grep -qw "$2" /proc/cpuinfo || exit 77
  WEFT_CPU_VARIANT=$1 "$folder/use" cpu "$1"
}

# on DEVICE WEFT
on() {
  [[ $("$2" devices) == *"$1:0"* ]] || exit 77
  "$folder/use" "$1"
}

# With the driver alone, it runs the PTX that it carries.
without_nvrtc() {
  WEFT_NVRTC_LIBRARY=$folder/absent.so "$folder/use" cuda
}

"$step" "$@"
