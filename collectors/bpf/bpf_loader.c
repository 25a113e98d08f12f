#include "collectors/bpf/loader.h"

#include "base/allocate.h"
#include "base/clock.h"
#include "base/heap.h"
#include "base/privileges.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char kernel_types_path[] = "/sys/kernel/btf/vmlinux";

static const ino_t initial_pid_namespace = 0xeffffffc;

enum { BATCH_BYTES = 256 << 10 };

bool bpf_check(Error *error)
{
    if (getenv("USETOP_BPF_LOG") == NULL) {
        libbpf_set_print(NULL);
    }
    if (!privileges_have(CAP_SYS_ADMIN) &&
        !(privileges_have(CAP_BPF) && privileges_have(CAP_PERFMON))) {
        errno = EPERM;
        return fail(error, "this probe needs root, or CAP_BPF and CAP_PERFMON");
    }
    return access(kernel_types_path, R_OK) == 0 ||
           fail(error, "this probe needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF): %s: %m",
                kernel_types_path);
}

bool bpf_check_recent(Error *error)
{
    if (!bpf_check(error)) {
        return false;
    }
    if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_RAW_TRACEPOINT, BPF_FUNC_loop, NULL) == 0) {
        errno = ENOSYS;
        return fail(error, "this probe needs Linux 5.18 or later");
    }
    return true;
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

static uint32_t own_pid_namespace(void)
{
    struct stat status;
    const bool is_nested =
        stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != initial_pid_namespace;
    return is_nested ? (uint32_t)status.st_ino : 0;
}

static void describe_surroundings(const struct bpf_object *object)
{
    struct bpf_map *map = bpf_object__find_map_by_name(object, ".rodata.surroundings");
    if (map != NULL) {
        const int64_t tick_nanoseconds = nanoseconds_per_tick((uint32_t)sysconf(_SC_CLK_TCK));
        const Surroundings surroundings = {own_pid_namespace(), (uint32_t)tick_nanoseconds};
        bpf_map__set_initial_value(map, &surroundings, sizeof surroundings);
    }
}

bool bpf_load(struct bpf_object_skeleton *skeleton, Error *error)
{
    describe_surroundings(*skeleton->obj);
    const int status = bpf_object__load_skeleton(skeleton);
    heap_trim(); // libbpf read the kernel's types, which take megabytes.
    if (status != 0) {
        errno = -status;
        return explain_refusal("load", error);
    }
    return bpf_object__attach_skeleton(skeleton) == 0 || explain_refusal("attach", error);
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

// In batches, which unlike a walk from key to key do not start again when an entry is deleted.
static void visit_in_batches(const struct bpf_map *map, typeof(bpf_map_lookup_batch) *take_batch,
                             MapVisitor visit, void *context)
{
    const size_t key_bytes = bpf_map__key_size(map);
    const size_t value_bytes = bpf_map__value_size(map);
    const uint32_t room = (uint32_t)(BATCH_BYTES / (key_bytes + value_bytes)) + 16;
    char *keys = allocate(room * key_bytes);
    char *values = allocate(room * value_bytes);
    uint64_t cursor = 0;
    for (int status = 0; status == 0;) {
        uint32_t count = room;
        status = take_batch(bpf_map__fd(map), &cursor, &cursor, keys, values, &count, NULL);
        for (size_t index = 0; index < count && (status == 0 || status == -ENOENT); index++) {
            visit(keys + index * key_bytes, values + index * value_bytes, context);
        }
    }
    free(keys);
    free(values);
}

void bpf_map_visit(const struct bpf_map *map, MapVisitor visit, void *context)
{
    visit_in_batches(map, bpf_map_lookup_batch, visit, context);
}

void bpf_map_drain(const struct bpf_map *map, MapVisitor visit, void *context)
{
    visit_in_batches(map, bpf_map_lookup_and_delete_batch, visit, context);
}

int bpf_iterator_open(const struct bpf_link *link)
{
    return bpf_iter_create(bpf_link__fd(link));
}

bool bpf_iterator_run(const struct bpf_link *link, Error *error)
{
    const int tasks = bpf_iterator_open(link);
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
