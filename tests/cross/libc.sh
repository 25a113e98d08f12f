#!/bin/sh
# Usage: tests/cross/libc.sh glibc-2.28|musl [SUITES]
# Builds usetop with that C library in build/cross/LIBRARY, with warnings as errors, and runs the
# suites (by default `portable cross`) on that build.
set -eu
cd "$(dirname "$0")/../.."

library=${1-}
case $library in
glibc-2.28 | musl) shift ;;
*)
    echo "Usage: $0 glibc-2.28|musl [SUITES]" >&2
    exit 1
    ;;
esac
[ $# -gt 0 ] || set -- portable cross

top=$PWD
prefix=$top/build/sysroots/$library
build=$top/build/cross/$library
multiarch=x86_64-linux-gnu

# RHEL 8's C library and kernel headers, and libraries that are as old or nearly.
make_old_prefix() {
    micromamba create --quiet --yes --no-deps --prefix "$prefix" --channel conda-forge \
        sysroot_linux-64=2.28 kernel-headers_linux-64=4.18 libcap=2.27 elfutils=0.176 zstd=1.4.4 \
        ncurses=6.1 libnl=3.9 zlib=1.2.11 libzlib=1.2.11 xz=5.2.5 bzip2=1.0.8
    # These libraries look only beside themselves for the parts of glibc that they need.
    ln -s "$prefix"/*/sysroot/lib64/libdl.so.2 "$prefix"/*/sysroot/lib64/libpthread.so.0 "$prefix/lib"
    ln -s /usr/include/ini.h /usr/include/libiberty "$prefix/include"
    ln -s /usr/lib/$multiarch/libinih.a /usr/lib/$multiarch/libiberty.a "$prefix/lib"
    ln -s /usr/lib/$multiarch/pkgconfig/inih.pc "$prefix/lib/pkgconfig"
}

# Debian's headers and static libraries, apart from glibc's.
make_musl_prefix() {
    mkdir -p "$prefix/include" "$prefix/lib"
    for name in linux asm-generic $multiarch/asm bpf elfutils libiberty dwarf.h gelf.h libelf.h \
        curses.h ncurses_dll.h term.h unctrl.h ini.h zstd.h; do
        ln -s "/usr/include/$name" "$prefix/include"
    done
    mkdir "$prefix/include/sys"
    ln -s /usr/include/sys/capability.h "$prefix/include/sys"
    for name in ncursesw tinfo nl-3 nl-genl-3 cap zstd inih bpf dw elf iberty z lzma bz2; do
        ln -s "/usr/lib/$multiarch/lib$name.a" "$prefix/lib"
    done
}

# The program names the sysroot's loader and libraries, so it runs without being installed.
configure_for_old_glibc() {
    make_old_prefix
    sysroot=$prefix/x86_64-conda-linux-gnu/sysroot
    search_path=$sysroot/lib64:$prefix/lib
    configure --with-elfutils CC="$compiler --sysroot=$sysroot" CPPFLAGS="-isystem $prefix/include" \
        LDFLAGS="-L$prefix/lib -Wl,--dynamic-linker=$sysroot/lib64/ld-linux-x86-64.so.2 \
            -Wl,--disable-new-dtags,-rpath=$search_path" \
        PKG_CONFIG="env PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config"
}

configure_for_musl() {
    make_musl_prefix
    for_musl="$compiler -specs /usr/lib/x86_64-linux-musl/musl-gcc.specs"
    $for_musl -std=gnu23 -D_GNU_SOURCE -fPIC -c tests/cross/glibc_symbols.c -o "$prefix/lib/glibc_symbols.o"
    configure --with-bpf --with-elfutils CC="$for_musl" CPPFLAGS="-isystem $prefix/include" \
        LDFLAGS="-L$prefix/lib" LIBS="$prefix/lib/glibc_symbols.o" PKG_CONFIG="pkg-config --static"
}

configure() {
    mkdir -p "$build"
    (cd "$build" && ../../../configure --quiet --enable-werror --disable-hardening CFLAGS=-O0 "$@")
}

if [ "$(uname -m)" != x86_64 ]; then
    echo "Skipped: this needs x86-64."
    exit 0
fi
if [ "$library" = glibc-2.28 ] && ! command -v micromamba >/dev/null; then
    echo "Skipped: this needs micromamba, to fetch the old libraries from conda-forge."
    exit 0
fi

build-aux/install-packages check static musl
./build.sh >/dev/null
make -s -C build bench-programs >/dev/null
compiler=$(build-aux/find-compiler)
if [ ! -f "$build/Makefile" ]; then
    rm -rf "$prefix"
    case $library in
    musl) configure_for_musl ;;
    *) configure_for_old_glibc ;;
    esac
fi
make -s -C "$build" -j"$(nproc)" usetop >/dev/null

# The loads are the machine's own programs.
rm -rf "$build/tests/programs"
ln -s "$top/build/tests/programs" "$build/tests/programs"
USETOP_BUILD=$build USETOP_NATIVE=$top/build/usetop exec python3 -B tests/run.py "$@"
