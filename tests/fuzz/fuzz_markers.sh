#!/bin/sh
# Usage: tests/fuzz/fuzz_markers.sh [SECONDS]
# Fuzzes the reader of markers under ASan and UBSan. What it finds is left in build/fuzz/.
set -eu
cd "$(dirname "$0")/../.."
mkdir -p build/fuzz/programs
# shellcheck disable=SC2046  # the list is to be split
clang -std=c11 -D_GNU_SOURCE -I. -Isrc -g -O1 -fno-sanitize-recover=all \
    -fsanitize=fuzzer,address,undefined -o build/fuzz/fuzz_markers tests/fuzz/fuzz_markers.c \
    collectors/probes/markers/arguments.c collectors/probes/markers/elf_file_elf.c \
    collectors/probes/markers/notes_elf.c collectors/probes/symbols/image_symbols_elf.c \
    collectors/probes/symbols/symbol_table.c src/base/allocate.c src/base/buffer.c \
    src/base/error.c src/base/span.c $(pkg-config --libs libdw libelf)
# An object file is mostly notes, so more mutations reach them.
gcc -D_GNU_SOURCE -Os -c -o build/fuzz/programs/object tests/programs/marked.c
gcc -D_GNU_SOURCE -Os -s -pthread -o build/fuzz/programs/linked tests/programs/marked.c
cd build/fuzz
exec ./fuzz_markers -max_total_time="${1:-60}" -max_len=32768 -timeout=10 programs
