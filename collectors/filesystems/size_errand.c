#include "collectors/filesystems/size_errand.h"

#include "base/allocate.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_STACK_BYTES = 64 * 1024 };

static void ask(Errand *errand)
{
    SizeErrand *request = (SizeErrand *)errand;
    request->error_number = statfs(request->path, &request->size) == 0 ? 0 : errno;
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
    if (child < 0) {
        ((SizeErrand *)errand)->error_number = errno;
    } else {
        waitpid(child, NULL, (int)__WCLONE);
    }
    free(stack);
}

SizeErrand *size_errand_new(Key key, const char *path, bool is_fuse)
{
    const size_t path_bytes = strlen(path) + 1;
    SizeErrand *request = allocate_zeroed(1, sizeof *request + path_bytes);
    request->errand.run = is_fuse ? ask_through_child : ask;
    request->key = key;
    request->error_number = EINTR;
    memcpy(request->path, path, path_bytes);
    return request;
}
