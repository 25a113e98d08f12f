// Opening a path that another process chose, and that may be anything.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

// For reading. It never opens a FIFO or a device, which might wait: errno is then ENOEXEC.
static inline int plain_file_open(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return -1;
    }
    errno = S_ISDIR(status.st_mode) ? EISDIR : ENOEXEC;
    return S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
}
