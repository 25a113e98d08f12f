#!/bin/sh
# Usage: tests/fuzz/fuzz_filter.sh [SECONDS]
# Fuzzes the filter language under ASan and UBSan. What it finds is left in build/fuzz/.
set -eu
cd "$(dirname "$0")/../.."
mkdir -p build/fuzz/filters
# shellcheck disable=SC2046  # the lists are to be split
clang -std=c11 -D_GNU_SOURCE -I. -Isrc -g -O1 -fno-sanitize-recover=all \
    -fsanitize=fuzzer,address,undefined,float-cast-overflow -o build/fuzz/fuzz_filter \
    tests/fuzz/fuzz_filter.c ui/options/filter_*.c ui/options/names.c ui/options/values.c \
    $(find src/base src/tables src/model -name '*.c') $(pkg-config --libs libcap) -lm
cd build/fuzz
split -l 1 - filters/seed- <<'END'
cpu_pct > 5% and user == "post\"gres" or not (res_bytes >= 1.5 GiB)
name ~ ^(a|b+){2,3}[0-9]*$ && !kernel || command contains '--type=a'
disk.read_await_seconds <= 20ms and name = sd* and reads_per_s <> 1k/s
nginx: worker (1) | 42 | “text”
END
exec ./fuzz_filter -max_total_time="${1:-60}" -max_len=5000 -timeout=2 filters
