// Makes a CPU's frequency take 10 ms, as on x86 before Linux 5.19, and a sensor's limit 2 s.
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_slowly(int directory, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (strstr(path, "scaling_cur_freq") != NULL) {
        usleep(10000);
    } else if (strstr(path, "_crit") != NULL) {
        sleep(2);
    }
    return (int)syscall(SYS_openat, directory, path, flags, mode);
}

[[gnu::alias("open_slowly")]] typeof(open_slowly) openat, openat64;
