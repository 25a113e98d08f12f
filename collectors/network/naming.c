#include "collectors/network/naming.h"

#include "tables/netns.h"
#include "tables/task.h"

#include <stdlib.h>

enum { INIT_PID = 1 };

static void set_name(Row *row, NetworkOwner owner, const char *name)
{
    row_set(row, NETNS_OWNER, owner);
    row_set_string(row, NETNS_NAME, name);
}

// One that merely descends from a service, as from sshd or cron, does not stand for it.
static const char *service_led_by(const Row *process, const Collection *collection)
{
    const char *path = row_text(process, TASK_CGROUP);
    const char *slash = path != NULL ? strrchr(path, '/') : NULL;
    const Row *parent = table_find_last(draft_settle(collection->draft, &process_table),
                                        row_number(process, TASK_PARENT));
    const bool leads = parent == NULL || !row_cell_equals(parent, process, TASK_CGROUP);
    return slash != NULL && leads && span_ends_with(span_of(path), ".service") ? slash + 1 : NULL;
}

static void name_after_process(Row *row, const Row *process, const Collection *collection)
{
    const char *service = service_led_by(process, collection);
    if (service != NULL) {
        set_name(row, NETWORK_OF_SERVICE, service);
        return;
    }
    const char *program = row_text(process, TASK_NAME);
    char *name = format_string("%s (%d)", program != NULL ? program : "?", (int)process->key.major);
    set_name(row, NETWORK_OF_PROCESS, name);
    free(name);
}

// A container that usetop runs in too, such as a whole LXC system, tells no namespace apart.
static bool is_in_other(const Row *process, ColumnId container, const Collection *collection)
{
    const Row *own = collection_own_process(collection);
    return row_knows(process, container) &&
           (own == NULL || !row_cell_equals(own, process, container));
}

static void name_network(Row *row, const OtherNetwork *network, const Collection *collection)
{
    const Row *process = draft_peek(collection->draft, &process_table, network->oldest);
    if (network->oldest.major == INIT_PID) {
        set_name(row, NETWORK_OF_HOST, "the host");
    } else if (is_in_other(process, TASK_POD, collection)) {
        set_name(row, NETWORK_OF_POD, row_text(process, TASK_POD));
    } else if (is_in_other(process, TASK_CONTAINER, collection)) {
        set_name(row, NETWORK_OF_CONTAINER, row_text(process, TASK_CONTAINER));
    } else if (network->file != NULL || process == NULL) {
        set_name(row, NETWORK_WITH_NAME, network->file != NULL ? network->file : "?");
    } else {
        name_after_process(row, process, collection);
    }
}

void network_describe(Row *row, const OtherNetwork *network, const Collection *collection)
{
    row_set(row, NETNS_NUMBER,
            network->inode != 0 ? network->inode : FIRST_STAND_IN_NAMESPACE + network->id);
    row_set_string(row, NETNS_FILE, network->file);
    const Row *oldest = draft_peek(collection->draft, &process_table, network->oldest);
    if (network->resident_count > 0) {
        row_set(row, NETNS_PID,
                oldest != NULL ? (uint64_t)living_id_of(oldest) : network->oldest.major);
    } else {
        row_forget(row, NETNS_PID);
    }
    name_network(row, network, collection);
}
