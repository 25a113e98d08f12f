#!/bin/sh
# Usage: tests/fuzz/fuzz_recording.sh [SECONDS]
# Fuzzes the reader of recordings under ASan and UBSan. What it finds is left in build/fuzz/.
set -eu
cd "$(dirname "$0")/../.."
mkdir -p build/fuzz/corpus
# shellcheck disable=SC2046  # the lists are to be split
clang -std=c11 -D_GNU_SOURCE -I. -Isrc -g -O1 -fno-sanitize-recover=all \
    -fsanitize=fuzzer,address,undefined,float-cast-overflow -o build/fuzz/fuzz_recording \
    tests/fuzz/fuzz_recording.c tests/unit/support/made_up_past.c \
    $(find src/base src/tables src/model src/diagnose src/history -name '*.c') \
    $(pkg-config --libs libzstd libcap) -lm
cp tests/cli/fixtures/*.rec build/fuzz/corpus/
cd build/fuzz
exec ./fuzz_recording -max_total_time="${1:-60}" -max_len=65536 -timeout=10 corpus
