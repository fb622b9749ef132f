#!/usr/bin/env bash
# libfuzzer.sh TARGET SECONDS builds one layer with clang, libFuzzer, ASan and UBSan, links it to the other layers as
# build/ has them, and fuzzes it. The target is "weft" or a reader of data files.
set -euo pipefail
readonly work=build/fuzz target=$1 seconds=$2 layers=(text ops ir runtime drivers support)
readonly corpus=$work/corpus/$target

mkdir -p "$work"/corpus/{weft,npy,npz,csv,mtx,image}
if [[ $target == weft ]]; then
  layer=text entry=tests/fuzz/script.cpp
  # A seed for each paragraph.
  awk -v RS= -v to="$corpus" '{ gsub(/#[^\n]*\n/, ""); name = to "/seed" NR; print > name; close(name) }' \
    tests/conformance/*.weft examples/*.weft
else
  layer=io entry=tests/fuzz/target.cpp
  WEFT_FUZZ_SEEDS=$work/corpus build/bin/io_test --gtest_brief=1 --gtest_filter='*FuzzTargets*'
fi

flags=(-std=c++20 -O1 -gline-tables-only -Iinclude -isystem /usr/include/stb -Ibuild/layers/io
  "${layers[@]/#/-Ibuild/layers/}" -fno-sanitize-recover=all)
objects=()
for source in "src/$layer"/*.cpp "$entry"; do
  object=$work/${source//\//-}.o
  objects+=("$object")
  [[ ! -f $object || -n $(find "$source" src include tests/fuzz '(' -name '*.hpp' -o -path "$source" ')' -newer "$object") ]] ||
    continue
  # stb's arithmetic on damaged pictures overflows, which spoils only their pixels.
  [[ $source == */stb.cpp ]] && checks=address || checks=address,undefined
  clang++ "${flags[@]}" "-fsanitize=fuzzer-no-link,$checks" -c "$source" -o "$object"
done
libraries=("${layers[@]/#/build/libweft_}")
clang++ -fsanitize=fuzzer,address,undefined -fuse-ld=lld "${objects[@]}" "${libraries[@]/%/.a}" -lfmt -lz -ltbb \
  -o "$work/$layer"

WEFT_FUZZ_READER=$target "$work/$layer" "$corpus" -max_total_time="$seconds" -timeout=60 -rss_limit_mb=4096 \
  -max_len=2048 -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$work/$target-"
