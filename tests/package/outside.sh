#!/usr/bin/env bash
# outside.sh BUILD [NAME...] runs the checks in outside/, or the named ones. Each gets the build folder as its argument,
# starts in an empty folder outside the checkout, and has a kernel cache of its own.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
shift
checks=("$here"/outside/*.sh)
if (($# > 0)); then
  checks=("${@/#/$here/outside/}")
  checks=("${checks[@]/%/.sh}")
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

failed=()
for check in "${checks[@]}"; do
  name=$(basename "$check" .sh)
  echo "== $name"
  mkdir -p "$scratch/$name"
  (cd "$scratch/$name" && env -u WEFT_CACHE_SIZE -u LD_LIBRARY_PATH WEFT_CACHE_DIR="$scratch/$name.cache" \
    bash "$check" "$build") || failed+=("$name")
done
if ((${#failed[@]} > 0)); then
  echo "these packages failed their check: ${failed[*]}" >&2
  exit 1
fi
echo "every package passed its check"
