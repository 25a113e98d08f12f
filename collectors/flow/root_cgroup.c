#include "collectors/flow/root_cgroup.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/reading/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <pthread.h>
#include <sched.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

// Every other cgroup has this file.
bool is_root_cgroup(int cgroup)
{
    return faccessat(cgroup, "cgroup.type", F_OK, 0) != 0 && errno == ENOENT;
}

static bool is_cgroup(int directory)
{
    struct statfs filesystem;
    return fstatfs(directory, &filesystem) == 0 && filesystem.f_type == CGROUP2_SUPER_MAGIC;
}

// Keeps the first cgroup that it is offered, until it is offered the root.
static void offer(int *best, int directory)
{
    if (directory >= 0 && is_cgroup(directory) && (*best < 0 || is_root_cgroup(directory))) {
        const int worse = *best;
        *best = directory;
        directory = worse;
    }
    if (directory >= 0) {
        close(directory);
    }
}

static void offer_mounts_of(int *best, KernelFiles *files, pid_t pid)
{
    Mounts mounts = {};
    mounts_read_of_process(&mounts, files, pid);
    for (size_t index = 0; index < mounts.list.count; index++) {
        const Mount *mount = &mounts.list.items[index];
        if (!mount->is_hidden && strcmp(mount->type, "cgroup2") == 0) {
            offer(best, kernel_open(files, "proc/%d/root%s", pid, mount->point));
        }
    }
    mounts_free(&mounts);
}

typedef struct MountOutcome {
    int directory;
    int error_number;
} MountOutcome;

// A mount from the first cgroup namespace would reset the hierarchy's options for the whole
// machine, so this thread takes a namespace of its own. The mount is attached nowhere.
static void *mount_apart(void *context)
{
    MountOutcome *outcome = context;
    const int setup =
        unshare(CLONE_NEWCGROUP) == 0 ? (int)syscall(SYS_fsopen, "cgroup2", FSOPEN_CLOEXEC) : -1;
    const bool is_made =
        setup >= 0 && syscall(SYS_fsconfig, setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0;
    const int mount =
        is_made ? (int)syscall(SYS_fsmount, setup, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY) : -1;
    outcome->directory = mount >= 0 ? openat(mount, ".", O_RDONLY | O_CLOEXEC) : -1;
    outcome->error_number = errno;
    if (mount >= 0) {
        close(mount);
    }
    if (setup >= 0) {
        close(setup);
    }
    return NULL;
}

static int open_own_mount(void)
{
    MountOutcome outcome = {.directory = -1, .error_number = EAGAIN};
    pthread_t thread;
    if (pthread_create(&thread, NULL, mount_apart, &outcome) == 0) {
        pthread_join(thread, NULL);
    }
    errno = outcome.error_number;
    return outcome.directory;
}

// The first mount since boot adds this line to every process's file for good, which misleads
// programs that tell the version of cgroups by it.
static bool was_ever_mounted(KernelFiles *files)
{
    Span cgroups;
    Span path;
    return kernel_read(files, &cgroups, "proc/self/cgroup") &&
           span_find_line(cgroups, "0::", &path);
}

static int open_unmounted(KernelFiles *files, Error *error)
{
    if (!was_ever_mounted(files)) {
        errno = ENOENT;
        fail(error, "cgroup2 has never been mounted, and a mount would change /proc/PID/cgroup");
        return -1;
    }
    const int directory = open_own_mount();
    if (directory < 0) {
        fail(error, "cgroup2 is not mounted, and usetop cannot mount it for itself: %m");
    }
    return directory;
}

// `ip netns exec` hides the mount, and a container has only its own part, but init may see it all.
int root_cgroup_open(Collection *collection, Error *error)
{
    int best = -1;
    offer_mounts_of(&best, collection->files, getpid());
    if (best < 0 || !is_root_cgroup(best)) {
        offer_mounts_of(&best, collection->files, 1);
    }
    return best >= 0 ? best : open_unmounted(collection->files, error);
}
