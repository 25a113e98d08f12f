// v1 counts CPU time in nanoseconds and v2 in microseconds.
#include "collectors/cgroups/texts.h"

#include "base/clock.h"
#include "collectors/reading/cpu_list.h"
#include "collectors/reading/pressure_text.h"
#include "tables/cgroup.h"

// No limit is "max" in v2, and -1 or nearly 2^63 in v1.
static const uint64_t least_unlimited = UINT64_C(1) << 62;

void parse_cgroup_number(Row *row, ColumnId column, Span text)
{
    uint64_t number = 0;
    if (span_take_unsigned(&text, &number)) {
        row_set(row, column, number);
    }
}

void parse_cgroup_limit(Row *row, ColumnId column, Span text)
{
    uint64_t number = 0;
    if (span_take_unsigned(&text, &number) && number < least_unlimited) {
        row_set(row, column, number);
    }
}

// Sets the column to the sum of the numbers of those keys that are there, if any is.
static void take_keys(Row *row, ColumnId column, Span text, const char *const keys[])
{
    uint64_t sum = 0;
    for (uint64_t number = 0; *keys != NULL; keys++) {
        if (span_find_number(text, *keys, &number)) {
            sum += number;
            row_set(row, column, sum);
        }
    }
}

#define TAKE(row, column, text, ...) \
    take_keys(row, column, text, (const char *const[]){__VA_ARGS__, NULL})

void parse_cpu_stat(Row *row, ColumnId, Span text)
{
    TAKE(row, CGROUP_CPU_TIME, text, "usage_usec ");
    TAKE(row, CGROUP_PERIODS, text, "nr_periods ");
    TAKE(row, CGROUP_THROTTLED_PERIODS, text, "nr_throttled ");
    TAKE(row, CGROUP_THROTTLED_TIME, text, "throttled_usec ");
    uint64_t nanoseconds = 0;
    if (span_find_number(text, "throttled_time ", &nanoseconds)) {
        row_set(row, CGROUP_THROTTLED_TIME, nanoseconds / NANOSECONDS_PER_MICROSECOND);
    }
}

void parse_cgroup_nanoseconds(Row *row, ColumnId column, Span text)
{
    uint64_t nanoseconds = 0;
    if (span_take_unsigned(&text, &nanoseconds)) {
        row_set(row, column, nanoseconds / NANOSECONDS_PER_MICROSECOND);
    }
}

// Turns a quota in microseconds into millionths of a CPU.
void parse_cgroup_period(Row *row, ColumnId column, Span text)
{
    uint64_t period = 0;
    if (row_knows(row, column) && span_take_unsigned(&text, &period) && period > 0) {
        row_set(row, column, row_number(row, column) * PARTS_PER_CPU / period);
    } else {
        row_forget(row, column);
    }
}

void parse_cpu_max(Row *row, ColumnId column, Span text)
{
    Span quota;
    span_take_word(&text, &quota);
    parse_cgroup_limit(row, column, quota);
    parse_cgroup_period(row, column, text);
}

void parse_cpuset(Row *row, ColumnId column, Span text)
{
    const uint64_t count = cpu_list_count(text);
    if (count > 0) {
        row_set(row, column, count);
    }
}

void parse_memory_stat(Row *row, ColumnId, Span text)
{
    TAKE(row, CGROUP_ANONYMOUS, text, "anon ");
    TAKE(row, CGROUP_FILE, text, "file ");
    TAKE(row, CGROUP_DIRTY, text, "file_dirty ", "file_writeback ");
    TAKE(row, CGROUP_INACTIVE_FILE, text, "inactive_file ");
    TAKE(row, CGROUP_ACTIVE_FILE, text, "active_file ");
    TAKE(row, CGROUP_SHARED, text, "shmem ");
    TAKE(row, CGROUP_KERNEL, text, "kernel_stack ", "pagetables ", "percpu ", "sock ",
         "slab_unreclaimable ");
    // Only the total, which came with Linux 5.18, has pipes' buffers and vmalloc.
    uint64_t total = 0;
    uint64_t caches = 0;
    if (span_find_number(text, "kernel ", &total) &&
        span_find_number(text, "slab_reclaimable ", &caches) && total >= caches) {
        row_set(row, CGROUP_KERNEL, 0);
        TAKE(row, CGROUP_KERNEL, text, "sock ");
        row_add(row, CGROUP_KERNEL, total - caches);
    }
    TAKE(row, CGROUP_MAJOR_FAULTS, text, "pgmajfault ");
    TAKE(row, CGROUP_REFAULTS, text, "workingset_refault ", "workingset_refault_anon ",
         "workingset_refault_file ");
}

