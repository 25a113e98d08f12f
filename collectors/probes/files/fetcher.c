#include "collectors/probes/files/fetcher.h"

#include "collectors/probes/files/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 << 10, MOST_COPIED_BYTES = 1 << 30, ZFS_MAGIC = 0x2fc12fc1 };

typedef struct FileCopy {
    int channel;
    int source;
    int copy;
    uint64_t bytes;
} FileCopy;

// Keeps errno.
static int close_as_failure(int descriptor)
{
    const int error_number = errno;
    close(descriptor);
    errno = error_number;
    return -1;
}

static int find(const FetchRequest *request)
{
    const int handle = open(request->path, O_PATH | (request->refuses_link ? O_NOFOLLOW : 0));
    struct stat status;
    if (handle < 0) {
        return -1;
    }
    if (fstat(handle, &status) != 0) {
        return close_as_failure(handle);
    }
    errno = S_ISDIR(status.st_mode) ? EISDIR : ENOEXEC;
    return S_ISREG(status.st_mode) ? handle : close_as_failure(handle);
}

// Overlays and images are not: what lies under them can be any filesystem.
static bool is_on_local_disk(int descriptor)
{
    static const uint32_t kinds[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
        ZFS_MAGIC,        TMPFS_MAGIC,     RAMFS_MAGIC,
    };
    struct statfs filesystem = {};
    fstatfs(descriptor, &filesystem);
    for (size_t index = 0; index < LENGTH_OF(kinds); index++) {
        if ((uint32_t)filesystem.f_type == kinds[index]) {
            return true;
        }
    }
    return false;
}

static bool is_in_proc(int descriptor)
{
    struct statfs filesystem = {};
    return fstatfs(descriptor, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

// As much of the range as there is, to the copy's present offset. A process's memory ends with an
// error.
static bool copy_range(FileCopy *copying, FileRange range)
{
    static char chunk[CHUNK_BYTES];
    for (uint64_t done = 0; done < range.bytes;) {
        const size_t wanted = (size_t)MIN(sizeof chunk, range.bytes - done);
        const ssize_t count = pread(copying->source, chunk, wanted, (off_t)(range.offset + done));
        if (count <= 0) {
            return count == 0 || (done > 0 && is_in_proc(copying->source));
        }
        done += (uint64_t)count;
        copying->bytes += (uint64_t)count;
        errno = EFBIG;
        if (copying->bytes > MOST_COPIED_BYTES ||
            !span_write((Span){chunk, (size_t)count}, copying->copy) ||
            !channel_send(copying->channel, &(FetchAnswer){EINPROGRESS}, sizeof(FetchAnswer), -1)) {
            return false;
        }
    }
    return true;
}

static bool copy_elf(FileCopy *copying, ElfParts parts)
{
    struct stat status;
    bool is_copied =
        fstat(copying->source, &status) == 0 && ftruncate(copying->copy, status.st_size) == 0;
    FileRanges ranges = {};
    elf_parts_list(copying->source, parts, &ranges);
    for (size_t index = 0; is_copied && index < ranges.count; index++) {
        const FileRange range = ranges.items[index];
        is_copied = range.offset >= (uint64_t)status.st_size ||
                    (lseek(copying->copy, (off_t)range.offset, SEEK_SET) >= 0 &&
                     copy_range(copying, range));
    }
    free(ranges.items);
    return is_copied && lseek(copying->copy, 0, SEEK_SET) == 0;
}

static int fetch_content(int channel, const FetchRequest *request, int handle)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
    const int source = open(path, O_RDONLY | O_NONBLOCK);
    if (source < 0 || (request->kind == FETCH_ELF && is_on_local_disk(source))) {
        return source;
    }
    FileCopy copying = {channel, source, memfd_create("copy", 0)};
    const bool is_copied =
        copying.copy >= 0 && (request->kind == FETCH_ELF ? copy_elf(&copying, request->parts)
                                                         : copy_range(&copying, request->range));
    close_as_failure(source);
    return is_copied ? copying.copy : close_as_failure(copying.copy);
}

static void fetch(int channel, const FetchRequest *request, int handle)
{
    const int result =
        request->kind == FETCH_HANDLE ? find(request) : fetch_content(channel, request, handle);
    FetchAnswer answer = {};
    const bool has_failed = result < 0 || fstat(result, &answer.status) != 0;
    answer.error_number = has_failed ? errno : 0;
    channel_send(channel, &answer, sizeof answer, has_failed ? -1 : result);
    close(result);
}

void fetcher_serve(int channel)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    FetchRequest request;
    for (int handle = -1; channel_receive(channel, &request, sizeof request, &handle);) {
        if (request.kind == FETCH_WORK) {
            request.work(handle, request.message);
            channel_send(channel, &(FetchAnswer){}, sizeof(FetchAnswer), -1);
        } else {
            fetch(channel, &request, handle);
        }
        close(handle);
    }
}
