// Which files a cgroup has. The true root has no limit files, and a hybrid machine's v2 tree has
// only CPU time and pressure.
//
// Some files have a witness, which moves whenever they do. They are read only when it has moved.
#include "collectors/cgroups/files.h"

#include "collectors/cgroups/texts.h"
#include "collectors/reading/kernel_files.h"
#include "tables/cgroup.h"
#include "tables/memory.h"

#include <errno.h>
#include <unistd.h>

typedef enum FileCondition {
    ALWAYS,
    WITH_QUOTA,     // it stands still without a CPU quota
    WITH_ANY_LIMIT, // it stands still unless the cgroup has a limit of its own
    AT_THE_TOP,     // it tells of ancestors that cannot be seen
    IF_UNKNOWN,     // an earlier file may have settled its column
    WITH_PARENTS,   // the same file of its parent, which includes it, is its witness
    WITH_OOM_KILLS, // the machine's count of those is its witness
} FileCondition;

typedef struct CgroupFile {
    Controller controller;
    const char *name;
    unsigned group; // bits of CgroupFiles
    CgroupParser *parse;
    ColumnId column;
    FileCondition condition;
    const char *older_name;
} CgroupFile;

// clang-format off
static const CgroupFile all_files[] = {
    {CONTROLLER_CPUACCT, "cpuacct.usage",         FILES_CLOCK,  parse_cgroup_nanoseconds, CGROUP_CPU_TIME},
    {CONTROLLER_UNIFIED, "cpu.stat",              FILES_CLOCK,  parse_cpu_stat},

    {CONTROLLER_UNIFIED, "cpu.max",               FILES_LIMITS, parse_cpu_max, CGROUP_CPU_QUOTA},
    {CONTROLLER_UNIFIED, "cpu.idle",              FILES_LIMITS, parse_cgroup_number, CGROUP_CPU_IDLE},
    {CONTROLLER_UNIFIED, "cpu.weight",            FILES_LIMITS, parse_cgroup_number, CGROUP_CPU_WEIGHT},
    {CONTROLLER_UNIFIED, "cpuset.cpus.effective", FILES_LIMITS, parse_cpuset, CGROUP_CPUSET},
    {CONTROLLER_UNIFIED, "memory.max",            FILES_LIMITS, parse_cgroup_limit, CGROUP_MEMORY_MAX},
    {CONTROLLER_UNIFIED, "memory.high",           FILES_LIMITS, parse_cgroup_limit, CGROUP_MEMORY_HIGH},
    {CONTROLLER_UNIFIED, "pids.max",              FILES_LIMITS, parse_cgroup_limit, CGROUP_PIDS_MAX},
    {CONTROLLER_UNIFIED, "io.max",                FILES_LIMITS, parse_io_max, CGROUP_READ_MAX},
    {CONTROLLER_CPU,     "cpu.cfs_quota_us",      FILES_LIMITS, parse_cgroup_limit, CGROUP_CPU_QUOTA},
    {CONTROLLER_CPU,     "cpu.cfs_period_us",     FILES_LIMITS, parse_cgroup_period, CGROUP_CPU_QUOTA},
    {CONTROLLER_CPU,     "cpu.shares",            FILES_LIMITS, parse_cgroup_number, CGROUP_CPU_SHARES},
    {CONTROLLER_CPUSET,  "cpuset.effective_cpus", FILES_LIMITS, parse_cpuset, CGROUP_CPUSET,
     .older_name = "cpuset.cpus"},
    {CONTROLLER_MEMORY,  "memory.limit_in_bytes", FILES_LIMITS, parse_cgroup_limit, CGROUP_MEMORY_MAX},
    {CONTROLLER_MEMORY,  "memory.stat",           FILES_LIMITS, parse_inherited_limit, CGROUP_MEMORY_MAX, AT_THE_TOP},
    {CONTROLLER_PIDS,    "pids.max",              FILES_LIMITS, parse_cgroup_limit, CGROUP_PIDS_MAX},
    {CONTROLLER_BLKIO,   "blkio.throttle.read_bps_device",   FILES_LIMITS, parse_blkio_limit, CGROUP_READ_MAX},
    {CONTROLLER_BLKIO,   "blkio.throttle.write_bps_device",  FILES_LIMITS, parse_blkio_limit, CGROUP_WRITE_MAX},
    {CONTROLLER_BLKIO,   "blkio.throttle.read_iops_device",  FILES_LIMITS, parse_blkio_limit, CGROUP_READS_MAX},
    {CONTROLLER_BLKIO,   "blkio.throttle.write_iops_device", FILES_LIMITS, parse_blkio_limit, CGROUP_WRITES_MAX},

    {CONTROLLER_UNIFIED, "memory.current",        FILES_CHEAP | FILES_MEMORY, parse_cgroup_number, CGROUP_MEMORY},
    {CONTROLLER_UNIFIED, "pids.current",          FILES_CHEAP,  parse_cgroup_number, CGROUP_PIDS},
    {CONTROLLER_CPU,     "cpu.stat",              FILES_CHEAP,  parse_cpu_stat, 0, WITH_QUOTA},
    {CONTROLLER_MEMORY,  "memory.usage_in_bytes", FILES_CHEAP | FILES_MEMORY, parse_cgroup_number, CGROUP_MEMORY},
    {CONTROLLER_MEMORY,  "memory.failcnt",        FILES_CHEAP,  parse_cgroup_number, CGROUP_LIMIT_HITS, WITH_ANY_LIMIT},
    {CONTROLLER_MEMORY,  "memory.memsw.failcnt",  FILES_CHEAP,  parse_cgroup_number, CGROUP_SWAP_LIMIT_HITS, WITH_ANY_LIMIT},
    {CONTROLLER_PIDS,    "pids.current",          FILES_CHEAP,  parse_cgroup_number, CGROUP_PIDS},
    {CONTROLLER_PIDS,    "pids.events",           FILES_CHEAP,  parse_pids_events, CGROUP_REFUSED_FORKS},
    {CONTROLLER_BLKIO,   "blkio.throttle.io_service_bytes_recursive", FILES_CHEAP, parse_blkio, CGROUP_READ, WITH_PARENTS,
     .older_name = "blkio.throttle.io_service_bytes"},

    {CONTROLLER_UNIFIED, "memory.stat",           FILES_USE,    parse_memory_stat, 0, WITH_PARENTS},
    {CONTROLLER_UNIFIED, "memory.events",         FILES_USE,    parse_memory_events},
    {CONTROLLER_UNIFIED, "memory.events.local",   FILES_USE,    parse_own_ooms, CGROUP_OWN_OOMS, IF_UNKNOWN},
    {CONTROLLER_UNIFIED, "memory.swap.current",   FILES_USE,    parse_cgroup_number, CGROUP_SWAP},
    {CONTROLLER_UNIFIED, "io.stat",               FILES_USE,    parse_io_stat, CGROUP_READ, WITH_PARENTS},
    {CONTROLLER_UNIFIED, "pids.events",           FILES_USE,    parse_pids_events, CGROUP_REFUSED_FORKS},
    {CONTROLLER_UNIFIED, "pids.events.local",     FILES_USE,    parse_pids_events, CGROUP_OWN_REFUSED_FORKS, IF_UNKNOWN},
    {CONTROLLER_UNIFIED, "cpu.pressure",          FILES_USE,    parse_pressure, CGROUP_CPU_SOME},
    {CONTROLLER_UNIFIED, "memory.pressure",       FILES_USE,    parse_pressure, CGROUP_MEMORY_SOME, WITH_PARENTS},
    {CONTROLLER_UNIFIED, "io.pressure",           FILES_USE,    parse_pressure, CGROUP_IO_SOME, WITH_PARENTS},
    {CONTROLLER_MEMORY,  "memory.stat",           FILES_USE,    parse_v1_memory_stat, 0, WITH_PARENTS},
    {CONTROLLER_MEMORY,  "memory.kmem.usage_in_bytes", FILES_USE, parse_cgroup_number, CGROUP_ALL_KERNEL, WITH_ANY_LIMIT},
    {CONTROLLER_MEMORY,  "memory.oom_control",    FILES_USE,    parse_memory_events, 0, WITH_OOM_KILLS},
    {CONTROLLER_BLKIO,   "blkio.throttle.io_serviced_recursive", FILES_USE, parse_blkio, CGROUP_READS, WITH_PARENTS,
     .older_name = "blkio.throttle.io_serviced"},
};
// clang-format on

