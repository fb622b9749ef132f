#!/usr/bin/env bash
# Stands in for the `weft` command in tools that take one: runs $WEFT on $PROCESSES processes, with every array split.
WEFT_SPLIT_FROM=0 exec "$(dirname "$0")/on_processes.sh" "${PROCESSES:-2}" "${WEFT:-weft}" --distribute "$@"
