#include "collectors/containers/host.h"

#include "base/privileges.h"
#include "collectors/containers/places.h"
#include "collectors/reading/kernel_files.h"
#include "tables/cgroup_path.h"

#include <linux/capability.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const joined_kinds[] = {"net", "uts", "ipc", "cgroup"};

// These are set before any thread starts.
static int host_mounts = -1;
static int own_namespaces[LENGTH_OF(joined_kinds)];

bool has_container_mark(KernelFiles *files)
{
    return kernel_path_exists(files, ".dockerenv") ||
           kernel_path_exists(files, "run/.containerenv");
}

static bool differs_from_init(KernelFiles *files, const char *entry)
{
    struct stat own;
    struct stat init;
    return kernel_stat(files, &init, "proc/1/%s", entry) &&
           kernel_stat(files, &own, "proc/self/%s", entry) &&
           (own.st_dev != init.st_dev || own.st_ino != init.st_ino);
}

static char *cgroup_path_of(KernelFiles *files, const char *process)
{
    Span lines;
    const Span path = kernel_read(files, &lines, "proc/%s/cgroup", process)
                          ? cgroup_main_path(lines)
                          : span_of("");
    return format_string("%.*s", (int)path.length, path.bytes);
}

// A service with private mounts, or a chroot, is no container. And process 1 can be that of another
// container, whose processes this one shares.
static bool is_container_below_init(KernelFiles *files)
{
    char *own_path = cgroup_path_of(files, "self");
    char *init_path = cgroup_path_of(files, "1");
    const Span own = container_place_of(span_of(own_path)).container.text;
    const Span init = container_place_of(span_of(init_path)).container.text;
    const bool is_below =
        init.length == 0 || memmem(own_path, strlen(own_path), init.bytes, init.length) != NULL;
    const bool is_container =
        own.length > 0 || differs_from_init(files, "ns/cgroup") || has_container_mark(files);
    free(own_path);
    free(init_path);
    return is_container && is_below;
}

static void join(KernelFiles *files, size_t index)
{
    const int theirs = kernel_open(files, "proc/1/ns/%s", joined_kinds[index]);
    own_namespaces[index] = kernel_open(files, "proc/self/ns/%s", joined_kinds[index]);
    if (theirs >= 0) {
        setns(theirs, 0);
        close(theirs);
    }
}

bool host_visit(void)
{
    KernelFiles *files = geteuid() == 0 ? kernel_files_open("/") : NULL;
    if (files != NULL && differs_from_init(files, "ns/mnt") && differs_from_init(files, "root") &&
        privileges_have(CAP_SYS_ADMIN) && privileges_have(CAP_SYS_CHROOT) &&
        !differs_from_init(files, "ns/user") && is_container_below_init(files)) {
        host_mounts = kernel_open(files, "proc/1/ns/mnt");
    }
    for (size_t index = 0; host_is_visited() && index < LENGTH_OF(joined_kinds); index++) {
        join(files, index);
    }
    kernel_files_close(files);
    return host_is_visited();
}

bool host_is_visited(void)
{
    return host_mounts >= 0;
}

void host_join_mounts(void)
{
    if (host_is_visited() && unshare(CLONE_FS) == 0 && setns(host_mounts, CLONE_NEWNS) == 0) {
        kernel_note_own_mounts();
    }
}

void host_leave(void)
{
    for (size_t index = 0; host_is_visited() && index < LENGTH_OF(joined_kinds); index++) {
        setns(own_namespaces[index], 0);
    }
}