const size_t cgroup_file_count = LENGTH_OF(all_files);
static_assert(LENGTH_OF(all_files) <= 64, "each needs a bit of missing_files");

bool cgroup_row_has_own_limit(const Row *row)
{
    return row_knows(row, CGROUP_CPU_QUOTA) || row_knows(row, CGROUP_MEMORY_MAX) ||
           row_knows(row, CGROUP_PIDS_MAX);
}

static bool is_at_the_top(const CgroupTree *tree, const Cgroup *cgroup, Controller controller)
{
    return !cgroup_has(tree, cgroup->parent, controller);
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
        return is_at_the_top(tree, cgroup, file->controller);
    case IF_UNKNOWN:
        return !row_knows(row, file->column);
    case ALWAYS:
    case WITH_PARENTS:
    case WITH_OOM_KILLS:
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
    if (cgroup->has_open_files && cgroup->files[index].descriptor > 0) {
        return kernel_read_piece(reader->files, cgroup->files[index].descriptor, text);
    }
    const int descriptor = open_file(reader, cgroup, &all_files[index]);
    const bool was_read = descriptor >= 0 && kernel_read_piece(reader->files, descriptor, text);
    if (!was_read && (errno == ENOENT || errno == EOPNOTSUPP || errno == EACCES)) {
        cgroup->missing_files |= UINT64_C(1) << index;
    }
    if (was_read && reader->is_live && !cgroup->is_touched && descriptor > 0 &&
        descriptor < kernel_descriptor_limit()) {
        cgroup->files[index].descriptor = descriptor;
        cgroup->has_open_files = true;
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
        {"cpu.max", CONTROLLER_CPU},    {"cpu.idle", CONTROLLER_CPU},
        {"cpuset.", CONTROLLER_CPUSET}, {"memory.", CONTROLLER_MEMORY},
        {"io.", CONTROLLER_BLKIO},      {"pids.", CONTROLLER_PIDS},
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

// Recent kernels count v1's I/O only at the devices that some cgroup has a limit on, and the top
// of the tree lists those. With no disk among them, a sum of 0 would be false.
static void parse_io(const CgroupReader *reader, Cgroup *cgroup, Row *row, const CgroupFile *file,
                     Span text)
{
    CgroupTree *tree = reader->tree;
    if (cgroup->io != NULL) {
        io_limits_count(&cgroup->io->limits, file->parse, file->column, text, row);
    }
    const IoFile counts = {file->parse, file->column, cgroup_devices_keep(&tree->devices, text)};
    cgroup_io_count(&cgroup->io, &tree->devices, reader->files, counts, row);
    if (file->controller != CONTROLLER_BLKIO) {
        return;
    }
    if (is_at_the_top(tree, cgroup, file->controller)) {
        tree->counts_no_io = !lists_a_disk(&tree->devices, reader->files, counts.text);
    }
    const ColumnId second = (ColumnId)(file->column + 1);
    if (tree->counts_no_io && row_number(row, file->column) + row_number(row, second) == 0) {
        row_forget(row, file->column);
        row_forget(row, second);
    }
}

static bool counts_io(const CgroupFile *file)
{
    return file->parse == parse_io_stat || file->parse == parse_blkio;
}

static void parse_file(const CgroupReader *reader, Cgroup *cgroup, Row *row, const CgroupFile *file,
                       Span text)
{
    if (counts_io(file)) {
        parse_io(reader, cgroup, row, file, text);
        return;
    }
    file->parse(row, file->column, text);
    if ((file->parse == parse_io_max || file->parse == parse_blkio_limit) && text.length > 0) {
        io_limits_set(&cgroup_io_obtain(&cgroup->io)->limits, file->parse, file->column, text);
    }
    if (file->group == FILES_CLOCK) {
        cgroup->clock = file->controller;
    }
}

// The root of v2 takes its I/O from the disks' own counts, which can be switched off.
static bool is_witness(const Cgroup *cgroup, const CgroupFile *file)
{
    return file->condition == WITH_PARENTS && cgroup->children.count > 0 &&
           (cgroup->parent != NULL || file->controller != CONTROLLER_UNIFIED);
}

// 0 where nothing vouches for the file. Its own memory counts too, since v1 can be told to keep
// that out of the parent's, and its dirty pages take part in counting its I/O.
static uint32_t witness_of(const CgroupReader *reader, const Cgroup *cgroup, const Row *row,
                           size_t index)
{
    if (all_files[index].condition == WITH_OOM_KILLS &&
        row_knows(reader->memory, MEMORY_OOM_KILLS)) {
        return (uint32_t)row_number(reader->memory, MEMORY_OOM_KILLS) + 1;
    }
    const CgroupFileState *above = cgroup->parent != NULL ? cgroup->parent->files : NULL;
    if (above == NULL || above[index].hashed_read != (uint32_t)reader->read_count) {
        return 0;
    }
    const ColumnId own = counts_io(&all_files[index]) ? CGROUP_DIRTY : CGROUP_MEMORY;
    return (uint32_t)key_hash((Key){above[index].text_hash, row_number(row, own)}) | 1;
}

static void read_unless_vouched_for(const CgroupReader *reader, Cgroup *cgroup, Row *row,
                                    size_t index)
{
    const CgroupFile *file = &all_files[index];
    CgroupFileState unkept = {};
    CgroupFileState *state = cgroup->files != NULL ? &cgroup->files[index] : &unkept;
    const uint32_t witness = witness_of(reader, cgroup, row, index);
    if (cgroup->is_touched || witness == 0 || witness != state->witness) {
        Span text;
        if (!read_file(reader, cgroup, index, &text)) {
            state->witness = 0;
            return;
        }
        state->witness = witness;
        state->text_hash = is_witness(cgroup, file) ? (uint32_t)span_hash(text) : 0;
        parse_file(reader, cgroup, row, file, text);
    }
    state->hashed_read = state->text_hash != 0 ? (uint32_t)reader->read_count : 0;
}

void cgroup_read(const CgroupReader *reader, Cgroup *cgroup, Row *row, unsigned which)
{
    if ((which & FILES_LIMITS) != 0 && cgroup->io != NULL) {
        io_limits_forget(&cgroup->io->limits);
    }
    if (cgroup->files == NULL && reader->is_live && !cgroup->is_touched) {
        cgroup->files = allocate_zeroed(LENGTH_OF(all_files), sizeof *cgroup->files);
    }
    for (size_t index = 0; index < LENGTH_OF(all_files); index++) {
        const CgroupFile *file = &all_files[index];
        if ((file->group & which) != 0 && (cgroup->missing_files >> index & 1) == 0 &&
            applies(reader->tree, cgroup, row, file) && !is_taken_by_v1(reader->tree, file)) {
            read_unless_vouched_for(reader, cgroup, row, index);
        }
    }
}
