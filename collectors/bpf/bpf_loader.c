#include "collectors/bpf/loader.h"

#include "base/allocate.h"
#include "base/clock.h"
#include "base/heap.h"
#include "base/pid_namespace.h"
#include "base/privileges.h"
#include "base/span.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char kernel_types_path[] = "/sys/kernel/btf/vmlinux";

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

static void describe_surroundings(const struct bpf_object *object)
{
    struct bpf_map *map = bpf_object__find_map_by_name(object, ".rodata.surroundings");
    if (map != NULL) {
        const int64_t tick_nanoseconds = nanoseconds_per_tick((uint32_t)sysconf(_SC_CLK_TCK));
        const Surroundings surroundings = {
            .pid_namespace = own_pid_namespace(),
            .nanoseconds_per_tick = (uint32_t)tick_nanoseconds,
            .page_bytes = (uint32_t)getpagesize(),
            .has_task_helpers =
                bpf_kernel_has_helper(BPF_PROG_TYPE_SOCKET_FILTER, BPF_FUNC_task_pt_regs),
        };
        bpf_map__set_initial_value(map, &surroundings, sizeof surroundings);
    }
}

// See COUNT_ARGUMENTS in program.bpf.h.
static void count_arguments(const struct bpf_object *object)
{
    for (struct bpf_map *map = NULL; (map = bpf_object__next_map(object, map)) != NULL;) {
        Span tracepoint = span_of(bpf_map__name(map));
        if (span_take_prefix(&tracepoint, ".rodata.arguments.")) {
            const uint32_t count = bpf_tracepoint_arguments(tracepoint.bytes);
            bpf_map__set_initial_value(map, &count, sizeof count);
        }
    }
}

static bool takes_pointers(const struct btf *types, const struct btf_type *function)
{
    const struct btf_type *prototype = btf__type_by_id(types, function->type);
    for (size_t index = 0; index < btf_vlen(prototype); index++) {
        const int id = btf__resolve_type(types, btf_params(prototype)[index].type);
        if (id > 0 && btf_is_ptr(btf__type_by_id(types, (uint32_t)id))) {
            return true;
        }
    }
    return false;
}

// The verifier walks a global function once, and a static one at each call. One that knows no
// callbacks may be too old to take a pointer into a global function, and gets those as static.
static void hide_functions_of_pointers(const struct bpf_object *object)
{
    const struct btf *types = bpf_object__btf(object);
    if (bpf_kernel_has_helper(BPF_PROG_TYPE_SOCKET_FILTER, BPF_FUNC_for_each_map_elem)) {
        return;
    }
    for (uint32_t id = 1; id < btf__type_cnt(types); id++) {
        struct btf_type *type = (struct btf_type *)btf__type_by_id(types, id);
        if (btf_is_func(type) && takes_pointers(types, type) &&
            bpf_object__find_program_by_name(object, btf__name_by_offset(types, type->name_off)) ==
                NULL) {
            type->info -= btf_vlen(type); // That holds its linkage, and 0 is static.
        }
    }
}

bool bpf_load(struct bpf_object_skeleton *skeleton, Error *error)
{
    describe_surroundings(*skeleton->obj);
    count_arguments(*skeleton->obj);
    hide_functions_of_pointers(*skeleton->obj);
    bpf_kernel_types_forget();
    const int status = bpf_object__load_skeleton(skeleton);
    heap_trim(); // libbpf read the kernel's types, which take megabytes.
    if (status != 0) {
        errno = -status;
        return explain_refusal("load", error);
    }
    return bpf_object__attach_skeleton(skeleton) == 0 || explain_refusal("attach", error);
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
