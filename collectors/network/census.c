// A process is asked for its namespace when it is new. It can move only while it runs, and nearly
// always does so just after its start or before an exec, so later on only a review asks it again.
#include "collectors/network/census.h"

#include "collectors/reading/network_visit.h"
#include "collectors/reading/table_changes.h"
#include "tables/task.h"

#include <errno.h>
#include <stdlib.h>

enum { YOUNG_SECONDS = 5 };

static const int64_t review_period_nanoseconds = 15 * NANOSECONDS_PER_SECOND;
static const int64_t files_period_nanoseconds = 5 * NANOSECONDS_PER_SECOND;

typedef ARRAY_OF(const Row *) Arrivals;

static void free_network(OtherNetwork *network)
{
    row_release(network->row);
    link_rows_free(&network->links);
    free(network->file);
    free(network);
}

void census_clear(NetworkCensus *census)
{
    for (size_t index = 0; index < census->networks.count; index++) {
        free_network(census->networks.items[index]);
    }
    free(census->networks.items);
    key_map_free(&census->residents, NULL);
    table_release(census->processes);
    table_release(census->reviewed);
    *census = (NetworkCensus){.last_id = census->last_id};
}

// Either inode may be 0.
static OtherNetwork *network_with(NetworkCensus *census, uint64_t inode, uint64_t folder_inode)
{
    for (size_t index = 0; index < census->networks.count; index++) {
        OtherNetwork *network = census->networks.items[index];
        if ((inode != 0 && network->inode == inode) ||
            (folder_inode != 0 && network->folder_inode == folder_inode)) {
            network->inode = inode != 0 ? inode : network->inode;
            network->folder_inode = folder_inode != 0 ? folder_inode : network->folder_inode;
            return network;
        }
    }
    census->last_id = census->last_id % LAST_NETWORK + 1;
    OtherNetwork *network = NEW(OtherNetwork);
    *network = (OtherNetwork){census->last_id, inode, folder_inode};
    ARRAY_PUSH(&census->networks, network);
    return network;
}

// NULL for usetop's own, and for a process that has ended.
static OtherNetwork *network_of(NetworkCensus *census, const Collection *collection, pid_t pid)
{
    const uint64_t inode = network_namespace_of(collection->files, pid);
    const bool is_hidden = inode == 0 && (errno == EACCES || errno == EPERM);
    if (!is_hidden && (inode == 0 || inode == census->own_inode)) {
        return NULL;
    }
    struct stat folder = {};
    if (collection->is_live && (!kernel_stat(collection->files, &folder, "proc/%d/net/dev", pid) ||
                                folder.st_ino == census->own_folder_inode)) {
        return NULL;
    }
    return inode != 0 || folder.st_ino != 0 ? network_with(census, inode, folder.st_ino) : NULL;
}

static void move_out(NetworkCensus *census, Key process)
{
    OtherNetwork *network = key_map_remove(&census->residents, process);
    if (network != NULL) {
        network->resident_count--;
        network->is_stirred = true;
        network->oldest = key_equals(network->oldest, process) ? (Key){} : network->oldest;
    }
}

static void offer_as_oldest(OtherNetwork *network, Key process)
{
    const Key oldest = network->oldest;
    if (oldest.major == 0 ||
        key_compare((Key){process.minor, process.major}, (Key){oldest.minor, oldest.major}) < 0) {
        network->oldest = process;
        network->needs_naming = true;
    }
}

static void place(NetworkCensus *census, const Collection *collection, const Row *arrival)
{
    const Key process = arrival->key;
    OtherNetwork *network = network_of(census, collection, living_id_of(arrival));
    if (network == key_map_get(&census->residents, process)) {
        return;
    }
    move_out(census, process);
    if (network != NULL) {
        key_map_put(&census->residents, process, network);
        network->is_stirred = true;
        if (network->resident_count++ == 0 || network->oldest.major != 0) {
            offer_as_oldest(network, process);
        }
    }
}

static bool can_reside(const Row *process)
{
    return row_number(process, TASK_KERNEL) == 0 && row_number(process, TASK_EXITED) == 0 &&
           row_number(process, TASK_STATE) != 'Z';
}

static bool has_run_since(const Row *before, const Row *process)
{
    return before == NULL || !row_knows(process, TASK_RUN_TIME) ||
           !row_cell_equals(process, before, TASK_RUN_TIME);
}

static bool is_likely_to_move(const Moment *moment, const Row *process, const Row *before)
{
    const int64_t started_seconds = (int64_t)(process->key.minor / moment->ticks_per_second);
    return before == NULL ||
           moment->uptime_nanoseconds / NANOSECONDS_PER_SECOND - started_seconds <= YOUNG_SECONDS ||
           !row_cell_equals(process, before, TASK_NAME);
}

