#!/usr/bin/env bash
# Runs each named fuzzer for some seconds.
set -euo pipefail
cd "$(dirname "$0")/../.."
readonly usual=(programs opencl weft npy npz csv mtx image)

seconds=${1:-40}
shift || true
targets=("${@:-${usual[@]}}")
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]] ||
  printf '%s\n' "${targets[@]}" | grep -qvxFf <(printf '%s\n' "${usual[@]}" planted); then
  echo "usage: ./dev fuzz [SECONDS [TARGET...]]   (default: 40 ${usual[*]})"
  echo "The target 'planted' checks that wrong compilers are caught. docs/testing.md has more."
  [[ $seconds == --help ]] && exit
  exit 2
fi

export WEFT_VERIFY=1 WEFT_RANDOM_SECONDS=$seconds WEFT_RANDOM_PROGRAMS=${WEFT_RANDOM_PROGRAMS:-1000000}
export WEFT_RANDOM_SEED=${WEFT_RANDOM_SEED:-$(date +%s)}
for target in "${targets[@]}"; do
  echo "== $target"
  case $target in
    programs) build/bin/compiler_test --gtest_brief=1 --gtest_filter='*RunOnTheCpuAs*' ;;
    opencl)
      WEFT_RANDOM_DEVICE=opencl oclgrind --data-races --uniform-writes --max-wgsize 16 \
        build/bin/compiler_test --gtest_brief=1 --gtest_filter='*RunOnADeviceAs*' 2>&1 | tee build/fuzz-opencl.log
      # Reports leave the exit code alone.
      if grep -qE 'Kernel: |Oclgrind - ' build/fuzz-opencl.log; then exit 1; fi
      ;;
    planted) tests/fuzz/planted.sh ;;
    *) tests/fuzz/libfuzzer.sh "$target" "$seconds" ;;
  esac
done
