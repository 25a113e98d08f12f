#include "collectors/io/sync_hooks.h"

#include "base/clock.h"
#include "collectors/bpf/loader.h"

#include "collectors/io/io.skel.h"

#include <stdatomic.h>
#include <stdlib.h>

// The hooks on the ends of calls slow every system call a little. They stay this long after the
// start, and after a sync that needed them.
static const int64_t first_stay_nanoseconds = NANOSECONDS_PER_SECOND / 2;
static const int64_t later_stay_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

typedef struct Hook {
    const char *tracepoint;
    const char *program;
} Hook;

// A kernel has only some of these, and those of a filesystem only once its module is loaded.
static const Hook filesystem_hooks[] = {
    {"ext4_sync_file_exit", "sync_ended"},       {"f2fs_sync_file_exit", "sync_ended"},
    {"ext4_sync_file_enter", "file_sync_began"}, {"btrfs_sync_file_enter", "file_sync_began"},
    {"btrfs_sync_file", "file_sync_began"},      {"f2fs_sync_file_enter", "inode_sync_began"},
    {"xfs_file_fsync", "xfs_sync_began"},        {"xfs_dir_fsync", "xfs_sync_began"},
};

static const Hook call_end_hooks[] = {
    {"sys_exit", "sync_ended"},
    {"io_uring_complete", "sync_ended"},
};

struct SyncHooks {
    struct io_bpf *program;
    struct bpf_link *filesystem_links[LENGTH_OF(filesystem_hooks)];
    struct bpf_link *call_end_links[LENGTH_OF(call_end_hooks)];
    int64_t call_ends_until_nanoseconds;
    bool mounts_need_call_ends;
};

static void attach(const struct io_bpf *program, const Hook hooks[], struct bpf_link *links[],
                   size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (links[index] == NULL) {
            links[index] = bpf_program__attach_raw_tracepoint(
                bpf_object__find_program_by_name(program->obj, hooks[index].program),
                hooks[index].tracepoint);
        }
    }
}

static void detach(struct bpf_link *links[], size_t count)
{
    for (size_t index = 0; index < count; index++) {
        bpf_link__destroy(links[index]);
        links[index] = NULL;
    }
}

SyncHooks *sync_hooks_new(struct io_bpf *program)
{
    SyncHooks *hooks = NEW(SyncHooks);
    hooks->program = program;
    hooks->call_ends_until_nanoseconds = clock_uptime_nanoseconds() + first_stay_nanoseconds;
    return hooks;
}

void sync_hooks_free(SyncHooks *hooks)
{
    if (hooks != NULL) {
        detach(hooks->filesystem_links, LENGTH_OF(filesystem_hooks));
        detach(hooks->call_end_links, LENGTH_OF(call_end_hooks));
        free(hooks);
    }
}

void sync_hooks_follow_mounts(SyncHooks *hooks, const Mounts *mounts)
{
    attach(hooks->program, filesystem_hooks, hooks->filesystem_links, LENGTH_OF(filesystem_hooks));
    hooks->mounts_need_call_ends = false;
    for (size_t index = 0; index < mounts->list.count; index++) {
        const char *type = mounts->list.items[index].type;
        hooks->mounts_need_call_ends |= strcmp(type, "xfs") == 0 || strcmp(type, "btrfs") == 0;
    }
}

void sync_hooks_update(SyncHooks *hooks)
{
    struct io_bpf__bss *shared = hooks->program->bss;
    const int64_t now = clock_uptime_nanoseconds();
    if (shared->needs_call_ends || hooks->mounts_need_call_ends) {
        shared->needs_call_ends = false;
        hooks->call_ends_until_nanoseconds = now + later_stay_nanoseconds;
    }
    if (now <= hooks->call_ends_until_nanoseconds) {
        attach(hooks->program, call_end_hooks, hooks->call_end_links, LENGTH_OF(call_end_hooks));
        shared->sees_call_ends = hooks->call_end_links[0] != NULL;
        return;
    }
    // A sync that is open has to end first.
    shared->sees_call_ends = false;
    atomic_thread_fence(memory_order_seq_cst);
    if (shared->open_syncs == 0) {
        detach(hooks->call_end_links, LENGTH_OF(call_end_hooks));
    }
}
