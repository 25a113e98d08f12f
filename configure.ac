AC_PREREQ([2.69])
AC_INIT([usetop], [0.1.0])
AC_CONFIG_SRCDIR([build-aux/list-sources])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])

dnl Makefile.am includes the list that this writes, so it has to exist before automake runs.
m4_syscmd([build-aux/list-sources])
m4_if(m4_sysval, [0], [], [m4_fatal([build-aux/list-sources failed])])

AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST

AS_IF([test -z "$CC$host_alias"], [CC=$("$srcdir/build-aux/find-compiler")])
AC_PROG_CC
AS_IF([! "$srcdir/build-aux/find-compiler" "$CC" >/dev/null],
    [AC_MSG_ERROR([usetop needs GCC 16 or Clang 22, or a later one, but $CC is
$($CC --version | sed 1q).
Install one (Debian 12 has clang-22), and name it with CC= if it is not found.])])

AC_PROG_RANLIB
AC_CHECK_TOOL([AR], [ar])
AC_SYS_LARGEFILE

# glibc's time_t ends in 2038 on 32-bit machines, unless it is asked for a wider one.
AC_CHECK_SIZEOF([time_t], [], [[#include <time.h>]])
AS_IF([test "$ac_cv_sizeof_time_t" = 4],
    [AC_DEFINE([_TIME_BITS], [64], [Define to 64 for a time_t that lasts beyond 2038.])])

AC_MSG_CHECKING([whether the C library and the kernel's headers need stand-ins])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <features.h>
#include <linux/version.h>
#if !__GLIBC_PREREQ(2, 36) || LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error older
#endif
]])], [needs_stand_ins=no], [needs_stand_ins=yes])
AC_MSG_RESULT([$needs_stand_ins])
AM_CONDITIONAL([NEEDS_STAND_INS], [test "$needs_stand_ins" = yes])

# Libraries

PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([static],
    [AS_HELP_STRING([--enable-static], [link a program that needs no other file to run])])
AS_IF([test "$enable_static" = yes], [
    AC_DEFINE([STATIC_BUILD], [1], [Define to 1 if the program is static, and can load no library.])
    PKG_CONFIG="$PKG_CONFIG --static"
    LDFLAGS="$LDFLAGS -static-pie"
])

PKG_CHECK_MODULES([REQUIRED], [ncursesw libnl-3.0 libnl-genl-3.0 libcap libzstd inih])

# For NVML. It is part of libc only since glibc 2.34.
AC_SEARCH_LIBS([dlopen], [dl])

# Only the tests need cmocka. It is looked up when they are linked, so it can be installed later.
AC_SUBST([CMOCKA_LIBS], ['$$($(PKG_CONFIG) --libs cmocka)'])

AC_ARG_WITH([bpf],
    [AS_HELP_STRING([--without-bpf], [leave out the BPF readers (default: build them if possible)])],
    [], [with_bpf=auto])
AC_ARG_VAR([CLANG], [the compiler for BPF programs])
AC_ARG_VAR([BPFTOOL], [the tool that embeds BPF programs in C headers])

have_bpf=no
AS_IF([test "$with_bpf" != no], [
    AC_PATH_PROGS([CLANG], [clang clang-22])
    AS_IF([test -z "$BPFTOOL"], [BPFTOOL=$("$srcdir/build-aux/find-bpftool")])
    PKG_CHECK_EXISTS([libbpf >= 1.0],
        [PKG_CHECK_MODULES([LIBBPF], [libbpf])], [bpf_lacks="libbpf 1.0 or later"])
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <linux/bpf.h>]], [[return BPF_FUNC_loop;]])],
        [], [bpf_lacks="${bpf_lacks:+$bpf_lacks, }the headers of Linux 5.17 or later"])
    AS_IF([test -z "$CLANG"], [bpf_lacks="${bpf_lacks:+$bpf_lacks, }clang"])
    AS_IF([! "$BPFTOOL" version >/dev/null 2>&1], [bpf_lacks="${bpf_lacks:+$bpf_lacks, }bpftool"])
    AS_IF([test -z "$bpf_lacks"], [have_bpf=yes])
])
AS_IF([test "$have_bpf" = yes],
    [AC_DEFINE([HAVE_LIBBPF], [1], [Define to 1 if the BPF readers are built.])],
    [test "$with_bpf" = yes],
    [AC_MSG_ERROR([--with-bpf needs $bpf_lacks])],
    [LIBBPF_CFLAGS= LIBBPF_LIBS=])
AM_CONDITIONAL([HAVE_LIBBPF], [test "$have_bpf" = yes])

AC_ARG_WITH([elfutils],
    [AS_HELP_STRING([--without-elfutils], [leave out profiles (default: build them if possible)])],
    [], [with_elfutils=auto])

have_elfutils=no
AS_IF([test "$with_elfutils" != no],
    [PKG_CHECK_MODULES([ELFUTILS], [libdw >= 0.170 libelf], [have_elfutils=yes], [have_elfutils=no])])
AS_IF([test "$have_elfutils" = yes],
    [AC_DEFINE([HAVE_ELFUTILS], [1], [Define to 1 if ELF files can be read.])],
    [test "$with_elfutils" = yes],
    [AC_MSG_ERROR([--with-elfutils needs libdw and libelf 0.170 or later])],
    [ELFUTILS_CFLAGS= ELFUTILS_LIBS=])
AM_CONDITIONAL([HAVE_ELFUTILS], [test "$have_elfutils" = yes])

