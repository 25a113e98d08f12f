// Refuses what Yama refuses an ordinary user: a process's registers, memory and kernel stack.
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_unless_attaching(int directory, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (fnmatch("*proc/*/@(syscall|mem|stack)", path, FNM_EXTMATCH) == 0) {
        errno = EPERM;
        return -1;
    }
    return (int)syscall(SYS_openat, directory, path, flags, mode);
}

[[gnu::alias("open_unless_attaching")]] typeof(open_unless_attaching) openat, openat64;
