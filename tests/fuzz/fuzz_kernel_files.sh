#!/bin/sh
# Usage: tests/fuzz/fuzz_kernel_files.sh [SECONDS]
# Fuzzes the collectors under ASan and UBSan. What it finds is left in build/fuzz/.
set -eu
cd "$(dirname "$0")/../.."
mkdir -p build/fuzz/objects
sanitizers=-fsanitize=fuzzer,address,undefined,float-cast-overflow
libraries="libcap libnl-genl-3.0"
# shellcheck disable=SC2046,SC2086  # the lists are to be split
find src/base src/tables src/model src/diagnose collectors tests/fuzz/fuzz_kernel_files.c \
    -name '*.c' ! -name '*bpf*' ! -name sampler.c \
    \( ! -path '*/probes/*' -o -path '*/probes/perf/*' -o -name target.c \) |
    while read -r file; do echo "$file -o build/fuzz/objects/$(echo "$file" | tr / -).o"; done |
    xargs -L 1 -P "$(nproc)" clang -std=c11 -D_GNU_SOURCE -I. -Isrc -g -O1 $sanitizers \
        -fno-sanitize-recover=all $(pkg-config --cflags $libraries) -c
# shellcheck disable=SC2046,SC2086
clang $sanitizers -o build/fuzz/fuzz_kernel_files build/fuzz/objects/*.o \
    $(pkg-config --libs $libraries) -lm
PYTHONPATH=tests python3 -B tests/fuzz/kernel_files_seeds.py build/fuzz
cd build/fuzz
exec ./fuzz_kernel_files -max_total_time="${1:-60}" -max_len=4096 -timeout=10 \
    -keep_seed=1 -dict=kernel_files.dict kernel_files
