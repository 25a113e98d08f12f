#include "tables/memory.h"

#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/task.h"

// Memory that no process's size explains is in the kernel, in tmpfs or out of sight.
static void blame_largest(const Inquiry *inquiry, Finding *finding, const Reading *cgroup,
                          double used_bytes)
{
    Tally sizes = tally_all(inquiry->latest, &task_res_bytes, cgroup);
    tally_drop_unless_explains(&sizes, used_bytes);
    const Blame largest = blame(finding, &sizes);
    if (largest.who[0] != '\0') {
        buffer_printf(&finding->summary, " %s is held by %s.", QUANTITY(UNIT_BYTES, largest.amount),
                      largest.who);
    }
}

static void judge_machine_shortage(const Inquiry *inquiry)
{
    const Thresholds *limit = inquiry->limit;
    const Reading *memory = sample_only(inquiry->latest, &memory_table);
    const double left_pct = 100 - reading_number(memory, &memory_used_pct);
    if (!reaches(inquiry, KIND_MEMORY_LOW, limit->memory_available_pct, left_pct)) {
        return;
    }
    const bool is_ample =
        reading_number(memory, &memory_available_bytes) >= limit->memory_ample_bytes;
    const Severity severity = severity_if(left_pct < limit->memory_critical_available_pct);
    Finding finding = finding_begin(KIND_MEMORY_LOW, is_ample ? SEVERITY_NOTE : severity, "memory");
    buffer_printf(&finding.summary, "%s is short of memory: %s of %s is available.",
                  machine_called(inquiry->latest), FIGURE(memory, memory_available_bytes),
                  FIGURE(memory, memory_total_bytes));
    blame_largest(inquiry, &finding, NULL, reading_number(memory, &memory_used_bytes));
    finding_cite_number(&finding, "available", UNIT_PERCENT, left_pct);
    finding_cite(&finding, "programs", memory, &memory_anonymous_bytes);
    finding_cite(&finding, "shared and tmpfs", memory, &memory_shared_bytes);
    finding_cite(&finding, "kernel objects", memory, &memory_slab_unreclaimable_bytes);
    finding_cite(&finding, "huge pages", memory, &memory_huge_total_bytes);
    finding_cite(&finding, "free swap", memory, &memory_swap_free_bytes);
    finding_advise(&finding, "See who holds it with usetop --screen memory, and free some before "
                             "the OOM killer does.");
    finding_report(inquiry, &finding);
}

static void report_cgroup_shortage(const Inquiry *inquiry, const Reading *cgroup)
{
    Finding finding =
        finding_begin(KIND_MEMORY_LOW, SEVERITY_WARNING, reading_text(cgroup, &cgroup_path));
    buffer_printf(&finding.summary, "%s is near its memory limit: it holds %s of %s.",
                  cgroup_called(cgroup).text, QUANTITY(UNIT_BYTES, held_memory(cgroup)),
                  QUANTITY(UNIT_BYTES, own_memory_limit(cgroup)));
    blame_largest(inquiry, &finding, cgroup, held_memory(cgroup));
    finding_cite(&finding, "programs", cgroup, &cgroup_anonymous_bytes);
    finding_cite(&finding, "cache", cgroup, &cgroup_file_bytes);
    finding_cite(&finding, "limit reached", cgroup, &cgroup_limit_hits_per_s);
    finding_advise(&finding, ADVICE_RAISE_MEMORY_LIMIT);
    finding_report(inquiry, &finding);
}

static void judge_cgroup_shortage(const Inquiry *inquiry)
{
    const Readings *cgroups = sample_table(inquiry->latest, &cgroup_table);
    Leaders fullest = {};
    for (size_t index = 0; index < cgroups->count; index++) {
        const Reading *cgroup = &cgroups->items[index];
        if (row_knows(cgroup->now, CGROUP_MEMORY_LIMIT)) {
            const double used_pct = 100 * divide(held_memory(cgroup), own_memory_limit(cgroup));
            leaders_offer(&fullest, cgroup,
                          used_pct >= inquiry->limit->limit_used_pct ? used_pct : 0);
        }
    }
    for (size_t index = 0; index < fullest.count; index++) {
        report_cgroup_shortage(inquiry, fullest.items[index].reading);
    }
}

// Light paging that is known to stall nobody is a note.
static Severity paging_severity(const Inquiry *inquiry, Kind kind, double bytes_per_s,
                                double stall_pct)
{
    const Thresholds *limit = inquiry->limit;
    if (sample_number(inquiry->recent, &memory_full_pressure_pct) >=
        limit->memory_critical_stall_pct) {
        return SEVERITY_CRITICAL;
    }
    const bool hurts = isnan(stall_pct) ||
                       reaches(inquiry, kind, stall_pct, limit->memory_stall_pct) ||
                       reaches(inquiry, kind, bytes_per_s, limit->heavy_paging_bytes_per_s);
    return hurts ? SEVERITY_WARNING : SEVERITY_NOTE;
}