static void note_change(NetworkCensus *census, const Moment *moment, const Row *process,
                        const Row *before, Arrivals *arrivals)
{
    if (!can_reside(process)) {
        move_out(census, process->key);
        return;
    }
    OtherNetwork *network = key_map_get(&census->residents, process->key);
    const bool has_run = has_run_since(before, process);
    if (network != NULL) {
        network->is_stirred |= has_run;
        network->needs_naming |= key_equals(network->oldest, process->key);
    }
    if (has_run && is_likely_to_move(moment, process, before)) {
        ARRAY_PUSH(arrivals, process);
    }
}

// Returns those that are to be asked.
static Arrivals compare_processes(NetworkCensus *census, const Moment *moment, const Table *now)
{
    Arrivals arrivals = {};
    TableChanges changes = {census->processes, now};
    for (RowChange change; table_changes_take(&changes, &change);) {
        if (change.now == NULL) {
            move_out(census, change.before->key);
        } else {
            note_change(census, moment, change.now, change.before, &arrivals);
        }
    }
    return arrivals;
}

// Adds all that have run since the last review. Before the first, each has just been asked.
static void review(NetworkCensus *census, const Table *now, Arrivals *arrivals)
{
    TableChanges changes = {census->reviewed, now};
    for (RowChange change; census->reviewed != NULL && table_changes_take(&changes, &change);) {
        if (change.now != NULL && can_reside(change.now) &&
            has_run_since(change.before, change.now)) {
            ARRAY_PUSH(arrivals, change.now);
        }
    }
    table_keep(&census->reviewed, now);
}

static bool lacks_oldest(const OtherNetwork *network)
{
    return network->resident_count > 0 && network->oldest.major == 0;
}

static void find_oldest(const NetworkCensus *census, OtherNetwork *network)
{
    for (size_t index = 0; index < census->residents.capacity; index++) {
        if (census->residents.slots[index].value == network) {
            offer_as_oldest(network, census->residents.slots[index].key);
        }
    }
}

void census_drop_deserted(NetworkCensus *census)
{
    size_t kept = 0;
    for (size_t index = 0; index < census->networks.count; index++) {
        OtherNetwork *network = census->networks.items[index];
        if (network->resident_count == 0 && network->file == NULL) {
            free_network(network);
            continue;
        }
        if (lacks_oldest(network)) {
            find_oldest(census, network);
        }
        census->networks.items[kept++] = network;
    }
    census->networks.count = kept;
}

static void forget_files(NetworkCensus *census)
{
    for (size_t index = 0; index < census->networks.count; index++) {
        OtherNetwork *network = census->networks.items[index];
        network->needs_naming = true;
        free(network->file);
        network->file = NULL;
    }
}

// A file that nothing is mounted on is a leftover.
static void read_files(NetworkCensus *census, const Collection *collection)
{
    forget_files(census);
    DIR *folder = kernel_open_directory(collection->files, NAMED_NETWORKS_FOLDER);
    if (folder == NULL) {
        return;
    }
    struct stat own = {};
    kernel_stat(collection->files, &own, "proc/self/ns/net");
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && status.st_dev == own.st_dev &&
            status.st_ino != own.st_ino) {
            OtherNetwork *network = network_with(census, status.st_ino, 0);
            network->file = network->file != NULL ? network->file : copy_string(entry->d_name);
        }
    }
    closedir(folder);
}

static void learn_own_network(NetworkCensus *census, KernelFiles *files)
{
    struct stat folder;
    census->own_inode = own_network_namespace(files);
    census->own_folder_inode = kernel_stat(files, &folder, "proc/net/dev") ? folder.st_ino : 0;
}

void census_update(NetworkCensus *census, const Collection *collection)
{
    if (!census->has_begun) {
        census->has_begun = true;
        learn_own_network(census, collection->files);
    }
    if (census->own_inode == 0) {
        return;
    }
    const NetworkId last_id = census->last_id;
    const Table *processes = draft_settle(collection->draft, &process_table);
    Arrivals arrivals = compare_processes(census, collection->moment, processes);
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (now >= census->review_due_nanoseconds) {
        review(census, processes, &arrivals);
        census->review_due_nanoseconds = now + review_period_nanoseconds;
    }
    // The kernel soon gives the inode of a dead namespace to a new one.
    census_drop_deserted(census);
    for (size_t index = 0; index < arrivals.count; index++) {
        place(census, collection, arrivals.items[index]);
    }
    free(arrivals.items);
    table_keep(&census->processes, processes);

    if (collection->is_live &&
        (census->last_id != last_id || now >= census->files_due_nanoseconds)) {
        read_files(census, collection);
        census->files_due_nanoseconds = now + files_period_nanoseconds;
    }
    census_drop_deserted(census);
}
