// Only the links in /proc/PID/fd say who holds a socket. Of several holders the first one found
// stands for all. A connection that was closed keeps its owner while its last data drains.
#include "collectors/sockets/owners.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/reading/row_update.h"
#include "collectors/reading/table_changes.h"
#include "tables/socket.h"
#include "tables/task.h"

#include <sys/param.h>

typedef struct OwnerSearch {
    KeyMap sought; // by {inode}
    KeyMap held;   // by {pid, descriptor}
    int64_t newest_nanoseconds;
} OwnerSearch;

static void set_owner(Socket *socket, const Row *process)
{
    socket->owner = process->key;
    row_update(&socket->row, SOCKET_PID, process->key.major);
    row_update_string(&socket->row, SOCKET_NAME, row_text(process, TASK_NAME));
}

// A server may hand a connection on to another process, which matters once it is in use.
static bool has_let_go(const Socket *socket, const Row *owner, const Collection *collection)
{
    const uint64_t inode = row_number(socket->row, SOCKET_INODE);
    if (inode == 0 || socket->row == socket->published) {
        return false;
    }
    Span target;
    return !kernel_read_link(collection->files, &target, "proc/%d/fd/%d", living_id_of(owner),
                             socket->descriptor) ||
           socket_inode_in(target) != inode;
}

// One that has let go may just have closed it, and so stays the owner until another is found.
static void check_owner(Socket *socket, DescriptorSweep *sweep, const Collection *collection)
{
    const Row *process = draft_peek(collection->draft, &process_table, socket->owner);
    if (socket->is_held && (process == NULL || has_let_go(socket, process, collection))) {
        socket->is_held = false;
        // The heir to a listener may have been looked at already, and not run for hours.
        if (row_number(socket->row, SOCKET_KIND) != SOCKET_CONNECTION ||
            !draft_has(collection->draft, &process_table)) {
            descriptor_sweep_free(sweep);
        }
    }
    if (process == NULL) {
        socket->owner = (Key){};
        row_update_unknown(&socket->row, SOCKET_PID);
        row_update_unknown(&socket->row, SOCKET_NAME);
    } else {
        set_owner(socket, process);
    }
}

static bool visit(void *context, Descriptor *descriptor)
{
    OwnerSearch *search = context;
    const Row *process = descriptor->process;
    const int number = descriptor->number;
    if (key_map_get(&search->held, (Key){process->key.major, (uint64_t)number}) != NULL) {
        return true;
    }
    Socket *socket =
        key_map_remove(&search->sought, (Key){socket_inode_in(target_of_descriptor(descriptor))});
    if (socket != NULL) {
        set_owner(socket, process);
        socket->is_held = true;
        socket->descriptor = number;
        socket->sought_since_nanoseconds = 0;
    }
    return search->sought.count > 0;
}

static void seek(OwnerSearch *search, Socket *socket, const Moment *moment)
{
    if (socket->sought_since_nanoseconds == 0) {
        socket->sought_since_nanoseconds = moment->uptime_nanoseconds;
    }
    search->newest_nanoseconds = MAX(search->newest_nanoseconds, socket->sought_since_nanoseconds);
    key_map_put(&search->sought, (Key){row_number(socket->row, SOCKET_INODE)}, socket);
}

static void note_held(OwnerSearch *search, const SocketList *sockets)
{
    for (size_t index = 0; index < sockets->count; index++) {
        Socket *socket = sockets->items[index];
        if (socket->is_held && socket->is_listed && row_number(socket->row, SOCKET_INODE) != 0) {
            key_map_put(&search->held, (Key){socket->owner.major, (uint64_t)socket->descriptor},
                        socket);
        }
    }
}

// A set of their keys.
static KeyMap take_ended_or_renamed(SocketOwners *owners, const Table *processes)
{
    KeyMap keys = {};
    TableChanges changes = {owners->processes, processes};
    for (RowChange change; table_changes_take(&changes, &change);) {
        if (change.before != NULL &&
            (change.now == NULL || !row_cell_equals(change.before, change.now, TASK_NAME))) {
            key_map_put(&keys, change.before->key, owners);
        }
    }
    table_keep(&owners->processes, processes);
    return keys;
}

void tie_sockets_to_owners(const SocketList *sockets, SocketOwners *owners, Collection *collection)
{
    const bool searches =
        wants_detail(collection->wants, DETAIL_SOCKET_OWNERS | DETAIL_TASK_TRAFFIC) &&
        draft_has(collection->draft, &process_table);
    KeyMap outdated =
        take_ended_or_renamed(owners, draft_settle(collection->draft, &process_table));
    OwnerSearch search = {};
    for (size_t index = 0; index < sockets->count; index++) {
        Socket *socket = sockets->items[index];
        if (!socket->is_listed) {
            continue;
        }
        if (socket->owner.major != 0 &&
            (socket->row != socket->published || key_map_get(&outdated, socket->owner) != NULL)) {
            check_owner(socket, &owners->sweep, collection);
        }
        if (searches && !socket->is_held && row_number(socket->row, SOCKET_INODE) != 0) {
            seek(&search, socket, collection->moment);
        }
    }
    if (search.sought.count > 0) {
        note_held(&search, sockets);
        sweep_descriptors(&owners->sweep, collection, search.newest_nanoseconds, visit, &search);
    }
    key_map_free(&search.sought, NULL);
    key_map_free(&search.held, NULL);
    key_map_free(&outdated, NULL);
}

void socket_owners_free(SocketOwners *owners)
{
    descriptor_sweep_free(&owners->sweep);
    table_release(owners->processes);
}
