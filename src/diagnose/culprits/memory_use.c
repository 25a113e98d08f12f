#include "diagnose/culprits/memory_use.h"

#include "diagnose/cgroups.h"
#include "diagnose/culprits/files.h"
#include "tables/cgroup.h"
#include "tables/memory.h"
#include "tables/task.h"

// Parts of the memory that is held.
static const double LEAST_GROWER_PART = 0.1;
static const double LEAST_RISE_PART = 0.2;
static const double NOTABLE_PART = 0.25;
static const double LION_PART = 0.6;
// Pages that a fork left shared count for each process, so sizes can add up to more than there is.
static const double MOST_PLAUSIBLE_PART = 1.25;

static const double RISE_SECONDS = 60;
// A full pipe, and about what a socket has queued by default.
static const double BYTES_PER_DESCRIPTOR = 128 * KIB;

// A container's meminfo can list the host's pool, which is then larger than the memory in use.
double ordinary_memory_bytes(const Reading *memory)
{
    const double huge = reading_number(memory, &memory_huge_total_bytes);
    return reading_number(memory, &memory_total_bytes) -
           (huge <= reading_number(memory, &memory_used_bytes) ? huge : 0);
}

static double machine_kernel_bytes(const Reading *memory, double (*read)(const Reading *, ColumnId))
{
    return known_or_zero(read(memory, MEMORY_SLAB) - read(memory, MEMORY_SLAB_RECLAIMABLE)) +
           known_or_zero(read(memory, MEMORY_KERNEL_STACKS)) +
           known_or_zero(read(memory, MEMORY_PAGE_TABLES));
}

static MemoryUse use_of_machine(const Reading *memory)
{
    const double whole = ordinary_memory_bytes(memory);
    const bool has_pool = whole < reading_number(memory, &memory_total_bytes);
    return (MemoryUse){
        .whole = whole,
        .held = whole - reading_number(memory, &memory_available_bytes),
        .shared = known_or_zero(reading_number(memory, &memory_shared_bytes)),
        .kernel = machine_kernel_bytes(memory, reading_current),
        .idle_huge = has_pool ? known_or_zero(reading_number(memory, &memory_huge_free_bytes)) : 0,
    };
}

MemoryUse memory_use_of(const Sample *sample, const Reading *cgroup, bool has_reclaimed)
{
    const Reading *memory = sample_only(sample, &memory_table);
    if (cgroup == NULL) {
        return use_of_machine(memory);
    }
    // Of v1's figure, no more can be caches than the whole machine has.
    const double caches = has_reclaimed ? 0 : reading_current(memory, MEMORY_SLAB_RECLAIMABLE);
    const double unlisted =
        known_or_zero(at_least_zero(reading_current(cgroup, CGROUP_ALL_KERNEL) - caches));
    return (MemoryUse){
        .cgroup = cgroup,
        .whole = own_memory_limit(cgroup),
        .held = reading_number(cgroup, &cgroup_held_bytes) + unlisted,
        .shared = known_or_zero(reading_number(cgroup, &cgroup_shared_bytes)),
        .kernel = known_or_zero(reading_number(cgroup, &cgroup_kernel_bytes)) + unlisted,
    };
}

double ownerless_bytes(MemoryUse use)
{
    return fmax(fmax(use.shared, use.kernel), use.idle_huge);
}

Tally tally_footprints(const Sample *sample, const Reading *cgroup)
{
    const Readings *processes = sample_table(sample, &process_table);
    Tally sizes = {};
    for (const Reading *process = processes->items; process < processes->items + processes->count;
         process++) {
        if (cgroup == NULL || process_is_in(process, cgroup)) {
            tally_add(&sizes, process, process_footprint(process));
        }
    }
    return sizes;
}

// Over the same time as `period`.
static const Reading *scope_in(const Sample *period, MemoryUse use)
{
    return use.cgroup != NULL ? sample_find(period, &cgroup_table, use.cgroup->now->key)
                              : sample_only(period, &memory_table);
}

static double shared_rise(const Sample *period, MemoryUse use)
{
    return known_or_zero(
        reading_change(scope_in(period, use), use.cgroup != NULL ? CGROUP_SHARED : MEMORY_SHARED));
}

static double kernel_rise(const Sample *period, MemoryUse use)
{
    const Reading *scope = scope_in(period, use);
    return use.cgroup != NULL ? known_or_zero(reading_change(scope, CGROUP_KERNEL))
                              : machine_kernel_bytes(scope, reading_change);
}

static void tell_of_shared(Finding *finding, MemoryUse use)
{
    buffer_printf(&finding->summary, " %s is tmpfs or shared memory.",
                  QUANTITY(UNIT_BYTES, use.shared));
}

