#!/bin/bash
# Usage: tests/fuzz/run.sh [SECONDS [TARGET...]]
# Fuzzes each target, or those named, for 60 seconds or so many, under ASan and UBSan. With 0 it
# only runs their seeds, which has the same result every time, and checks that those reach the code.
# An input that fails is left in build/fuzz/TARGET/.
set -euo pipefail
top=$(cd "$(dirname "$0")/../.." && pwd)
build=$top/build/fuzz
seconds=${1-60}
targets=("${@:2}")
if ((${#targets[@]} == 0)); then
    mapfile -t targets < <(basename -s .c "$top"/tests/fuzz/fuzz_*.c | sed 's/^fuzz_//')
fi

build_targets() {
    local flags=(-O1 -g1 "-fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow"
        -fno-sanitize-recover=all -fsanitize-coverage-ignorelist=../../tests/fuzz/untraced.txt)
    "$top/build-aux/install-packages" build elf clang fuzz
    "$top/build-aux/prepare"
    mkdir -p "$build"
    [[ -f $build/Makefile ]] || (cd "$build" && ../../configure --quiet --disable-hardening \
        --without-bpf CC=clang-22 CFLAGS="${flags[*]}")
    make -s -C "$build" -j"$(nproc)" "${targets[@]/#/tests/fuzz/fuzz_}" >/dev/null
}

# Runs the target $1 in its folder, with libFuzzer's other arguments.
run_target() {
    (cd "$build/$1" && "../tests/fuzz/fuzz_$1" -timeout=30 "${@:2}")
}

check_seeds() {
    local log=$build/$1/seeds.log functions function
    if ! run_target "$1" -runs=0 -print_coverage=1 seeds >"$log" 2>&1; then
        grep -vE '^ *(UN)?COVERED' "$log"
        return 1
    fi
    functions=$(grep -oP '^// Reaches: \K.*' "$top/tests/fuzz/fuzz_$1.c")
    for function in $functions; do
        if ! grep -q "^COVERED_FUNC: .* $function " "$log"; then
            echo "The seeds of $1 do not reach $function"
            return 1
        fi
    done
    echo "$1: the seeds reach $(grep -c ^COVERED_FUNC "$log") functions"
}

build_targets
for target in "${targets[@]}"; do
    PYTHONPATH=$top/tests python3 -B -m fuzz.seeds "$target" "$build/$target"
    if ((seconds == 0)); then
        check_seeds "$target"
    else
        mkdir -p "$build/$target/corpus"
        run_target "$target" -max_total_time="$seconds" -keep_seed=1 -dict=words corpus seeds
    fi
done