static bool is_at_its_limit(const Inquiry *inquiry, const Reading *cgroup)
{
    return 100 * reading_number(cgroup, &cgroup_memory_bytes) >=
           inquiry->limit->limit_used_pct * own_memory_limit(cgroup);
}

// These two kinds of scan are for the machine's sake. Without any, only a limit evicts pages.
static const Reading *swapping_cgroup(const Inquiry *inquiry)
{
    if (sample_number(inquiry->recent, &memory_background_scans_per_s) != 0 ||
        sample_number(inquiry->recent, &memory_direct_scans_per_s) != 0) {
        return NULL;
    }
    const Readings *cgroups = sample_table(inquiry->recent, &cgroup_table);
    Leaders worst = {};
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        if (reading_number(cgroup, &cgroup_swap_bytes) > 0 && is_at_its_limit(inquiry, cgroup)) {
            leaders_offer(&worst, cgroup, reading_number(cgroup, &cgroup_limit_hits_per_s));
        }
    }
    return worst.items[0].reading;
}

static void describe_swapping(Finding *finding, const Reading *memory, const Reading *cgroup)
{
    if (cgroup != NULL) {
        buffer_printf(&finding->summary, "A %s memory limit makes %s swap",
                      QUANTITY(UNIT_BYTES, own_memory_limit(cgroup)), cgroup_called(cgroup).text);
    } else {
        buffer_printf(&finding->summary, "%s is swapping", machine_called(memory->sample));
    }
    buffer_printf(&finding->summary, ": %s in, %s out.", FIGURE(memory, memory_swap_in_bytes_per_s),
                  FIGURE(memory, memory_swap_out_bytes_per_s));
}

// Returns the cgroup whose limit causes it, if any.
static const Reading *judge_swapping(const Inquiry *inquiry)
{
    if (!persists(inquiry, KIND_MEMORY_SWAPPING, NULL, &memory_swap_bytes_per_s,
                  inquiry->limit->paging_bytes_per_s)) {
        return NULL;
    }
    const Reading *memory = sample_only(inquiry->recent, &memory_table);
    const Reading *cgroup = swapping_cgroup(inquiry);
    // Pages that go out while others come back mean that the working set does not fit.
    const bool churns = fmin(reading_number(memory, &memory_swap_in_bytes_per_s),
                             reading_number(memory, &memory_swap_out_bytes_per_s)) >=
                        inquiry->limit->paging_bytes_per_s;
    const Severity severity = paging_severity(
        inquiry, KIND_MEMORY_SWAPPING, reading_number(memory, &memory_swap_bytes_per_s),
        churns ? NAN : reading_number(memory, &memory_pressure_pct));
    Finding finding = finding_begin(KIND_MEMORY_SWAPPING, severity,
                                    cgroup != NULL ? reading_text(cgroup, &cgroup_path) : "swap");
    describe_swapping(&finding, memory, cgroup);
    blame_largest(inquiry, &finding, cgroup, 0);
    Tally sufferers = tally_moved(inquiry->recent, &task_major_faults_per_s, cgroup);
    const Blame faulting = blame(&finding, &sufferers);
    finding_cite(&finding, "available", memory, &memory_available_bytes);
    finding_cite(&finding, "swap in use", memory, &memory_swap_used_bytes);
    finding_cite(&finding, "memory pressure", memory, &memory_pressure_pct);
    finding_cite_text(&finding, "most page faults in", faulting.who[0] ? faulting.who : NULL);
    finding_advise(&finding, cgroup != NULL ? ADVICE_RAISE_MEMORY_LIMIT
                                            : "Shrink or stop the largest processes (usetop "
                                              "--screen memory), or add memory.");
    finding_report(inquiry, &finding);
    return cgroup;
}

// Others' reads are hidden from an ordinary user, but their faults and CPU time are not.
static void blame_rereaders(const Inquiry *inquiry, Finding *finding, const Reading *cgroup,
                            double refault_bytes_per_s)
{
    Tally readers = tally_with_unseen_children(inquiry, &task_read_bytes_per_s, cgroup);
    tally_drop_unless_explains(&readers, refault_bytes_per_s);
    if (readers.total == 0) {
        readers = tally_moved(inquiry->recent, &task_major_faults_per_s, cgroup);
        tally_drop_unless_explains(&readers, refault_bytes_per_s / MIB);
    }
    if (readers.total == 0 && cgroup != NULL) {
        readers = tally_moved(inquiry->recent, &task_system_pct, cgroup);
    }
    blame_by_name(finding, &readers, "The reader is");
}