void parse_v1_memory_stat(Row *row, ColumnId, Span text)
{
    const char *totals = strstr(text.bytes, "total_");
    text = span_of(totals != NULL ? totals : "");
    TAKE(row, CGROUP_ANONYMOUS, text, "total_rss ");
    TAKE(row, CGROUP_FILE, text, "total_cache ");
    TAKE(row, CGROUP_DIRTY, text, "total_dirty ", "total_writeback ");
    TAKE(row, CGROUP_SWAP, text, "total_swap ");
    TAKE(row, CGROUP_INACTIVE_FILE, text, "total_inactive_file ");
    TAKE(row, CGROUP_ACTIVE_FILE, text, "total_active_file ");
    TAKE(row, CGROUP_SHARED, text, "total_shmem ");
    TAKE(row, CGROUP_MAJOR_FAULTS, text, "total_pgmajfault ");
    TAKE(row, CGROUP_REFAULTS, text, "total_workingset_refault_anon ",
         "total_workingset_refault_file ");
}

void parse_inherited_limit(Row *row, ColumnId column, Span text)
{
    Span value;
    if (span_find_line(text, "hierarchical_memory_limit ", &value)) {
        parse_cgroup_limit(row, column, value);
    }
}

// A cgroup's own events are among those of its subtree, so while there are none, the file that
// counts them need not be read.
static void infer_own_events(Row *row, ColumnId own, ColumnId of_subtree)
{
    if (row_knows(row, of_subtree) && row_number(row, of_subtree) == 0) {
        row_set(row, own, 0);
    } else {
        row_forget(row, own);
    }
}

void parse_memory_events(Row *row, ColumnId, Span text)
{
    TAKE(row, CGROUP_LIMIT_HITS, text, "high ", "max ");
    TAKE(row, CGROUP_OOMS, text, "oom ");
    TAKE(row, CGROUP_OOM_KILLS, text, "oom_kill ");
    infer_own_events(row, CGROUP_OWN_OOMS, CGROUP_OOMS);
}

void parse_own_ooms(Row *row, ColumnId column, Span text)
{
    TAKE(row, column, text, "oom ");
}

void parse_pids_events(Row *row, ColumnId column, Span text)
{
    TAKE(row, column, text, "max ");
    if (column == CGROUP_REFUSED_FORKS) {
        infer_own_events(row, CGROUP_OWN_REFUSED_FORKS, column);
    }
}

// A hidden device, such as a path to an NVMe disk, has no number.
static bool is_device_number(Span word)
{
    return memchr(word.bytes, ':', word.length) != NULL || span_equals(word, "(unknown)");
}

bool take_device_text(Span *rest, Span *number, Span *text)
{
    do {
        if (!span_take_word(rest, number)) {
            return false;
        }
    } while (!is_device_number(*number));
    Span ahead = *rest;
    for (Span word; span_take_word(&ahead, &word); *rest = ahead) {
        if (is_device_number(word) && span_hash(word) != span_hash(*number)) {
            break;
        }
    }
    *text = (Span){number->bytes, (size_t)(rest->bytes - number->bytes)};
    return true;
}

// One device's "8:0 rbytes=1 wbytes=2 rios=3 wios=4". An idle one may lack the keys.
void parse_io_stat(Row *row, ColumnId first, Span text)
{
    static const char *const keys[] = {"rbytes=", "wbytes=", "rios=", "wios="};
    uint64_t counts[LENGTH_OF(keys)] = {};
    for (Span word; span_take_word(&text, &word);) {
        for (size_t index = 0; index < LENGTH_OF(keys); index++) {
            uint64_t number = 0;
            if (span_take_prefix(&word, keys[index]) && span_take_unsigned(&word, &number)) {
                counts[index] = number;
            }
        }
    }
    row_set_many(row, first, counts, LENGTH_OF(counts));
}

// One device's lines, such as "8:0 Read 4096", among others that count the same again.
void parse_blkio(Row *row, ColumnId first, Span text)
{
    uint64_t counts[2] = {};
    for (Span word; span_take_word(&text, &word);) {
        const bool is_write = span_equals(word, "Write");
        uint64_t number = 0;
        if ((is_write || span_equals(word, "Read")) && span_take_unsigned(&text, &number)) {
            counts[is_write] = number;
        }
    }
    row_set_many(row, first, counts, LENGTH_OF(counts));
}

static void raise_limit(Row *row, ColumnId column, Span text)
{
    const uint64_t before = row_number(row, column);
    parse_cgroup_limit(row, column, text);
    if (row_number(row, column) < before) {
        row_set(row, column, before);
    }
}

// A line for each device that has a limit: "8:0 rbps=1048576 wbps=max riops=max wiops=100".
void parse_io_max(Row *row, ColumnId first, Span text)
{
    static const char *const keys[] = {"rbps=", "wbps=", "riops=", "wiops="};
    for (Span word; span_take_word(&text, &word);) {
        for (size_t index = 0; index < LENGTH_OF(keys); index++) {
            if (span_take_prefix(&word, keys[index])) {
                raise_limit(row, (ColumnId)(first + index), word);
            }
        }
    }
}

// Lines such as "8:0 1048576".
void parse_blkio_limit(Row *row, ColumnId column, Span text)
{
    for (Span device, limit; span_take_word(&text, &device) && span_take_word(&text, &limit);) {
        raise_limit(row, column, limit);
    }
}

void parse_pressure(Row *row, ColumnId some, Span text)
{
    read_stall_total(row, some, text, "some");
    read_stall_total(row, (ColumnId)(some + 1), text, "full");
}
