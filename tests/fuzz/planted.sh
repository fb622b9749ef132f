#!/usr/bin/env bash
# Plants one mistake at a time in a copy of a pass, and checks that random programs find it in WEFT_RANDOM_SECONDS.
set -euo pipefail
readonly work=$PWD/build/fuzz/planted
mkdir -p "$work"
cd build

# plant FILE RIGHT WRONG
plant() {
  local file=$1 right=$2 wrong=$3 text compile link
  text=$(<"../$file")
  [[ $text == *"$right"* ]] || { echo "$file no longer has: $right" && exit 1; }
  echo "${text/"$right"/"$wrong"}" >"$work/wrong.cpp"
  compile=$(ninja -t commands compiler_test | grep -F -- "-c $(realpath "../$file")")
  link=$(ninja -t commands compiler_test | tail -n 1)
  eval "${compile%% -MD *} -c '$work/wrong.cpp' -o '$work/wrong.o'"
  # An object takes the place of the library's member that defines the same names.
  eval "${link/-o bin\/compiler_test/"'$work/wrong.o' -o '$work/compiler_test'"}"
  if { "$work/compiler_test" --gtest_break_on_failure --gtest_filter='*RunOnTheCpuAs*'; } >"$work/log" 2>&1 ||
    ! grep -q '^seed ' "$work/log"; then
    echo "$file: the mistake was not found"
    exit 1
  fi
  echo "$file: found after $(($(grep -om1 '^seed [0-9]*' "$work/log" | cut -c6-) - WEFT_RANDOM_SEED + 1)) programs," \
    "as $(grep -m1 '^seed ' "$work/log" | cut -d: -f2 | cut -c2-)"
}

ulimit -c 0
plant src/passes/ranges.cpp 'case Max: return prover_.at_most(x, y) ? y' 'case Max: return prover_.at_most(x, y, -1) ? y'
plant src/passes/fuse_horizontal.cpp 'joined(side(0), side(params.size() / 2))' 'joined(side(0), side(0))'
plant src/passes/simplify.cpp '{is_this, list.operands[k], element}' '{is_this, element, list.operands[k]}'
plant src/passes/test_ahead.cpp 'need(builder.scalar(Lt, {index.greatest,' 'need(builder.scalar(Le, {index.greatest,'
plant src/cpu/emit_lanes.cpp 'combine(statement, lower, prefixes)' 'combine(statement, prefixes, lower)'
