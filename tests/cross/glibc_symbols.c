// Debian has no libraries for musl. These are what its static libraries call in glibc and musl
// lacks, so that tests/cross/libc.sh can link them with musl. usetop's own code cannot call
// them, since musl's headers do not declare them.
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN: the names and parameters are glibc's.
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

// clang-format off
#define WITH_LIST(last, call) \
    { va_list list; va_start(list, last); const int result = call; va_end(list); return result; }

int __asprintf_chk(char **to, int, const char *format, ...)
    WITH_LIST(format, vasprintf(to, format, list))
int __fprintf_chk(FILE *to, int, const char *format, ...)
    WITH_LIST(format, vfprintf(to, format, list))
int __printf_chk(int, const char *format, ...) WITH_LIST(format, vprintf(format, list))
int __sprintf_chk(char *to, int, size_t, const char *format, ...)
    WITH_LIST(format, vsprintf(to, format, list))
int __snprintf_chk(char *to, size_t room, int, size_t, const char *format, ...)
    WITH_LIST(format, vsnprintf(to, room, format, list))
int fcntl64(int descriptor, int command, ...)
    WITH_LIST(command, fcntl(descriptor, command, va_arg(list, long)))
    // clang-format on

    int __vasprintf_chk(char **to, int, const char *format, va_list list)
{
    return vasprintf(to, format, list);
}

int __vdprintf_chk(int to, int, const char *format, va_list list)
{
    return vdprintf(to, format, list);
}

int __vfprintf_chk(FILE *to, int, const char *format, va_list list)
{
    return vfprintf(to, format, list);
}

int __vsprintf_chk(char *to, int, size_t, const char *format, va_list list)
{
    return vsprintf(to, format, list);
}

int __vsnprintf_chk(char *to, size_t room, int, size_t, const char *format, va_list list)
{
    return vsnprintf(to, room, format, list);
}

void *__memcpy_chk(void *to, const void *from, size_t bytes, size_t)
{
    return memcpy(to, from, bytes);
}

char *__stpcpy_chk(char *to, const char *from, size_t)
{
    return stpcpy(to, from);
}

char *__strcat_chk(char *to, const char *from, size_t)
{
    return strcat(to, from);
}

char *__strcpy_chk(char *to, const char *from, size_t)
{
    return strcpy(to, from);
}

char *__strncpy_chk(char *to, const char *from, size_t bytes, size_t)
{
    return strncpy(to, from, bytes);
}

char *__realpath_chk(const char *path, char *resolved, size_t)
{
    return realpath(path, resolved);
}

void *rawmemchr(const void *bytes, int wanted)
{
    const unsigned char *byte = bytes;
    while (*byte != (unsigned char)wanted) {
        byte++;
    }
    return (void *)byte;
}

void error(int, int, const char *, ...)
{
    abort();
}
// NOLINTEND
