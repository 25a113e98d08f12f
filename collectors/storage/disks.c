// /proc/diskstats: "major minor name" and 11, 15 or 17 counters, by the kernel's age. A disk's line
// includes its partitions, and stacked devices repeat the I/O of those below them.
//
// /sys is read for a device when it appears, and after that only while it is in use.
#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/reading/mounts.h"
#include "collectors/reading/row_update.h"
#include "collectors/storage/disk_names.h"
#include "collectors/storage/disk_sysfs.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

static const int64_t facts_nanoseconds = 10 * NANOSECONDS_PER_SECOND;

typedef struct Disk {
    Row *row; // shared with snapshots: write through row_edit
    DiskErrorSource error_source;
    int64_t facts_read_nanoseconds;
    uint64_t seen_in_round;
    bool is_in_use;
    bool was_in_use;
    bool is_stuck; // it has requests, and completed none
    bool has_new_facts;
} Disk;

typedef struct Disks {
    KeyMap by_name;          // by {its hash}
    ARRAY_OF(Disk *) listed; // in this round
    uint64_t round;
    // Only during a round in which a loop device needs them.
    const Mounts *mounts;
    KeyMap by_number;
} Disks;

static void *open_disks(void)
{
    return NEW(Disks);
}

static void free_disk(void *value)
{
    Disk *disk = value;
    row_release(disk->row);
    free(disk);
}

static void close_disks(void *state)
{
    Disks *disks = state;
    key_map_free(&disks->by_name, free_disk);
    free(disks->listed.items);
    free(disks);
}

static Disk *disk_named(const Disks *disks, Span name)
{
    return key_map_get(&disks->by_name, (Key){span_hash(name)});
}

// NULL for a name that was listed already.
static Disk *enter_disk(Disks *disks, Span name, uint32_t major, uint32_t minor)
{
    const Key key = {disk_number(major, minor), span_hash(name)};
    Disk *disk = key_map_get(&disks->by_name, (Key){key.minor});
    if (disk == NULL) {
        disk = NEW(Disk);
        key_map_put(&disks->by_name, (Key){key.minor}, disk);
    } else if (disk->seen_in_round == disks->round) {
        return NULL;
    }
    if (disk->row == NULL || !key_equals(disk->row->key, key)) {
        row_release(disk->row);
        *disk = (Disk){.row = row_new(&disk_table, key)};
        row_set_text(disk->row, DISK_NAME, name);
        row_set(disk->row, DISK_MAJOR, major);
        row_set(disk->row, DISK_MINOR, minor);
    }
    disk->seen_in_round = disks->round;
    ARRAY_PUSH(&disks->listed, disk);
    return disk;
}

static uint64_t completed_count(const Row *row)
{
    return row_number(row, DISK_READS) + row_number(row, DISK_WRITES);
}

static void read_line(Disks *disks, Span line)
{
    uint64_t number[2];
    Span name;
    if (span_take_numbers(&line, number, 2) < 2 || !span_take_word(&line, &name)) {
        return;
    }
    uint64_t counters[DISK_FLUSH_TIME - DISK_READS + 1];
    const size_t count = span_take_numbers(&line, counters, LENGTH_OF(counters));
    Disk *disk = enter_disk(disks, name, (uint32_t)number[0], (uint32_t)number[1]);
    if (disk == NULL) {
        return;
    }
    const uint64_t completed_before = completed_count(disk->row);
    const bool has_moved = row_update_many(&disk->row, DISK_READS, counters, count);
    disk->was_in_use = disk->is_in_use;
    disk->is_in_use = has_moved || row_number(disk->row, DISK_IN_FLIGHT) > 0;
    disk->is_stuck = disk->is_in_use && completed_count(disk->row) == completed_before;
    for (ColumnId column = (ColumnId)(DISK_READS + count); column <= DISK_FLUSH_TIME; column++) {
        row_update_unknown(&disk->row, column);
    }
}

static void add_path_to_head(const Disks *disks, Span path)
{
    Buffer text = {};
    Disk *head =
        disk_multipath_head_name(path, &text) ? disk_named(disks, buffer_span(&text)) : NULL;
    if (head != NULL) {
        const char *others = row_text(head->row, DISK_BELOW);
        text.length = 0;
        buffer_printf(&text, "%s%s", others != NULL ? others : "", others != NULL ? " " : "");
        buffer_append(&text, path.bytes, path.length);
        row_set_text(row_edit(&head->row), DISK_BELOW, buffer_span(&text));
        row_set(head->row, DISK_KIND, DISK_KIND_STACKED);
        row_set(head->row, DISK_IS_MULTIPATH, true);
    }
    buffer_free(&text);
}

static void classify(const Disks *disks, Row *row)
{
    const Span name = span_of(row_text(row, DISK_NAME));
    Span parent;
    if (disk_parent_name(name, &parent) && disk_named(disks, parent) != NULL) {
        row_set(row, DISK_KIND, DISK_KIND_PARTITION);
        row_set_text(row, DISK_BELOW, parent);
    } else {
        row_set(row, DISK_KIND, disk_kind_by_name(name));
        add_path_to_head(disks, name);
    }
}

static void index_numbers(Disks *disks)
{
    for (size_t index = 0; index < disks->listed.count; index++) {
        Disk *disk = disks->listed.items[index];
        key_map_put(&disks->by_number, (Key){disk->row->key.major}, disk);
    }
}

