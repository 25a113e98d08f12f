#include "collectors/probes/why/throttling.h"

#include "base/clock.h"
#include "collectors/reading/mounts.h"
#include "tables/cgroup_path.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

// The first version of cgroups counts in nanoseconds, and the second in microseconds.
static bool read_throttled(KernelFiles *files, const char *path, uint64_t *nanoseconds)
{
    Span text;
    if (!kernel_read(files, &text, "%s", path)) {
        return false;
    }
    if (span_find_number(text, "throttled_usec ", nanoseconds)) {
        *nanoseconds *= NANOSECONDS_PER_MICROSECOND;
        return true;
    }
    return span_find_number(text, "throttled_time ", nanoseconds);
}

static const Mount *cpu_hierarchy(const Mounts *mounts)
{
    const Mount *unified = NULL;
    for (size_t index = 0; index < mounts->list.count; index++) {
        const Mount *mount = &mounts->list.items[index];
        if (strcmp(mount->type, "cgroup") == 0 && mount_has_option(mount, "cpu")) {
            return mount;
        }
        unified = unified == NULL && strcmp(mount->type, "cgroup2") == 0 ? mount : unified;
    }
    return unified;
}

static void add_limits(CpuLimits *limits, KernelFiles *files, const Mount *mount, Span path)
{
    const size_t skipped = strcmp(mount->root, "/") == 0 ? 0 : strlen(mount->root);
    for (; path.length > 0 && cgroup_path_is_under(path, span_of(mount->root));
         path = cgroup_parent_path(path)) {
        CpuLimit limit = {format_string("%s%.*s/cpu.stat", mount->point + 1,
                                        (int)(path.length - skipped), path.bytes + skipped)};
        if (read_throttled(files, limit.statistics_path, &limit.first_nanoseconds)) {
            limit.cgroup = format_string("%.*s", (int)path.length, path.bytes);
            ARRAY_PUSH(limits, limit);
        } else {
            free(limit.statistics_path);
        }
    }
}

CpuLimits cpu_limits_find(KernelFiles *files, pid_t pid)
{
    CpuLimits limits = {};
    Mounts mounts = {};
    mounts_read_of_process(&mounts, files, getpid());
    const Mount *mount = cpu_hierarchy(&mounts);
    Span text;
    if (mount != NULL && kernel_read(files, &text, "proc/%d/cgroup", pid)) {
        char *lines = copy_string(text.bytes);
        add_limits(&limits, files, mount, cgroup_path_for(span_of(lines), "cpu"));
        free(lines);
    }
    mounts_free(&mounts);
    return limits;
}

void cpu_limits_free(CpuLimits *limits)
{
    for (size_t index = 0; index < limits->count; index++) {
        free(limits->items[index].statistics_path);
        free(limits->items[index].cgroup);
    }
    free(limits->items);
}

Throttling cpu_limits_throttling(const CpuLimits *limits, KernelFiles *files)
{
    Throttling longest = {};
    for (size_t index = 0; index < limits->count; index++) {
        const CpuLimit *limit = &limits->items[index];
        uint64_t total = 0;
        if (read_throttled(files, limit->statistics_path, &total) &&
            total > limit->first_nanoseconds + longest.nanoseconds) {
            longest = (Throttling){limit->cgroup, total - limit->first_nanoseconds};
        }
    }
    return longest;
}

// The kernel counts once for each CPU, however many threads wait there.
int64_t throttled_part(Throttling throttling, int64_t queued_nanoseconds, size_t threads)
{
    const double threads_per_cpu = (double)threads / (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (int64_t)fmin((double)queued_nanoseconds,
                         (double)throttling.nanoseconds * fmax(1, threads_per_cpu));
}
