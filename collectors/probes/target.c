#include "collectors/probes/target.h"

#include "base/key_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// A number in a task's status file; 0 once the task is gone.
static pid_t status_id(pid_t id, const char *key)
{
    Buffer text = {};
    uint64_t number = 0;
    if (process_file_read(id, "status", &text)) {
        span_find_number(buffer_span(&text), key, &number);
    }
    buffer_free(&text);
    return (pid_t)number;
}

bool probe_target_find(pid_t id, ProbeTarget *target, Error *error)
{
    const pid_t pid = status_id(id, "Tgid:");
    if (pid == 0) {
        return fail(error, "there is no process %d", id);
    }
    *target = (ProbeTarget){.pid = pid, .tid = pid == id ? 0 : id};
    return true;
}

// From each parent to the PidList of its children. usetop itself is left out.
static KeyMap read_families(void)
{
    PidList all = {};
    processes_list(&all);
    KeyMap families = {};
    for (size_t index = 0; index < all.count; index++) {
        const Key parent = {(uint64_t)status_id(all.items[index], "PPid:")};
        PidList *children = key_map_get_or_add(&families, parent, sizeof *children);
        if (all.items[index] != getpid()) {
            ARRAY_PUSH(children, all.items[index]);
        }
    }
    free(all.items);
    return families;
}

// The kernel's lists of children can skip some, so they only spare the search where all are empty.
static bool is_childless(pid_t pid)
{
    PidList tids = {};
    process_threads_list(pid, &tids);
    Buffer children = {};
    bool is_so = true;
    for (size_t index = 0; is_so && index < tids.count; index++) {
        char name[32];
        snprintf(name, sizeof name, "task/%d/children", tids.items[index]);
        is_so = process_file_read(pid, name, &children) && children.length == 0;
    }
    buffer_free(&children);
    free(tids.items);
    return is_so;
}

void probe_target_processes(const ProbeTarget *target, PidList *pids)
{
    size_t next = pids->count;
    ARRAY_PUSH(pids, target->pid);
    if (target->tid != 0 || target->awaits_exec || is_childless(target->pid)) {
        return;
    }
    KeyMap families = read_families();
    for (; next < pids->count; next++) {
        PidList *children = key_map_remove(&families, (Key){(uint64_t)pids->items[next]});
        if (children == NULL) {
            continue;
        }
        for (size_t index = 0; index < children->count; index++) {
            ARRAY_PUSH(pids, children->items[index]);
        }
        array_free(children);
    }
    key_map_free(&families, array_free);
}

void probe_target_threads(const ProbeTarget *target, PidList *tids)
{
    if (target->tid != 0) {
        ARRAY_PUSH(tids, target->tid);
        return;
    }
    PidList pids = {};
    probe_target_processes(target, &pids);
    for (size_t index = 0; index < pids.count; index++) {
        process_threads_list(pids.items[index], tids);
    }
    free(pids.items);
}
