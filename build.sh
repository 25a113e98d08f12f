#!/bin/sh
# Installs the packages that are missing and builds build/usetop. Standard output belongs to the
# program, the tests or the benchmark; everything about building goes to standard error.
set -eu

usage() {
    cat <<'END'
Usage: ./build.sh                  build build/usetop
       ./build.sh run [ARGS]       build it, then run it
       ./build.sh check [SUITES]   run the tests (unit cli screen live faults)
       ./build.sh bench [ARGS]     measure its cost beside top and others (see --help)
       ./build.sh trial [ARGS]     score its findings on real incidents, as root (see --help)
       ./build.sh deb              build a Debian package in build/deb
END
}

top=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
build=$top/build

install_packages() { "$top/build-aux/install-packages" "$@"; }
run_make() { make -s --no-print-directory -C "$build" "$@"; }

configure() {
    install_packages bpf || echo "Going on without the optional BPF readers."
    install_packages elf || echo "Going on without the optional profiles."
    echo "Configuring in $build"
    (cd "$build" && ../configure --quiet)
}

# Makes the target $1. The lock keeps two runs of this script from building at once.
build() {
    mkdir -p "$build"
    {
        flock 9
        # Without one, configure says which compilers would do.
        install_packages compiler || true
        "$top/build-aux/prepare"
        [ -f "$build/Makefile" ] || configure
        run_make -j"$(nproc)" "$1"
    } 9<"$build" </dev/null >&2
}

action=${1-build}
[ $# -eq 0 ] || shift

case $action in
build)
    install_packages build
    build all
    ;;
run)
    install_packages build
    build all
    exec "$build/usetop" "$@"
    ;;
check)
    install_packages build check
    build check-programs
    USETOP_BUILD=$build exec python3 -B "$top/tests/run.py" "$@"
    ;;
bench)
    install_packages build bench
    install_packages peers || echo "Going on without those peers." >&2
    build bench-programs
    USETOP_BUILD=$build PYTHONPATH=$top/tests exec python3 -B -m bench "$@"
    ;;
trial)
    install_packages build check trial
    build bench-programs
    # The distribution's Python, which has pytest.
    USETOP_BUILD=$build PYTHONPATH=$top/tests exec /usr/bin/python3 -B -m trial "$@"
    ;;
deb)
    install_packages build bpf elf clang deb
    export DEB_BUILD_OPTIONS="terse ${DEB_BUILD_OPTIONS-}"
    build deb
    ls "$build"/deb/usetop_*.deb
    ;;
-h | --help | help)
    usage
    ;;
*)
    echo "build.sh: unknown action '$action'; use run, check, bench, trial or deb" >&2
    exit 1
    ;;
esac
