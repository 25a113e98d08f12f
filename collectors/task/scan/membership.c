#include "collectors/task/scan/membership.h"

#include "collectors/containers/containers.h"
#include "collectors/containers/supervisors.h"
#include "collectors/task/scan/descriptions.h"

static Span text_of(const Row *row, ColumnId column)
{
    return span_of(row_knows(row, column) ? row_text(row, column) : "");
}

// The runtime's own helpers are a supervisor's children too.
static bool shares_mounts(KernelFiles *files, int32_t pid, int32_t other_pid)
{
    struct stat own;
    struct stat other;
    return kernel_stat(files, &own, "proc/%d/ns/mnt", pid) &&
           kernel_stat(files, &other, "proc/%d/ns/mnt", other_pid) && own.st_ino == other.st_ino;
}

// A rootless container has no cgroup of its own under v1.
static ContainerLabel label_by_supervisor(const Scan *scan, const Process *process)
{
    const Row *own = process_row(scan->ledger, process);
    const Row *row = own;
    for (int depth = 0; depth < MOST_ANCESTORS_TO_SUPERVISOR; depth++) {
        const int32_t pid = (int32_t)row_number(row, TASK_PARENT);
        const Process *parent = pid > 1 ? ledger_process(scan->ledger, pid) : NULL;
        if (parent == NULL) {
            break;
        }
        row = process_row(scan->ledger, parent);
        const ContainerRuntime runtime = supervisor_runtime(text_of(row, TASK_NAME));
        if (runtime == CONTAINER_RUNTIME_UNSAID) {
            continue;
        }
        const Span id = supervisor_option(text_of(row, TASK_COMMAND), ' ',
                                          runtime == CONTAINER_RUNTIME_PODMAN ? "-c" : "-id");
        if (id.length == 0 ||
            shares_mounts(scan->collection->files, process_living_tid(process), pid)) {
            break;
        }
        return containers_label_supervised(scan->collection->notes->containers,
                                           (ContainerId){runtime, id}, text_of(own, TASK_CGROUP),
                                           pid);
    }
    return (ContainerLabel){};
}

static void set_label(Scan *scan, Process *process, ColumnId column, const char *text,
                      const Row *neighbour)
{
    const Row *row = process_row(scan->ledger, process);
    if (text == NULL && row_knows(row, column)) {
        row_forget(ledger_edit_process(scan->ledger, process), column);
    } else if (text != NULL && !span_equals(text_of(row, column), text)) {
        row_set_text_like(ledger_edit_process(scan->ledger, process), column, span_of(text),
                          neighbour);
    }
}

// Returns its row, whose texts the next one can share.
static const Row *label(Scan *scan, Process *process, const Row *neighbour)
{
    const Span path = text_of(process_row(scan->ledger, process), TASK_CGROUP);
    ContainerLabel found =
        containers_label_cgroup(scan->collection->notes->containers, path, process_pid(process));
    if (found.id == NULL && found.pod == NULL) {
        found = label_by_supervisor(scan, process);
    }
    set_label(scan, process, TASK_CONTAINER, found.name, neighbour);
    set_label(scan, process, TASK_CONTAINER_ID, found.id, neighbour);
    set_label(scan, process, TASK_POD, found.pod, neighbour);
    set_label(scan, process, TASK_POD_NAMESPACE, found.pod_namespace, neighbour);
    return process_row(scan->ledger, process);
}

void label_containers(Scan *scan, uint64_t *revision)
{
    const Row *neighbour = NULL;
    const ProcessList *edited = ledger_edited_processes(scan->ledger);
    for (size_t index = 0; index < edited->count; index++) {
        Process *process = edited->items[index];
        if (!process_is_gone(process) && !process_is_kernel(process) &&
            is_cgroup_due(scan, process)) {
            neighbour = label(scan, process, neighbour);
        }
    }
    const uint64_t latest =
        containers_settle(scan->collection->notes->containers, scan->collection);
    const ProcessList *all = ledger_processes(scan->ledger);
    for (size_t index = 0; latest != *revision && index < all->count; index++) {
        Process *process = all->items[index];
        const Row *row = process_row(scan->ledger, process);
        if (!process_is_gone(process) &&
            (row_knows(row, TASK_CONTAINER) || row_knows(row, TASK_POD))) {
            neighbour = label(scan, process, neighbour);
        }
    }
    *revision = latest;
}

void inherit_container(const Scan *scan, Row *row, int32_t parent_pid)
{
    const Process *parent = ledger_process(scan->ledger, parent_pid);
    for (ColumnId column = TASK_CONTAINER; parent != NULL && column <= TASK_POD_NAMESPACE;
         column++) {
        row_copy_cell(row, process_row(scan->ledger, parent), column);
    }
}