# Debian keeps libiberty's headers in a folder of their own, and others do not.
have_libiberty=no
AS_IF([test "$have_elfutils" = yes], [
    AC_CHECK_HEADERS([libiberty/demangle.h demangle.h],
        [AC_CHECK_LIB([iberty], [rust_demangle], [have_libiberty=yes])
         break])
])
AS_IF([test "$have_libiberty" = yes], [
    AC_DEFINE([HAVE_LIBIBERTY], [1], [Define to 1 if C++ and Rust names can be demangled.])
    ELFUTILS_LIBS="$ELFUTILS_LIBS -liberty"
])

# Timing a function takes reading its instructions. Those of arm64 need no library.
have_zydis=no
AS_CASE([$have_elfutils/$host_cpu], [yes/x86_64 | yes/i?86],
    [AC_CHECK_HEADER([Zydis/Zydis.h],
        [AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [have_zydis=yes])])])
AS_IF([test "$have_zydis" = yes], [
    AC_DEFINE([HAVE_ZYDIS], [1], [Define to 1 if x86 instructions can be decoded.])
    ELFUTILS_LIBS="$ELFUTILS_LIBS -lZydis"
])

AS_CASE([$host_cpu],
    [x86_64 | i?86], [BPF_ARCH=x86],
    [aarch64*], [BPF_ARCH=arm64],
    [arm*], [BPF_ARCH=arm],
    [powerpc*], [BPF_ARCH=powerpc],
    [s390*], [BPF_ARCH=s390],
    [riscv*], [BPF_ARCH=riscv],
    [mips*], [BPF_ARCH=mips],
    [loongarch*], [BPF_ARCH=loongarch],
    [BPF_ARCH=$host_cpu])
AC_SUBST([BPF_ARCH])

# clang does not know where the target keeps its kernel headers when it compiles for BPF.
BPF_INCLUDES=-nostdlibinc
for header in asm/types.h linux/types.h; do
    folder=$(echo "#include <$header>" | $CC $CPPFLAGS -E - | sed -n "s|^# 1 \"\(.*\)/$header\" 1.*|\1|p")
    BPF_INCLUDES="$BPF_INCLUDES -idirafter $folder"
done
AC_SUBST([BPF_INCLUDES])

# Flags

dnl USETOP_TRY_FLAGS(VARIABLE, FLAGS, [ACTION-IF-ADDED])
dnl Adds FLAGS to VARIABLE if a program compiles and links with them without a warning.
AC_DEFUN([USETOP_TRY_FLAGS], [
    AC_MSG_CHECKING([whether $CC accepts $2])
    saved_cflags=$CFLAGS
    CFLAGS="$CFLAGS -Werror $2"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <stdio.h>]])], [accepted=yes], [accepted=no])
    CFLAGS=$saved_cflags
    AC_MSG_RESULT([$accepted])
    AS_IF([test "$accepted" = yes], [$1="$$1 $2"; $3])
])

WARNING_CFLAGS="-Wall -Wextra -Wconversion -Wsign-conversion -Wshadow -Wstrict-prototypes \
-Wmissing-prototypes -Wformat=2 -Wvla -Wundef -Wno-missing-field-initializers"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WARNING_CFLAGS])
AC_SUBST([WERROR_CFLAGS])

AC_ARG_ENABLE([hardening],
    [AS_HELP_STRING([--disable-hardening], [add no hardening flags, as for a sanitizer build])])
AS_IF([test "$enable_hardening" != no], [
    # Refused where the compiler or the packager has already chosen another level.
    USETOP_TRY_FLAGS([HARDENING_CFLAGS], [-D_FORTIFY_SOURCE=2])
    USETOP_TRY_FLAGS([HARDENING_CFLAGS], [-fstack-protector-strong])
    USETOP_TRY_FLAGS([HARDENING_CFLAGS], [-fstack-clash-protection])
    USETOP_TRY_FLAGS([HARDENING_CFLAGS], [-fcf-protection])
    USETOP_TRY_FLAGS([HARDENING_LDFLAGS], [-fPIE -pie], [HARDENING_CFLAGS="$HARDENING_CFLAGS -fPIE"])
    USETOP_TRY_FLAGS([HARDENING_LDFLAGS], [-Wl,-z,relro,-z,now,-z,noexecstack])
])
AC_SUBST([HARDENING_CFLAGS])
AC_SUBST([HARDENING_LDFLAGS])

AS_IF([test "$enable_static" = yes], [
    # Nothing unwinds usetop's own frames.
    STATIC_CFLAGS="-ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables --embed-dir=."
    # For the wrapper, see src/base/character_set.c.
    STATIC_LDFLAGS="-Wl,--gc-sections,--strip-all,--wrap=_nl_find_locale"
    for file in /usr/lib/locale/C.utf8/LC_CTYPE /usr/lib/locale/C.UTF-8/LC_CTYPE; do
        AS_IF([test -f "$file"], [UTF8_TYPES=$file])
    done
    AS_IF([test "$needs_stand_ins" = no],
        [USETOP_TRY_FLAGS([STATIC_LDFLAGS], [-Wl,-z,pack-relative-relocs])])
])
AM_CONDITIONAL([STATIC_BUILD], [test "$enable_static" = yes])
AC_SUBST([UTF8_TYPES])
AC_SUBST([STATIC_CFLAGS])
AC_SUBST([STATIC_LDFLAGS])

# Every unit test is linked again after any change, so they get the quickest linker there is.
for linker in mold lld gold; do
    USETOP_TRY_FLAGS([QUICK_LDFLAGS], [-fuse-ld=$linker], [break])
done
AC_SUBST([QUICK_LDFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([BPF readers: $have_bpf; x86 functions (Zydis): $have_zydis])
AC_MSG_NOTICE([profiles (libdw): $have_elfutils; C++ and Rust names (libiberty): $have_libiberty])
AS_IF([test -n "$bpf_lacks"],
    [AC_MSG_WARN([BPF is left out, for lack of $bpf_lacks. The static build has it: see docs/install.md])])
