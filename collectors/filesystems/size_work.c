#include "collectors/filesystems/size_work.h"

#include "base/allocate.h"
#include "tables/filesystem.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_STACK_BYTES = 64 * 1024 };

static void ask(WorkItem *work)
{
    SizeWork *request = (SizeWork *)work;
    request->has_begun = true;
    request->error_number = statfs(request->path, &request->size) == 0 ? 0 : errno;
}

static void ask_and_try(WorkItem *work)
{
    SizeWork *request = (SizeWork *)work;
    ask(work);
    struct stat status;
    request->is_shut_down = stat(request->path, &status) != 0 && errno == EIO;
}

// It must not hold the terminal or a pipe open if it outlives usetop.
static int ask_as_child(void *work)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    syscall(SYS_close_range, 0, ~0U, 0);
    ask(work);
    return 0;
}

// Once a FUSE daemon has read a request, not even SIGKILL ends the wait for its answer, and a
// process cannot exit while one of its threads waits so. Waiting for a child can be ended.
static void ask_through_child(WorkItem *work)
{
    char *stack = allocate(CHILD_STACK_BYTES);
    const pid_t child =
        clone(ask_as_child, stack + CHILD_STACK_BYTES, CLONE_VM | CLONE_VFORK, work);
    if (child > 0) {
        waitpid(child, NULL, (int)__WCLONE);
    }
    free(stack);
}

SizeWork *size_work_new(Key key, const char *path, Hazard hazard)
{
    static void (*const ways[])(WorkItem *) = {
        [HAZARD_NONE] = ask,
        [HAZARD_MAY_NEVER_END] = ask_through_child,
        [HAZARD_MAY_BE_SHUT_DOWN] = ask_and_try,
    };
    const size_t path_bytes = strlen(path) + 1;
    SizeWork *request = allocate_zeroed(1, sizeof *request + path_bytes);
    request->work.run = ways[hazard];
    request->key = key;
    request->error_number = EINTR;
    memcpy(request->path, path, path_bytes);
    return request;
}

void size_work_fill(const SizeWork *answer, Row *row)
{
    const struct statfs *size = &answer->size;
    const uint64_t unit = (uint64_t)(size->f_frsize != 0 ? size->f_frsize : size->f_bsize);
    const uint64_t used = size->f_blocks > size->f_bfree ? size->f_blocks - size->f_bfree : 0;
    row_set(row, FILESYSTEM_SIZE, size->f_blocks * unit);
    row_set(row, FILESYSTEM_USED, used * unit);
    row_set(row, FILESYSTEM_AVAILABLE, size->f_bavail * unit);
    if (size->f_files > 0 && size->f_files >= size->f_ffree) {
        row_set(row, FILESYSTEM_INODES_USED, size->f_files - size->f_ffree);
        row_set(row, FILESYSTEM_INODES_FREE, size->f_ffree);
    }
}
