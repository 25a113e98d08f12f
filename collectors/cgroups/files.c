// v1 counts CPU time in nanoseconds and v2 in microseconds. No limit is "max" in v2, and -1 or
// nearly 2^63 in v1. The true root has no limit files, and a hybrid machine's v2 tree has only CPU
// time and pressure.
#include "collectors/cgroups/files.h"

#include "collectors/reading/cpu_list.h"
#include "collectors/reading/kernel_files.h"
#include "tables/cgroup.h"

#include <errno.h>
#include <unistd.h>

enum {
    MAX_KEPT_DESCRIPTORS = 300,
    MILLION = 1000000,
};

typedef enum Condition {
    ALWAYS,
    WITH_QUOTA,     // it stands still without a CPU quota
    WITH_ANY_LIMIT, // it stands still unless the cgroup has a limit of its own
    AT_THE_TOP,     // it tells of ancestors that cannot be seen
} Condition;

typedef struct CgroupFile {
    Controller controller;
    const char *name;
    CgroupFiles group;
    void (*parse)(Row *row, ColumnId column, Span text);
    ColumnId column;
    Condition condition;
    const char *older_name;
} CgroupFile;

static void parse_number(Row *row, ColumnId column, Span text)
{
    uint64_t number = 0;
    if (span_take_unsigned(&text, &number)) {
        row_set(row, column, number);
    }
}