// A cgroup's refaults are its own limit's doing only if it is at that limit.
static const Reading *thrashing_cgroup(const Inquiry *inquiry)
{
    const Readings *cgroups = sample_table(inquiry->latest, &cgroup_table);
    Leaders worst = {};
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        if (persists(inquiry, KIND_MEMORY_THRASHING, cgroup, &cgroup_refault_bytes_per_s,
                     inquiry->limit->paging_bytes_per_s) &&
            is_at_its_limit(inquiry, cgroup)) {
            leaders_offer(&worst, cgroup, reading_number(cgroup, &cgroup_refault_bytes_per_s));
        }
    }
    return worst.items[0].reading;
}

static void report_cgroup_thrashing(const Inquiry *inquiry, const Reading *cgroup)
{
    const double refaults = reading_number(cgroup, &cgroup_refault_bytes_per_s);
    const Severity severity = paging_severity(inquiry, KIND_MEMORY_THRASHING, refaults,
                                              reading_number(cgroup, &cgroup_memory_pressure_pct));
    Finding finding =
        finding_begin(KIND_MEMORY_THRASHING, severity, reading_text(cgroup, &cgroup_path));
    buffer_printf(&finding.summary, "A %s memory limit makes %s read its cache back at %s.",
                  QUANTITY(UNIT_BYTES, own_memory_limit(cgroup)), cgroup_called(cgroup).text,
                  QUANTITY(UNIT_BYTES_PER_SECOND, refaults));
    blame_rereaders(inquiry, &finding, cgroup, refaults);
    finding_cite(&finding, "refaults", cgroup, &cgroup_refault_bytes_per_s);
    finding_cite(&finding, "programs", cgroup, &cgroup_anonymous_bytes);
    finding_cite(&finding, "cache", cgroup, &cgroup_file_bytes);
    finding_cite(&finding, "memory pressure", cgroup, &cgroup_memory_pressure_pct);
    finding_advise(&finding, ADVICE_RAISE_MEMORY_LIMIT);
    finding_report(inquiry, &finding);
}

// Refaults without reclaim are a cache warming up again.
static void judge_machine_thrashing(const Inquiry *inquiry)
{
    if (!persists(inquiry, KIND_MEMORY_THRASHING, NULL, &memory_refault_bytes_per_s,
                  inquiry->limit->paging_bytes_per_s)) {
        return;
    }
    const Reading *memory = sample_only(inquiry->recent, &memory_table);
    const double stall_pct = reading_number(memory, &memory_pressure_pct);
    if (reading_number(memory, &memory_scans_per_s) == 0 &&
        !standing_has(inquiry->standing, KIND_MEMORY_LOW)) {
        return;
    }
    const double refaults = reading_number(memory, &memory_refault_bytes_per_s);
    // A balloon or proactive reclaim evicts idle pages while much is free, and some come back.
    const bool is_roomy =
        100 * reading_number(memory, &memory_free_bytes) >=
            inquiry->limit->memory_roomy_pct * reading_number(memory, &memory_total_bytes) &&
        !(stall_pct >= inquiry->limit->memory_critical_stall_pct);
    const Severity severity = paging_severity(inquiry, KIND_MEMORY_THRASHING, refaults, stall_pct);
    Finding finding =
        finding_begin(KIND_MEMORY_THRASHING, is_roomy ? SEVERITY_NOTE : severity, "memory");
    buffer_printf(&finding.summary, "%s evicted pages are read back at %s.",
                  is_roomy ? "Though much memory is free," : "Memory is thrashing:",
                  QUANTITY(UNIT_BYTES_PER_SECOND, refaults));
    blame_rereaders(inquiry, &finding, NULL, refaults);
    finding_cite(&finding, "available", memory, &memory_available_bytes);
    finding_cite(&finding, "cache", memory, &memory_cache_bytes);
    finding_cite(&finding, "pages scanned", memory, &memory_scans_per_s);
    finding_cite(&finding, "memory pressure", memory, &memory_pressure_pct);
    finding_advise(&finding,
                   is_roomy ? "Look for a balloon, proactive reclaim or a full NUMA node."
                            : "The data in use does not fit. Free memory for the cache (usetop "
                              "--screen memory), or add some.");
    finding_report(inquiry, &finding);
}

void judge_memory(const Inquiry *inquiry)
{
    judge_machine_shortage(inquiry);
    judge_cgroup_shortage(inquiry);
    const Reading *swapping = judge_swapping(inquiry);
    const Reading *cgroup = thrashing_cgroup(inquiry);
    if (swapping != NULL && (cgroup == NULL || key_equals(swapping->now->key, cgroup->now->key))) {
        return; // Pages that come back from swap are refaults too, and that is told.
    }
    if (cgroup != NULL) {
        report_cgroup_thrashing(inquiry, recent_reading(inquiry, cgroup));
    } else {
        judge_machine_thrashing(inquiry);
    }
}