static void blame_shared(const Inquiry *inquiry, Finding *finding, MemoryUse use, bool is_forecast)
{
    tell_of_shared(finding, use);
    const Sample *recent = recent_period(inquiry);
    const double fill =
        known_or_zero(divide(at_least_zero(shared_rise(recent, use)), sample_seconds(recent)));
    if (!blame_files(inquiry, finding,
                     (FileScope){NULL, use.cgroup, use.shared, fill, is_forecast})) {
        finding_advise(
            finding,
            "Look for large files in tmpfs (df -t tmpfs) and for shared segments (ipcs -m).");
    }
}

static void tell_of_kernel(Finding *finding, MemoryUse use)
{
    buffer_printf(&finding->summary, " %s is the kernel's.", QUANTITY(UNIT_BYTES, use.kernel));
}

// On the whole machine, a driver's leak is as likely as a process's pipes and sockets.
static void blame_kernel(const Inquiry *inquiry, Finding *finding, MemoryUse use)
{
    tell_of_kernel(finding, use);
    finding_advise(finding, "See the kernel's objects with slabtop, and sockets with ss -m.");
    if (use.cgroup == NULL) {
        return;
    }
    Tally holders = tally_all(inquiry->latest, &task_open_files, use.cgroup);
    holders.is_inferred = true;
    if (2 * holders.total * BYTES_PER_DESCRIPTOR < use.kernel) {
        tally_free(&holders);
    }
    blame_by_name(finding, &holders, "By its descriptors, the cause is");
}

static void tell_of_idle_huge_pages(Finding *finding, MemoryUse use)
{
    buffer_printf(&finding->summary, " %s is set aside as huge pages that nobody uses.",
                  QUANTITY(UNIT_BYTES, use.idle_huge));
    finding_advise(finding,
                   "Give back the huge pages that no program needs: lower vm.nr_hugepages.");
}

static void tell_of_ownerless(Finding *finding, MemoryUse use)
{
    const double bytes = ownerless_bytes(use);
    (bytes == use.shared   ? tell_of_shared
     : bytes == use.kernel ? tell_of_kernel
                           : tell_of_idle_huge_pages)(finding, use);
}

void blame_ownerless(const Inquiry *inquiry, Finding *finding, MemoryUse use)
{
    if (ownerless_bytes(use) == use.shared) {
        blame_shared(inquiry, finding, use, false);
    } else if (ownerless_bytes(use) == use.kernel) {
        blame_kernel(inquiry, finding, use);
    } else {
        tell_of_idle_huge_pages(finding, use);
    }
}

// The tally has those that rose, and the result is what they all did together. Where tmpfs takes
// most, a process that has only just started is more likely the last victim's successor.
static double tally_rises(Tally *risers, const Sample *period, MemoryUse use)
{
    const Readings *processes = sample_table(period, &process_table);
    const bool spares_new = 2 * ownerless_bytes(use) >= use.held;
    double net_bytes = 0;
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        const double bytes = reading_change(process, TASK_RESIDENT) -
                             known_or_zero(reading_change(process, TASK_SHARED)) +
                             known_or_zero(reading_change(process, TASK_SWAP));
        const bool is_new = reading_number(process, &task_age_seconds) < sample_seconds(period);
        if (!isnan(bytes) && bytes != 0 && is_alive(process) && !(is_new && spares_new) &&
            (use.cgroup == NULL || process_is_in(process, use.cgroup))) {
            tally_add(risers, process, bytes);
            net_bytes += bytes;
        }
    }
    return net_bytes;
}

double departed_bytes(const Sample *period, MemoryUse use)
{
    Tally risers = {};
    const double rise = tally_rises(&risers, period, use);
    tally_free(&risers);
    return rise - reading_change(scope_in(period, use),
                                 use.cgroup != NULL ? CGROUP_ANONYMOUS : MEMORY_ANONYMOUS);
}

bool blame_rise(const Inquiry *inquiry, Finding *finding, MemoryUse use, double seconds,
                double least_bytes)
{
    const Sample *period = last_period(inquiry, fmin(seconds, RISE_SECONDS));
    Tally risers = {};
    const double programs = tally_rises(&risers, period, use);
    const double most = fmax(programs, fmax(shared_rise(period, use), kernel_rise(period, use)));
    const bool has_risen = most > 0 && most >= least_bytes;
    if (has_risen && most == programs) {
        blame_by_name(finding, &risers, "What has grown most is");
    } else if (has_risen && most == shared_rise(period, use)) {
        blame_shared(inquiry, finding, use, shared_rise(recent_period(inquiry), use) > 0);
    } else if (has_risen) {
        blame_kernel(inquiry, finding, use);
    }
    tally_free(&risers);
    return has_risen;
}