// btrfs makes its device numbers up, so there the mount's source has to tell.
static const Disk *holder_of(const Disks *disks, const Mount *mount)
{
    if (major(mount->device) != 0) {
        const Key number = {disk_number(major(mount->device), minor(mount->device))};
        return key_map_get(&disks->by_number, number);
    }
    Span source = span_of(mount->source);
    return span_take_prefix(&source, "/dev/") ? disk_named(disks, source) : NULL;
}

static void find_holder(Disks *disks, Row *loop, const Collection *collection)
{
    row_forget(loop, DISK_BELOW);
    if (!row_knows(loop, DISK_BACKING_FILE)) {
        return;
    }
    if (disks->by_number.count == 0) {
        disks->mounts = collection_mounts_if_any(collection);
        index_numbers(disks);
    }
    const Mount *mount =
        mount_that_holds(disks->mounts, span_of(row_text(loop, DISK_BACKING_FILE)));
    const Disk *holder = mount != NULL ? holder_of(disks, mount) : NULL;
    if (holder != NULL) {
        row_set_string(loop, DISK_BELOW, row_text(holder->row, DISK_NAME));
    }
}

// A loop device keeps its counters when it gets another file, so any waking may be that. An empty
// drive that is in use may have got a medium.
static bool are_facts_due(const Disk *disk, const Collection *collection)
{
    const int64_t age = collection->moment->uptime_nanoseconds - disk->facts_read_nanoseconds;
    const bool is_loop = row_number(disk->row, DISK_KIND) == DISK_KIND_LOOP;
    return !collection->is_live || disk->facts_read_nanoseconds == 0 ||
           (disk->is_in_use && (age >= facts_nanoseconds || (is_loop && !disk->was_in_use) ||
                                row_knows(disk->row, DISK_IS_EMPTY)));
}

static void read_sysfs(Disks *disks, Disk *disk, const Collection *collection)
{
    const bool is_due = are_facts_due(disk, collection);
    disk->has_new_facts = is_due;
    if (is_due) {
        disk->facts_read_nanoseconds = collection->moment->uptime_nanoseconds;
        disk_read_facts(collection->files, row_edit(&disk->row));
        disk->error_source = disk_error_source(collection->files, disk->row);
    }
    if (is_due && row_number(disk->row, DISK_KIND) == DISK_KIND_LOOP) {
        find_holder(disks, disk->row, collection);
    }
    // An array can lose a member while it is at rest.
    if (is_due || disk->is_in_use || disk->error_source == DISK_COUNTS_ARRAY_ERRORS) {
        disk_read_errors(collection->files, row_edit(&disk->row), disk->error_source);
    }
}

// A path's state matters when the device above it is new, is stuck or has lost one.
static void read_path_states(const Disks *disks, const Disk *multipath, KernelFiles *files)
{
    const char *names = row_text(multipath->row, DISK_BELOW);
    Span rest = span_of(names != NULL ? names : "");
    for (Span name; span_take_word(&rest, &name);) {
        Disk *path = disk_named(disks, name);
        if (path != NULL && (multipath->is_stuck || multipath->has_new_facts ||
                             row_knows(path->row, DISK_IS_OFFLINE))) {
            disk_read_path_state(files, row_edit(&path->row));
        }
    }
}

static void read_all_sysfs(Disks *disks, const Collection *collection)
{
    for (size_t index = 0; index < disks->listed.count; index++) {
        Disk *disk = disks->listed.items[index];
        if (row_number(disk->row, DISK_KIND) != DISK_KIND_PARTITION) {
            read_sysfs(disks, disk, collection);
        }
        if (row_knows(disk->row, DISK_IS_MULTIPATH)) {
            read_path_states(disks, disk, collection->files);
        }
    }
}

static void forget_unlisted(Disks *disks)
{
    KeyMapSweep sweep = {&disks->by_name};
    for (const Disk *disk; (disk = key_map_sweep_next(&sweep)) != NULL;) {
        if (disk->seen_in_round != disks->round) {
            free_disk(key_map_sweep_remove(&sweep));
        }
    }
}

static void collect(void *state, Collection *collection)
{
    Disks *disks = state;
    Span text;
    if (!collection_read(collection, "proc/diskstats", &text)) {
        return;
    }
    disks->round++;
    disks->listed.count = 0;
    for (Span line; span_take_line(&text, &line);) {
        read_line(disks, line);
    }
    if (disks->listed.count < disks->by_name.count) {
        forget_unlisted(disks);
    }
    for (size_t index = 0; index < disks->listed.count; index++) {
        if (!row_knows(disks->listed.items[index]->row, DISK_KIND)) {
            classify(disks, disks->listed.items[index]->row);
        }
    }
    read_all_sysfs(disks, collection);
    draft_begin(collection->draft, &disk_table);
    for (size_t index = 0; index < disks->listed.count; index++) {
        draft_put(collection->draft, disks->listed.items[index]->row);
    }
    key_map_free(&disks->by_number, NULL);
}

const Collector disks_collector = {
    .name = "disks",
    .tables = {&disk_table},
    .owns_tables = true,
    .open = open_disks,
    .collect = collect,
    .close = close_disks,
};
