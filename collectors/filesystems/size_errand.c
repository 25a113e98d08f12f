#include "collectors/filesystems/size_errand.h"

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

static void ask(Errand *errand)
{
    SizeErrand *request = (SizeErrand *)errand;
    request->has_begun = true;
    request->error_number = statfs(request->path, &request->size) == 0 ? 0 : errno;
}

static void ask_and_try(Errand *errand)
{
    SizeErrand *request = (SizeErrand *)errand;
    ask(errand);
    struct stat status;
    request->is_shut_down = stat(request->path, &status) != 0 && errno == EIO;
}

// It must not hold the terminal or a pipe open if it outlives usetop.
static int ask_as_child(void *errand)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
#ifdef SYS_close_range
    syscall(SYS_close_range, 0, ~0U, 0);
#endif
    ask(errand);
    return 0;
}

// Once a FUSE daemon has read a request, not even SIGKILL ends the wait for its answer, and a
// process cannot exit while one of its threads waits so. Waiting for a child can be ended.
static void ask_through_child(Errand *errand)
{
    char *stack = allocate(CHILD_STACK_BYTES);
    const pid_t child =
        clone(ask_as_child, stack + CHILD_STACK_BYTES, CLONE_VM | CLONE_VFORK, errand);
    if (child > 0) {
        waitpid(child, NULL, (int)__WCLONE);
    }
    free(stack);
}

SizeErrand *size_errand_new(Key key, const char *path, Caution caution)
{
    static void (*const ways[])(Errand *) = {
        [CAUTION_NONE] = ask,
        [CAUTION_MAY_NEVER_END] = ask_through_child,
        [CAUTION_MAY_BE_SHUT_DOWN] = ask_and_try,
    };
    const size_t path_bytes = strlen(path) + 1;
    SizeErrand *request = allocate_zeroed(1, sizeof *request + path_bytes);
    request->errand.run = ways[caution];
    request->key = key;
    request->error_number = EINTR;
    memcpy(request->path, path, path_bytes);
    return request;
}

void size_errand_fill(const SizeErrand *answer, Row *row)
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
