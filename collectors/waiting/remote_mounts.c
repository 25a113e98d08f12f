#include "collectors/waiting/remote_mounts.h"

#include <stdlib.h>

enum { REST_PER_COST = 200 };

const Mounts *mounts_of_process(MountsOfProcess *kept, KernelFiles *files, WatchedTask thread)
{
    kept->pace = kept->pid == thread.pid ? kept->pace : (Pace){};
    if (pace_begin(&kept->pace)) {
        mounts_forget(&kept->list);
        mounts_read_of_process(&kept->list, files, thread.tid);
        kept->pid = thread.pid;
        pace_end(&kept->pace, REST_PER_COST);
    }
    return &kept->list;
}

const Mount *remote_mount_at(const Mounts *mounts, const char *path)
{
    char *inside = format_string("%s/", path);
    const Mount *mount =
        strstr(inside, "/../") == NULL ? mount_that_holds(mounts, span_of(inside)) : NULL;
    free(inside);
    return mount != NULL && mount_is_remote(mount) ? mount : NULL;
}

const Mount *only_nfs_mount(const Mounts *mounts)
{
    const Mount *only = NULL;
    for (size_t index = 0; index < mounts->list.count; index++) {
        const Mount *mount = &mounts->list.items[index];
        if (is_nfs_type(mount->type)) {
            if (only != NULL && only->device != mount->device) {
                return NULL;
            }
            only = mount;
        }
    }
    return only;
}

char *mount_called(const Mount *mount)
{
    if (!is_nfs_type(mount->type)) {
        return format_string("%s %s", mount->type, mount->source);
    }
    Span export;
    const Span server = nfs_server_of(mount, &export);
    return format_string("NFS server %.*s", (int)server.length, server.bytes);
}
