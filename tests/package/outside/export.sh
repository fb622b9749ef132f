#!/usr/bin/env bash
# An installed Weft exports a step of k-means, and is removed. A C program then clusters points with the library.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cmake --install "$1" --prefix prefix >/dev/null
cp "$here/../../../examples/kernels.weft" "$here/../kmeans.c" .
prefix/bin/weft export kernels.weft --entry kmeans_step -o out
rm -r prefix kernels.weft

(($(stat -c %s out/libkernels.so) < 5000000))
cc -std=c99 -Wall -Wextra -pedantic -Werror kmeans.c -Iout -Lout -lkernels -o kmeans
[[ $(env -i LD_LIBRARY_PATH=out ./kmeans) == "(1.5, 1.5) (101.5, 1.5) (201.5, 1.5)" ]]