// A leak is to blame even beside a larger process, if it will soon take the rest.
static bool blame_leakers(const Inquiry *inquiry, Finding *finding, MemoryUse use)
{
    Tally leakers = {};
    for (size_t index = 0; index < inquiry->growth->growing.count; index++) {
        const Growing *growing = &inquiry->growth->growing.items[index];
        const Reading *process =
            growing->gauge == GAUGE_PROCESS_MEMORY ? growing_row(growing, inquiry->latest) : NULL;
        const bool is_sure = growing->rise.seconds >= inquiry->limit->growth_seconds;
        if (process != NULL && !growing->has_fallen &&
            (use.cgroup == NULL || process_is_in(process, use.cgroup)) &&
            growing->rise.per_second * inquiry->limit->exhaustion_seconds >= use.whole - use.held &&
            fmax(growing->rise.gain, process_footprint(process)) >= LEAST_GROWER_PART * use.held) {
            tally_add(&leakers, process, growing->rise.per_second);
            leakers.is_inferred |= !is_sure;
        }
    }
    const bool has_leakers = leakers.total > 0;
    blame_by_name(finding, &leakers, "What keeps growing is");
    return has_leakers;
}

// Whether a smaller process is on the rise, so that it may yet prove to be a leak.
static bool has_rising_rival(const Inquiry *inquiry, const Tally *sizes, MemoryUse use)
{
    for (size_t index = 0; index < sizes->entries.count; index++) {
        const Leader *entry = &sizes->entries.items[index];
        if (entry->score >= LEAST_GROWER_PART * use.held && 2 * entry->score < use.held &&
            bucket_lowest(recent_values(inquiry, entry->reading, &task_res_growth_bytes_per_s)) *
                    inquiry->limit->exhaustion_seconds >
                at_least_zero(use.whole - use.held)) {
            return true;
        }
    }
    return false;
}

static void blame_largest(const Sample *sample, Finding *finding, Tally *sizes, MemoryUse use)
{
    const double swapped = known_or_zero(sample_number(sample, &memory_swap_used_bytes));
    sizes->is_inferred = tally_largest_program(sizes) < LION_PART * use.held ||
                         sizes->total > MOST_PLAUSIBLE_PART * use.held + swapped;
    const Blame largest = blame(finding, sizes);
    if (largest.who[0] == '\0') {
        return;
    }
    const double bytes = largest.amount;
    if (finding->is_inferred) {
        buffer_printf(&finding->summary, " The cause is probably %s, with %s.", largest.who,
                      QUANTITY(UNIT_BYTES, bytes));
    } else {
        buffer_printf(&finding->summary, " %s is held by %s.", QUANTITY(UNIT_BYTES, bytes),
                      largest.who);
    }
}

// Files that are locked in memory, or what drivers and hidden processes have.
static void blame_unexplained(const Inquiry *inquiry, Finding *finding, MemoryUse use, double bytes)
{
    const double locked =
        use.cgroup != NULL ? bytes : sample_number(inquiry->latest, &memory_unevictable_bytes);
    Tally mappers = tally_all(inquiry->latest, &task_shared_bytes, use.cgroup);
    if (2 * locked >= bytes && 2 * tally_largest_program(&mappers) >= bytes) {
        mappers.is_inferred = true;
        blame_by_name(finding, &mappers, "Mapped files stay in memory, and the cause is");
    } else if (sample_table(inquiry->latest, &process_table)->count > 0) {
        buffer_printf(&finding->summary, " No process's size explains %s of it.",
                      QUANTITY(UNIT_BYTES, bytes));
    }
    tally_free(&mappers);
}

static void blame_by_size(const Inquiry *inquiry, Finding *finding, MemoryUse use)
{
    Tally sizes = tally_footprints(inquiry->latest, use.cgroup);
    const double largest = tally_largest_program(&sizes);
    const double ownerless = ownerless_bytes(use);
    const bool is_notable = ownerless >= NOTABLE_PART * use.held;
    const double rest = use.held - use.shared - use.kernel;
    if (is_notable && ownerless >= fmin(largest, rest)) {
        blame_ownerless(inquiry, finding, use);
    } else if (is_notable && 2 * ownerless >= largest) {
        tell_of_ownerless(finding, use);
        buffer_printf(&finding->summary, " The largest program has %s.",
                      QUANTITY(UNIT_BYTES, largest));
    } else if (2 * sizes.total >= rest) {
        if (sample_has_interval(inquiry->latest) && !has_rising_rival(inquiry, &sizes, use)) {
            blame_largest(inquiry->latest, finding, &sizes, use);
        }
    } else if (rest > 0) {
        blame_unexplained(inquiry, finding, use, rest - sizes.total);
    }
    tally_free(&sizes);
}

void blame_for_memory(const Inquiry *inquiry, Finding *finding, MemoryUse use)
{
    if (sample_number(inquiry->latest, &memory_swap_used_bytes) > 0) {
        call_for(inquiry, STEP_MEMORY, task_swap_request());
    }
    if (!blame_rise(inquiry, finding, use, RISE_SECONDS, LEAST_RISE_PART * use.held) &&
        (2 * ownerless_bytes(use) >= use.held || !blame_leakers(inquiry, finding, use))) {
        blame_by_size(inquiry, finding, use);
    }
}
