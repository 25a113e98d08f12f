#!/bin/sh
# Usage: tests/cross/check.sh arm64|armhf|i386 [SUITES]
# Cross-builds usetop in build/cross/ARCHITECTURE, with BPF, elfutils and warnings as errors, and
# runs the suites (by default `unit cross`) on that build.
set -eu
cd "$(dirname "$0")/../.."

architecture=${1-}
case $architecture in
arm64) host=aarch64-linux-gnu emulator=qemu-aarch64 ;;
armhf) host=arm-linux-gnueabihf emulator=qemu-arm ;;
i386) host=i686-linux-gnu emulator=qemu-i386 ;;
*)
    echo "Usage: $0 arm64|armhf|i386 [SUITES]" >&2
    exit 1
    ;;
esac
shift
[ $# -gt 0 ] || set -- unit cross

native=$PWD/build/usetop
sysroot=$PWD/build/sysroots/$architecture
build=$PWD/build/cross/$architecture

# The programs name the sysroot's loader and libraries, so they run without being installed.
configure() (
    multiarch=$(basename "$sysroot"/usr/lib/*-linux-gnu*)
    libraries=$sysroot/usr/lib/$multiarch
    loader=$(echo "$sysroot"/lib/ld-linux*)
    search_path=$libraries:$sysroot/lib/$multiarch
    cd "$build"
    ../../../configure --quiet --build="$(gcc -dumpmachine)" --host="$host" \
        --enable-werror --with-bpf --with-elfutils \
        CC="clang-22 --target=$host --sysroot=$sysroot" CFLAGS=-O2 \
        LDFLAGS="-Wl,--dynamic-linker=$loader,--disable-new-dtags,-rpath=$search_path" \
        PKG_CONFIG="env PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$libraries/pkgconfig pkg-config"
)

# Fills the folder $1 with a script for each program, which runs it under the emulator.
write_launchers() {
    mkdir -p "$1/tests/unit" "$1/tests/programs"
    (cd "$build" && find usetop tests -type f -perm -u+x) | while read -r program; do
        printf '#!/bin/sh\nexec %s %s "$@"\n' "$(command -v $emulator)" "$build/$program" >"$1/$program"
        chmod +x "$1/$program"
    done
}

build-aux/install-packages check clang emulator "$architecture"
./build.sh >/dev/null
build-aux/make-sysroot "$architecture" "$sysroot"
mkdir -p "$build"
[ -f "$build/Makefile" ] || configure
make -s -C "$build" -j"$(nproc)" check-programs >/dev/null

# Most x86-64 kernels run i386 programs themselves, which lets the live suites work too.
tested=$build
if ! "$build/usetop" --version >/dev/null 2>&1; then
    tested=$build/emulated
    write_launchers "$tested"
fi
USETOP_BUILD=$tested USETOP_NATIVE=$native exec python3 -B tests/run.py "$@"