static void parse_limit(Row *row, ColumnId column, Span text)
{
    uint64_t number = 0;
    if (span_take_unsigned(&text, &number) && number < UINT64_C(1) << 62) {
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

static void parse_cpu_stat(Row *row, ColumnId column, Span text)
{
    (void)column;
    TAKE(row, CGROUP_CPU_TIME, text, "usage_usec ");
    TAKE(row, CGROUP_PERIODS, text, "nr_periods ");
    TAKE(row, CGROUP_THROTTLED_PERIODS, text, "nr_throttled ");
    TAKE(row, CGROUP_THROTTLED_TIME, text, "throttled_usec ");
    uint64_t nanoseconds = 0;
    if (span_find_number(text, "throttled_time ", &nanoseconds)) {
        row_set(row, CGROUP_THROTTLED_TIME, nanoseconds / 1000);
    }
}

static void parse_nanoseconds(Row *row, ColumnId column, Span text)
{
    uint64_t nanoseconds = 0;
    if (span_take_unsigned(&text, &nanoseconds)) {
        row_set(row, column, nanoseconds / 1000);
    }
}

// Turns a quota in microseconds into millionths of a CPU.
static void parse_period(Row *row, ColumnId column, Span text)
{
    uint64_t period = 0;
    if (row_knows(row, column) && span_take_unsigned(&text, &period) && period > 0) {
        row_set(row, column, row_number(row, column) * MILLION / period);
    } else {
        row_forget(row, column);
    }
}

static void parse_cpu_max(Row *row, ColumnId column, Span text)
{
    Span quota;
    span_take_word(&text, &quota);
    parse_limit(row, column, quota);
    parse_period(row, column, text);
}

static void parse_cpuset(Row *row, ColumnId column, Span text)
{
    const uint64_t count = cpu_list_count(text);
    if (count > 0) {
        row_set(row, column, count);
    }
}

static void parse_memory_stat(Row *row, ColumnId column, Span text)
{
    (void)column;
    TAKE(row, CGROUP_ANONYMOUS, text, "anon ");
    TAKE(row, CGROUP_FILE, text, "file ");
    TAKE(row, CGROUP_DIRTY, text, "file_dirty ", "file_writeback ");
    TAKE(row, CGROUP_INACTIVE_FILE, text, "inactive_file ");
    TAKE(row, CGROUP_MAJOR_FAULTS, text, "pgmajfault ");
    TAKE(row, CGROUP_REFAULTS, text, "workingset_refault ", "workingset_refault_anon ",
         "workingset_refault_file ");
}

static void parse_v1_memory_stat(Row *row, ColumnId column, Span text)
{
    (void)column;
    const char *totals = strstr(text.bytes, "total_");
    text = span_of(totals != NULL ? totals : "");
    TAKE(row, CGROUP_ANONYMOUS, text, "total_rss ");
    TAKE(row, CGROUP_FILE, text, "total_cache ");
    TAKE(row, CGROUP_DIRTY, text, "total_dirty ", "total_writeback ");
    TAKE(row, CGROUP_SWAP, text, "total_swap ");
    TAKE(row, CGROUP_INACTIVE_FILE, text, "total_inactive_file ");
    TAKE(row, CGROUP_MAJOR_FAULTS, text, "total_pgmajfault ");
    TAKE(row, CGROUP_REFAULTS, text, "total_workingset_refault_anon ",
         "total_workingset_refault_file ");
}

static void parse_inherited_limit(Row *row, ColumnId column, Span text)
{
    Span value;
    if (span_find_line(text, "hierarchical_memory_limit ", &value)) {
        parse_limit(row, column, value);
    }
}

static void parse_memory_events(Row *row, ColumnId column, Span text)
{
    (void)column;
    TAKE(row, CGROUP_LIMIT_HITS, text, "high ", "max ");
    TAKE(row, CGROUP_OOM_KILLS, text, "oom_kill ");
}

static void parse_pids_events(Row *row, ColumnId column, Span text)
{
    TAKE(row, column, text, "max ");
}

// A line for each device: "8:0 rbytes=1 wbytes=2 rios=3 wios=4". An idle one may lack the keys.
static void parse_io_stat(Row *row, ColumnId first, Span text)
{
    static const char *const keys[] = {"rbytes=", "wbytes=", "rios=", "wios="};
    uint64_t sums[LENGTH_OF(keys)] = {0};
    for (Span word; span_take_word(&text, &word);) {
        for (size_t index = 0; index < LENGTH_OF(keys); index++) {
            uint64_t number = 0;
            if (span_take_prefix(&word, keys[index]) && span_take_unsigned(&word, &number)) {
                sums[index] += number;
            }
        }
    }
    row_set_many(row, first, sums, LENGTH_OF(sums));
}

// Lines such as "8:0 Read 4096", among others that count the same again.
static void parse_blkio(Row *row, ColumnId first, Span text)
{
    uint64_t sums[2] = {0};
    for (Span word; span_take_word(&text, &word);) {
        const bool is_write = span_equals(word, "Write");
        uint64_t number = 0;
        if ((is_write || span_equals(word, "Read")) && span_take_unsigned(&text, &number)) {
            sums[is_write] += number;
        }
    }
    row_set_many(row, first, sums, LENGTH_OF(sums));
}

static void raise_limit(Row *row, ColumnId column, Span text)
{
    const uint64_t before = row_number(row, column);
    parse_limit(row, column, text);
    if (row_number(row, column) < before) {
        row_set(row, column, before);
    }
}

// A line for each device that has a limit: "8:0 rbps=1048576 wbps=max riops=max wiops=100".
static void parse_io_max(Row *row, ColumnId first, Span text)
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
static void parse_blkio_limit(Row *row, ColumnId column, Span text)
{
    for (Span device, limit; span_take_word(&text, &device) && span_take_word(&text, &limit);) {
        raise_limit(row, column, limit);
    }
}

static void parse_pressure(Row *row, ColumnId some, Span text)
{
    for (Span line; span_take_line(&text, &line);) {
        const ColumnId column = (ColumnId)(some + span_starts_with(line, "full"));
        for (Span word; span_take_word(&line, &word);) {
            if (span_take_prefix(&word, "total=")) {
                parse_number(row, column, word);
            }
        }
    }
}

// clang-format off
static const CgroupFile all_files[] = {
    {CONTROLLER_CPUACCT, "cpuacct.usage",         FILES_CLOCK,  parse_nanoseconds, CGROUP_CPU_TIME},
    {CONTROLLER_UNIFIED, "cpu.stat",              FILES_CLOCK,  parse_cpu_stat},

    {CONTROLLER_UNIFIED, "cpu.max",               FILES_LIMITS, parse_cpu_max, CGROUP_CPU_QUOTA},
    {CONTROLLER_UNIFIED, "cpuset.cpus.effective", FILES_LIMITS, parse_cpuset, CGROUP_CPUSET},
    {CONTROLLER_UNIFIED, "memory.max",            FILES_LIMITS, parse_limit, CGROUP_MEMORY_MAX},
    {CONTROLLER_UNIFIED, "memory.high",           FILES_LIMITS, parse_limit, CGROUP_MEMORY_HIGH},
    {CONTROLLER_UNIFIED, "pids.max",              FILES_LIMITS, parse_limit, CGROUP_PIDS_MAX},
    {CONTROLLER_UNIFIED, "io.max",                FILES_LIMITS, parse_io_max, CGROUP_READ_MAX},
    {CONTROLLER_CPU,     "cpu.cfs_quota_us",      FILES_LIMITS, parse_limit, CGROUP_CPU_QUOTA},
    {CONTROLLER_CPU,     "cpu.cfs_period_us",     FILES_LIMITS, parse_period, CGROUP_CPU_QUOTA},
    {CONTROLLER_CPUSET,  "cpuset.effective_cpus", FILES_LIMITS, parse_cpuset, CGROUP_CPUSET,
     .older_name = "cpuset.cpus"},
    {CONTROLLER_MEMORY,  "memory.limit_in_bytes", FILES_LIMITS, parse_limit, CGROUP_MEMORY_MAX},
    {CONTROLLER_MEMORY,  "memory.stat",           FILES_LIMITS, parse_inherited_limit, CGROUP_MEMORY_MAX, AT_THE_TOP},
    {CONTROLLER_PIDS,    "pids.max",              FILES_LIMITS, parse_limit, CGROUP_PIDS_MAX},
    {CONTROLLER_BLKIO,   "blkio.throttle.read_bps_device",   FILES_LIMITS, parse_blkio_limit, CGROUP_READ_MAX},
    {CONTROLLER_BLKIO,   "blkio.throttle.write_bps_device",  FILES_LIMITS, parse_blkio_limit, CGROUP_WRITE_MAX},
    {CONTROLLER_BLKIO,   "blkio.throttle.read_iops_device",  FILES_LIMITS, parse_blkio_limit, CGROUP_READS_MAX},
    {CONTROLLER_BLKIO,   "blkio.throttle.write_iops_device", FILES_LIMITS, parse_blkio_limit, CGROUP_WRITES_MAX},

    {CONTROLLER_UNIFIED, "memory.current",        FILES_SIGNS,  parse_number, CGROUP_MEMORY},
    {CONTROLLER_UNIFIED, "pids.current",          FILES_SIGNS,  parse_number, CGROUP_PIDS},
    {CONTROLLER_CPU,     "cpu.stat",              FILES_SIGNS,  parse_cpu_stat, 0, WITH_QUOTA},
    {CONTROLLER_MEMORY,  "memory.usage_in_bytes", FILES_SIGNS,  parse_number, CGROUP_MEMORY},
    {CONTROLLER_MEMORY,  "memory.failcnt",        FILES_SIGNS,  parse_number, CGROUP_LIMIT_HITS, WITH_ANY_LIMIT},
    {CONTROLLER_PIDS,    "pids.current",          FILES_SIGNS,  parse_number, CGROUP_PIDS},
    {CONTROLLER_PIDS,    "pids.events",           FILES_SIGNS,  parse_pids_events, CGROUP_REFUSED_FORKS},
    {CONTROLLER_BLKIO,   "blkio.throttle.io_service_bytes_recursive", FILES_SIGNS, parse_blkio, CGROUP_READ,
     .older_name = "blkio.throttle.io_service_bytes"},

    {CONTROLLER_UNIFIED, "memory.stat",           FILES_USE,    parse_memory_stat},
    {CONTROLLER_UNIFIED, "memory.events",         FILES_USE,    parse_memory_events},
    {CONTROLLER_UNIFIED, "memory.swap.current",   FILES_USE,    parse_number, CGROUP_SWAP},
    {CONTROLLER_UNIFIED, "io.stat",               FILES_USE,    parse_io_stat, CGROUP_READ},
    {CONTROLLER_UNIFIED, "pids.events",           FILES_USE,    parse_pids_events, CGROUP_REFUSED_FORKS},
    {CONTROLLER_UNIFIED, "cpu.pressure",          FILES_USE,    parse_pressure, CGROUP_CPU_SOME},
    {CONTROLLER_UNIFIED, "memory.pressure",       FILES_USE,    parse_pressure, CGROUP_MEMORY_SOME},
    {CONTROLLER_UNIFIED, "io.pressure",           FILES_USE,    parse_pressure, CGROUP_IO_SOME},
    {CONTROLLER_MEMORY,  "memory.stat",           FILES_USE,    parse_v1_memory_stat},
    {CONTROLLER_MEMORY,  "memory.oom_control",    FILES_USE,    parse_memory_events},
    {CONTROLLER_BLKIO,   "blkio.throttle.io_serviced_recursive", FILES_USE, parse_blkio, CGROUP_READS,
     .older_name = "blkio.throttle.io_serviced"},
};
// clang-format on

_Static_assert(LENGTH_OF(all_files) <= MAX_CGROUP_FILES, "each file has a bit and a descriptor");

bool cgroup_row_has_own_limit(const Row *row)
{
    return row_knows(row, CGROUP_CPU_QUOTA) || row_knows(row, CGROUP_MEMORY_MAX) ||
           row_knows(row, CGROUP_PIDS_MAX);
}

static bool applies(const CgroupTree *tree, const Cgroup *cgroup, const Row *row,
                    const CgroupFile *file)
{
    if (!cgroup_has(tree, cgroup, file->controller)) {
        return false;
    }
    switch (file->condition) {
    case WITH_QUOTA:
        return cgroup->is_touched || row_knows(row, CGROUP_CPU_QUOTA);
    case WITH_ANY_LIMIT:
        return cgroup->is_touched || cgroup_row_has_own_limit(row);
    case AT_THE_TOP:
        return !cgroup_has(tree, cgroup->parent, file->controller);
    case ALWAYS:
        break;
    }
    // Where both clocks exist, v1's counts once it has run.
    return file->group != FILES_CLOCK || file->controller == CONTROLLER_CPUACCT ||
           cgroup->clock != CONTROLLER_CPUACCT || row_number(row, CGROUP_CPU_TIME) == 0;
}

static int open_file(const CgroupReader *reader, const Cgroup *cgroup, const CgroupFile *file)
{
    const int descriptor =
        cgroup_open(reader->tree, reader->files, cgroup, file->controller, file->name);
    if (descriptor >= 0 || file->older_name == NULL) {
        return descriptor;
    }
    return cgroup_open(reader->tree, reader->files, cgroup, file->controller, file->older_name);
}

// A first or rare read keeps no descriptor, so that they go to the cgroups that are read often.
static bool read_file(const CgroupReader *reader, Cgroup *cgroup, size_t index, Span *text)
{
    if (cgroup->descriptors[index] != 0) {
        return kernel_read_piece(reader->files, cgroup->descriptors[index], text);
    }
    const int descriptor = open_file(reader, cgroup, &all_files[index]);
    const bool was_read = descriptor >= 0 && kernel_read_piece(reader->files, descriptor, text);
    if (!was_read && (errno == ENOENT || errno == EOPNOTSUPP || errno == EACCES)) {
        cgroup->missing_files |= UINT64_C(1) << index;
    }
    if (was_read && reader->is_live && !cgroup->is_touched && descriptor > 0 &&
        descriptor < kernel_descriptor_limit() &&
        reader->tree->kept_descriptors < MAX_KEPT_DESCRIPTORS) {
        cgroup->descriptors[index] = descriptor;
        reader->tree->kept_descriptors++;
    } else if (descriptor >= 0) {
        close(descriptor);
    }
    return was_read;
}

// A controller that a v1 hierarchy has cannot be in the v2 one as well.
static bool is_taken_by_v1(const CgroupTree *tree, const CgroupFile *file)
{
    static const struct {
        const char *prefix;
        Controller controller;
    } owners[] = {
        {"cpu.max", CONTROLLER_CPU}, {"cpuset.", CONTROLLER_CPUSET}, {"memory.", CONTROLLER_MEMORY},
        {"io.", CONTROLLER_BLKIO},   {"pids.", CONTROLLER_PIDS},
    };
    if (file->controller != CONTROLLER_UNIFIED || file->parse == parse_pressure) {
        return false;
    }
    for (size_t index = 0; index < LENGTH_OF(owners); index++) {
        if (span_starts_with(span_of(file->name), owners[index].prefix)) {
            return tree->hierarchies[owners[index].controller].directory != NULL;
        }
    }
    return false;
}

// Recent kernels count v1's I/O only at the devices that some cgroup has a limit on, and the root
// lists those. With no disk among them, every cgroup's sum would be a false 0.
static bool keep_counted_io(const CgroupReader *reader, const Cgroup *cgroup,
                            const CgroupFile *file, Span *text)
{
    CgroupTree *tree = reader->tree;
    *text = without_upper_devices(&tree->devices, reader->files, *text);
    if (file->controller == CONTROLLER_BLKIO && cgroup->parent == NULL) {
        tree->counts_no_io = memchr(text->bytes, ':', text->length) == NULL;
    }
    return file->controller != CONTROLLER_BLKIO || !tree->counts_no_io;
}

void cgroup_read(const CgroupReader *reader, Cgroup *cgroup, Row *row, unsigned which)
{
    for (size_t index = 0; index < LENGTH_OF(all_files); index++) {
        const CgroupFile *file = &all_files[index];
        Span text;
        if ((file->group & which) == 0 || (cgroup->missing_files >> index & 1) != 0 ||
            !applies(reader->tree, cgroup, row, file) || is_taken_by_v1(reader->tree, file) ||
            !read_file(reader, cgroup, index, &text)) {
            continue;
        }
        const bool is_io = file->parse == parse_io_stat || file->parse == parse_blkio;
        if (is_io && !keep_counted_io(reader, cgroup, file, &text)) {
            row_forget(row, file->column);
            row_forget(row, (ColumnId)(file->column + 1));
            continue;
        }
        file->parse(row, file->column, text);
        if (file->group == FILES_CLOCK) {
            cgroup->clock = file->controller;
        }
    }
}
