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
       ./build.sh static           build build/usetop-static, one file for any Linux machine
       ./build.sh deb              build a Debian package in build/deb
END
}

top=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
build=$top/build
up=.. # from there to the sources

install_packages() { "$top/build-aux/install-packages" "$@"; }
run_make() { make -s --no-print-directory -C "$build" "$@"; }

configure() {
    install_packages bpf elf || echo "Going on, without what needs those packages."
    echo "Configuring in $build"
    (cd "$build" && "$up/configure" --quiet "$@")
}

# Makes the target $1. The other arguments are for configure, if it has yet to run. The lock keeps
# two runs of this script from building at once.
build() {
    target=$1
    shift
    mkdir -p "$build"
    {
        flock 9
        # Without one, configure says which compilers would do.
        install_packages compiler || true
        "$top/build-aux/prepare"
        [ -f "$build/Makefile" ] || configure "$@"
        run_make -j"$(nproc)" "$target"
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
    install_packages build
    install_packages check || echo "Going on; the tests that need those packages will skip or fail." >&2
    build check-programs
    USETOP_BUILD=$build exec python3 -B "$top/tests/run.py" "$@"
    ;;
bench)
    install_packages build bench
    install_packages peers || echo "Going on without those peers." >&2
    build bench-programs
    # The distribution's Python, which has pytest.
    USETOP_BUILD=$build PYTHONPATH=$top/tests exec /usr/bin/python3 -B -m bench "$@"
    ;;
trial)
    install_packages build check trial
    build bench-programs
    USETOP_BUILD=$build PYTHONPATH=$top/tests exec /usr/bin/python3 -B -m trial "$@"
    ;;
static)
    install_packages build static
    build=$build/static up=../..
    build usetop --enable-static --with-bpf --with-elfutils CFLAGS=-O2
    install "$build/usetop" "$top/build/usetop-static"
    echo "$top/build/usetop-static"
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
    echo "build.sh: unknown action '$action'; use run, check, bench, trial, static or deb" >&2
    exit 1
    ;;
esac
