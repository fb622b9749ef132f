#!/usr/bin/env bash
# Builds the wheel, installs it in a clean virtual environment, and uses the package and the command from there.
set -euo pipefail

source=$(cd "$(dirname "$0")/../../.." && pwd)
unset PYTHONPATH

fail() {
  echo "failed: $*" >&2
  exit 1
}

python3 -m venv venv
pip=(venv/bin/pip --disable-pip-version-check --quiet)
# Beside the ordinary build and with its compiler, so that ccache knows the files.
CXX=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$1/CMakeCache.txt")
export CXX
"${pip[@]}" wheel --no-deps --config-settings build-dir="$1-wheel" "$source"
wheel=$(echo weft_array-*.whl)
"${pip[@]}" install "$wheel"
weft=venv/bin/weft
package=$(venv/bin/python -c 'import weft; print(weft.__path__[0])')

[[ $package == "$PWD"/venv/* ]] || fail "weft is imported from $package"
[[ $wheel == "weft_array-$($weft --version | cut -d' ' -f2)-"* ]] || fail "$wheel has $($weft --version)"
[[ $(find "$package" -size +15M | wc -l) == 1 ]] || fail "it has more than one copy of LLVM"
[[ $(nm --dynamic --defined-only --just-symbols "$package"/_core*.so) == PyInit__core ]] || fail "it exports symbols"
for file in py.typed _core.pyi licences/{LLVM,libtbb,libsleef,libfmt,nanobind}.txt; do
  [[ -f $package/$file ]] || fail "it has no $file"
done

cp "$source/examples/kernels.weft" .
cat >program.py <<'END'
import re

import numpy as np
import numpy.random  # These load libraries of their own.
import numpy.testing


def libraries():
    with open("/proc/self/maps") as maps:
        return set(re.findall(r"/\S+\.so\S*", maps.read()))


before = libraries()
import weft


@weft.jit(device="cpu", threads=2)
def loudness(waves, gain):
    return weft.sum(weft.tanh(gain * weft.sin(waves)) ** 2, axis=1)


waves = np.random.default_rng(1).random((500, 2000), np.float32)
np.testing.assert_allclose(loudness(waves, 1.5), (np.tanh(1.5 * np.sin(waves)) ** 2).sum(axis=1), rtol=1e-4)
product = weft.load("kernels.weft", device="cpu").gemm(waves, waves.T)
np.testing.assert_allclose(np.from_dlpack(product), waves @ waves.T, rtol=1e-4)

everywhere = re.compile(r"/lib(m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so|/lib-dynload/|/numpy|/libtbbmalloc\.so")
foreign = {path for path in libraries() - before if not path.startswith(weft.__path__[0]) and not everywhere.search(path)}
assert not foreign, f"it loads {foreign}, which a bare machine lacks"
END
venv/bin/python program.py || fail "a Python program"
if ldd "$package"/_core*.so | grep -Ei "llvm|not found|$source"; then fail "it needs those libraries"; fi

answer=$($weft run kernels.weft --entry inner '[1,2,3]' '[4,5,6]')
[[ $answer == 32.0 ]] || fail "the command gives $answer"
status=0
$weft run absent.weft 2>/dev/null || status=$?
((status == 1)) || fail "the command ends with status $status for a missing file"

$weft export kernels.weft --entry kmeans_step -o out
rm -r venv
cc "$source/tests/package/kmeans.c" -Iout -Lout -lkernels -o kmeans
[[ $(env -i LD_LIBRARY_PATH=out ./kmeans) == "(1.5, 1.5) (101.5, 1.5) (201.5, 1.5)" ]] || fail "an exported library"
echo "$wheel ($(du -h "$wheel" | cut -f1)) works"
