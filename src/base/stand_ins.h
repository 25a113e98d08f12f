// What the sources take for granted, and musl, glibc before 2.36 or older kernel headers may lack.
// Only on those systems does configure have it included, before everything else. Functions are
// replaced whether or not they exist, so that all of those systems run the same code.
#pragma once

// Some releases of musl declare it twice, in ways that conflict in C23.
#define basename basename_of_string_h
#include <string.h>
#undef basename

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/fanotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// System calls since Linux 5.1 have one number on every architecture that usetop supports.
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif
#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif
#ifndef SYS_faccessat2
#define SYS_faccessat2 439
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif

#ifndef FAN_MARK_FILESYSTEM
#define FAN_MARK_FILESYSTEM 0x100
#endif
#ifndef FAN_REPORT_FID
#define FAN_REPORT_FID 0x200
struct fanotify_event_info_fid {
    uint32_t header;
    int32_t fsid[2];
};
#endif

#ifndef ACCESSPERMS
#define ACCESSPERMS 0777
#endif

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                        \
    ({                                                  \
        long retried_result;                            \
        do {                                            \
            retried_result = (long)(call);              \
        } while (retried_result < 0 && errno == EINTR); \
        retried_result;                                 \
    })
#endif

#define gettid() ((pid_t)syscall(SYS_gettid))

// `condition_init` has chosen the clock.
#define pthread_cond_clockwait(condition, lock, clock, until) \
    pthread_cond_timedwait(condition, lock, until)

// GNU's, which never writes to the path.
#undef basename
#define basename stand_in_basename
static inline char *basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (char *)(slash != NULL ? slash + 1 : path);
}

// glibc takes these from the kernel's header where it can, and musl defines them itself.
#ifndef STATX_TYPE
#include <linux/stat.h>
#endif
#ifndef STATX_MNT_ID
#define STATX_MNT_ID 0x1000U
#endif
#ifndef AT_STATX_DONT_SYNC
#define AT_STATX_DONT_SYNC 0x4000
#endif

// As Linux 5.8 has it.
#define statx stand_in_statx
struct statx {
    uint32_t stx_mask, stx_blksize;
    uint64_t stx_attributes;
    uint32_t stx_nlink, stx_uid, stx_gid;
    uint16_t stx_mode, stx_padding;
    uint64_t stx_ino, stx_size, stx_blocks, stx_attributes_mask;
    struct statx_timestamp stx_atime, stx_btime, stx_ctime, stx_mtime;
    uint32_t stx_rdev_major, stx_rdev_minor, stx_dev_major, stx_dev_minor;
    uint64_t stx_mnt_id;
    uint64_t stx_spare[13];
};
static_assert(sizeof(struct statx) == 256);

static inline int statx(int directory, const char *path, int flags, unsigned wanted,
                        struct statx *status)
{
    return (int)syscall(SYS_statx, directory, path, flags, wanted, status);
}
