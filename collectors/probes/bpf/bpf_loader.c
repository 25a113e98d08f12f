#include "collectors/probes/bpf/loader.h"

#include "base/heap.h"
#include "base/privileges.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char kernel_types_path[] = "/sys/kernel/btf/vmlinux";
static const ino_t initial_pid_namespace = 0xeffffffc;

enum { MOST_LISTINGS = 4, BATCH_BYTES = 256 << 10 };

bool bpf_probe_check(Error *error)
{
    if (getenv("USETOP_BPF_LOG") == NULL) {
        libbpf_set_print(NULL);
    }
    if (!privileges_have(CAP_SYS_ADMIN) &&
        !(privileges_have(CAP_BPF) && privileges_have(CAP_PERFMON))) {
        return fail(error, "this probe needs root, or CAP_BPF and CAP_PERFMON");
    }
    return access(kernel_types_path, R_OK) == 0 ||
           fail(error, "this probe needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF): %s: %m",
                kernel_types_path);
}

bool bpf_task_probe_check(Error *error)
{
    return bpf_probe_check(error) &&
           (libbpf_probe_bpf_helper(BPF_PROG_TYPE_RAW_TRACEPOINT, BPF_FUNC_loop, NULL) != 0 ||
            fail(error, "this probe needs Linux 5.18 or later"));
}

bool bpf_kernel_is_before(unsigned major, unsigned minor, unsigned patch)
{
    struct utsname system;
    uname(&system);
    char release[48];
    snprintf(release, sizeof release, "%u.%u.%u", major, minor, patch);
    return strverscmp(system.release, release) < 0;
}

bool bpf_kernel_has_cookies(void)
{
    return !bpf_kernel_is_before(5, 15, 0);
}

// Before Linux 6.1, a map that allocates inside the scheduler can deadlock the machine.
static void preallocate_if_needed(const struct bpf_object *object)
{
    if (!bpf_kernel_is_before(6, 1, 0)) {
        return;
    }
    for (struct bpf_map *map = NULL; (map = bpf_object__next_map(object, map)) != NULL;) {
        if (bpf_map__type(map) == BPF_MAP_TYPE_HASH) {
            bpf_map__set_map_flags(map, bpf_map__map_flags(map) & ~(uint32_t)BPF_F_NO_PREALLOC);
        }
    }
}

static uint32_t own_pid_namespace(void)
{
    struct stat status;
    const bool is_nested =
        stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != initial_pid_namespace;
    return is_nested ? (uint32_t)status.st_ino : 0;
}

static bool has_family(const ProbeTarget *target)
{
    return target->pid != 0 && target->tid == 0;
}

static void describe_target(struct bpf_object *object, const ProbeTarget *target)
{
    const TargetSettings settings = {(uint32_t)target->pid, (uint32_t)target->tid,
                                     own_pid_namespace()};
    bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.target"), &settings,
                               sizeof settings);
    bpf_program__set_autoload(bpf_object__find_program_by_name(object, "target_follow_fork"),
                              has_family(target));
    bpf_program__set_autoload(bpf_object__find_program_by_name(object, "target_follow_exec"),
                              target->awaits_exec);
    if (has_family(target)) {
        bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "target_pages"),
                                 TARGET_MOST_PIDS / TARGET_PIDS_PER_PAGE);
    }
}

// Through a mapping, since an update of the whole page would undo what a fork writes meanwhile.
static bool follow(int pages, pid_t pid, bool *was_new)
{
    const size_t page_bytes = (size_t)getpagesize();
    const size_t place = (size_t)pid % page_bytes;
    uint8_t *marks =
        mmap(NULL, page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, pages, pid - (off_t)place);
    if (marks == MAP_FAILED) {
        return false;
    }
    *was_new = *was_new || marks[place] == 0;
    marks[place] = 1;
    munmap(marks, page_bytes);
    return true;
}

// A descendant may fork between being listed and being followed, so they are listed until no new
// one turns up.
static bool follow_family(const struct bpf_object *object, const ProbeTarget *target)
{
    const int pages = bpf_object__find_map_fd_by_name(object, "target_pages");
    bool has_new = false;
    bool is_followed = follow(pages, target->pid, &has_new);
    for (int listing = 0; is_followed && has_new && listing < MOST_LISTINGS; listing++) {
        PidList pids = {};
        probe_target_processes(target, &pids);
        has_new = false;
        for (size_t index = 0; is_followed && index < pids.count; index++) {
            is_followed = follow(pages, pids.items[index], &has_new);
        }
        free(pids.items);
    }
    return is_followed;
}

static bool explain_refusal(const char *step, Error *error)
{
    if (errno == EPERM) {
        return fail(error, "the kernel does not permit BPF here: it takes root outside any user "
                           "namespace, with no seccomp filter or lockdown in the way");
    }
    return fail(error,
                "this kernel cannot %s the probe's BPF program: %m (USETOP_BPF_LOG=1 shows why)",
                step);
}

bool bpf_probe_start(struct bpf_object_skeleton *skeleton, const ProbeTarget *target, Error *error)
{
    describe_target(*skeleton->obj, target);
    preallocate_if_needed(*skeleton->obj);
    if (bpf_object__load_skeleton(skeleton) != 0) {
        return explain_refusal("load", error);
    }
    heap_trim(); // libbpf read the kernel's types, which take megabytes.
    if (bpf_object__attach_skeleton(skeleton) != 0) {
        return explain_refusal("attach", error);
    }
    return !has_family(target) || target->awaits_exec || follow_family(*skeleton->obj, target) ||
           fail(error, "cannot aim the probe at process %d: %m", target->pid);
}

// In batches, which unlike a walk from key to key do not start again when an entry is deleted.
void bpf_map_visit(const struct bpf_map *map,
                   void (*visit)(const void *key, const void *value, void *context), void *context)
{
    const size_t key_bytes = bpf_map__key_size(map);
    const size_t value_bytes = bpf_map__value_size(map);
    const uint32_t room = (uint32_t)(BATCH_BYTES / (key_bytes + value_bytes)) + 16;
    char *keys = allocate(room * key_bytes);
    char *values = allocate(room * value_bytes);
    uint64_t cursor = 0;
    for (int status = 0; status == 0;) {
        uint32_t count = room;
        status =
            bpf_map_lookup_batch(bpf_map__fd(map), &cursor, &cursor, keys, values, &count, NULL);
        for (size_t index = 0; index < count && (status == 0 || status == -ENOENT); index++) {
            visit(keys + index * key_bytes, values + index * value_bytes, context);
        }
    }
    free(keys);
    free(values);
}

bool bpf_iterator_run(const struct bpf_link *link, Error *error)
{
    const int tasks = bpf_iter_create(bpf_link__fd(link));
    if (tasks < 0) {
        return fail(error, "cannot list the runnable threads: %m");
    }
    bpf_iterator_read(tasks, &(char){}, 1);
    close(tasks);
    return true;
}

bool bpf_iterator_read(int iterator, void *out, size_t bytes)
{
    for (size_t taken = 0; taken < bytes;) {
        const ssize_t count = read(iterator, (char *)out + taken, bytes - taken);
        // It says EAGAIN after many tasks with no output.
        if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
            return false;
        }
        taken += count > 0 ? (size_t)count : 0;
    }
    return true;
}
