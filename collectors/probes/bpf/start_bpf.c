#include "collectors/probes/bpf/start.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_LISTINGS = 4 };

// Where BPF has no allocator of its own, a map that allocates inside the scheduler can deadlock the
// machine.
static void preallocate_if_needed(const struct bpf_object *object)
{
    if (bpf_kernel_knows("bpf_mem_alloc")) {
        return;
    }
    for (struct bpf_map *map = NULL; (map = bpf_object__next_map(object, map)) != NULL;) {
        if (bpf_map__type(map) == BPF_MAP_TYPE_HASH) {
            bpf_map__set_map_flags(map, bpf_map__map_flags(map) & ~(uint32_t)BPF_F_NO_PREALLOC);
        }
    }
}

static bool has_family(const ProbeTarget *target)
{
    return target->pid != 0 && target->tid == 0;
}

static void describe_target(struct bpf_object *object, const ProbeTarget *target)
{
    const TargetSettings settings = {(uint32_t)target->pid, (uint32_t)target->tid};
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

bool bpf_probe_start(struct bpf_object_skeleton *skeleton, const ProbeTarget *target, Error *error)
{
    describe_target(*skeleton->obj, target);
    preallocate_if_needed(*skeleton->obj);
    if (!bpf_load(skeleton, error)) {
        return false;
    }
    return !has_family(target) || target->awaits_exec || follow_family(*skeleton->obj, target) ||
           fail(error, "cannot aim the probe at process %d: %m", target->pid);
}
