// Pages that go to swap and back, or are evicted from the cache and read again.
#include "diagnose/culprits/memory_use.h"
#include "diagnose/rules/rules.h"
#include "diagnose/storage/saturation.h"
#include "tables/cgroup.h"
#include "tables/memory.h"
#include "tables/task.h"

// With memory to spare and no stalls, it takes so many times more paging to be heavy.
static const double HEAVY_AT_EASE = 4;
// Less than this keeps no disk busy.
static const double TRICKLE_BYTES_PER_S = 32 * 1024;

typedef struct Paging {
    Kind kind;
    const Reading *cgroup; // whose limit causes it; NULL for the machine
    double bytes_per_s;
    Transfers stored; // the part that leaves RAM
} Paging;

// Whether little is left for the cache, so that what it evicts is soon needed again.
static bool is_cramped(const Inquiry *inquiry, const Reading *cgroup)
{
    const MemoryUse use = memory_use_of(recent_period(inquiry), cgroup, false);
    return 100 * (use.whole - use.held) < inquiry->limit->memory_roomy_pct * use.whole;
}

static Paging swapping_in(const Inquiry *inquiry, const Reading *cgroup)
{
    const Sample *recent = recent_period(inquiry);
    return (Paging){KIND_MEMORY_SWAPPING, cgroup, sample_number(recent, &memory_swap_bytes_per_s),
                    stored_swapping(recent)};
}

static Paging refaults_in(const Inquiry *inquiry, const Reading *cgroup)
{
    const Sample *recent = recent_period(inquiry);
    const double bytes_per_s = cgroup != NULL ? reading_number(recent_reading(inquiry, cgroup),
                                                               &cgroup_refault_bytes_per_s)
                                              : sample_number(recent, &memory_refault_bytes_per_s);
    return (Paging){KIND_MEMORY_THRASHING, cgroup, bytes_per_s,
                    stored_refaults(recent, bytes_per_s)};
}

// A slow disk lets little paging through, so any will do that keeps one busy.
static bool pages(const Inquiry *inquiry, Kind kind, const Reading *cgroup, const Field *rate,
                  Paging (*measure)(const Inquiry *, const Reading *))
{
    return persists(inquiry, kind, cgroup, rate, inquiry->limit->paging_bytes_per_s) ||
           (persists(inquiry, kind, cgroup, rate, TRICKLE_BYTES_PER_S) &&
            strain_from(inquiry, measure(inquiry, cgroup).stored) > STRAIN_NONE);
}

// Pressure tells whether anybody suffers, but leaves out the pages that were used only once before
// they were evicted. Without it, paging to storage hurts where memory is tight.
static Severity paging_severity(const Inquiry *inquiry, Paging paging)
{
    const Thresholds *limit = inquiry->limit;
    const double stall_pct = paging.cgroup != NULL
                                 ? reading_number(paging.cgroup, &cgroup_memory_pressure_pct)
                                 : sample_number(recent_period(inquiry), &memory_pressure_pct);
    const double stored = transfers_bytes_per_s(paging.stored);
    const Reading *about = paging.kind == KIND_MEMORY_THRASHING ? paging.cgroup : NULL;
    const bool is_at_ease = !isnan(stall_pct) && !is_cramped(inquiry, paging.cgroup);
    const double heavy = limit->heavy_paging_bytes_per_s * (is_at_ease ? HEAVY_AT_EASE : 1);
    bool hurts = reaches_for(inquiry, paging.kind, about, stall_pct, limit->memory_stall_pct) ||
                 reaches_for(inquiry, paging.kind, about, stored, heavy);
    // A machine with memory to spare reads evicted files back in any backup.
    if (paging.cgroup != NULL || is_cramped(inquiry, NULL)) {
        hurts |= strain_from(inquiry, paging.stored) == STRAIN_SATURATED;
    }
    if (isnan(stall_pct) && is_cramped(inquiry, paging.cgroup)) {
        hurts |= reaches_for(inquiry, paging.kind, about, stored, limit->paging_bytes_per_s) ||
                 reaches_for(inquiry, paging.kind, about, paging.bytes_per_s, heavy);
    }
    const double full_stall_pct = sample_number(recent_period(inquiry), &memory_full_pressure_pct);
    const bool is_critical = full_stall_pct >= limit->memory_critical_stall_pct;
    return hurts || (is_critical && paging.cgroup == NULL) ? severity_if(is_critical)
                                                           : SEVERITY_NOTE;
}

bool is_at_its_memory_limit(const Inquiry *inquiry, const Reading *cgroup)
{
    return 100 * reading_number(cgroup, &cgroup_memory_bytes) >=
           inquiry->limit->limit_used_pct * own_memory_limit(cgroup);
}

// Pages leave in batches, so one that gets them back slowly can go for seconds without a hit.
static double churn_per_s(const Reading *cgroup)
{
    return fmax(reading_number(cgroup, &cgroup_limit_hits_per_s),
                reading_number(cgroup, &cgroup_refault_bytes_per_s) /
                    sample_moment(cgroup->sample)->page_bytes);
}

// These two kinds of scan are for the machine's sake. Without any, only a limit evicts pages.
static const Reading *swapping_cgroup(const Inquiry *inquiry)
{
    if (sample_number(recent_period(inquiry), &memory_background_scans_per_s) != 0 ||
        sample_number(recent_period(inquiry), &memory_direct_scans_per_s) != 0) {
        return NULL;
    }
    const Readings *cgroups = sample_table(recent_period(inquiry), &cgroup_table);
    Leaders worst = {};
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        if (reading_number(cgroup, &cgroup_swap_bytes) > 0 &&
            is_at_its_memory_limit(inquiry, cgroup)) {
            leaders_offer(&worst, cgroup, churn_per_s(cgroup));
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
    if (!pages(inquiry, KIND_MEMORY_SWAPPING, NULL, &memory_swap_bytes_per_s, swapping_in)) {
        return NULL;
    }
    const Reading *memory = sample_only(recent_period(inquiry), &memory_table);
    const Reading *cgroup = swapping_cgroup(inquiry);
    const Severity severity = paging_severity(inquiry, swapping_in(inquiry, cgroup));
    Finding finding = finding_begin(KIND_MEMORY_SWAPPING, severity, "swap");
    finding_set_cgroup(&finding, inquiry->latest, reading_text(cgroup, &cgroup_path));
    describe_swapping(&finding, memory, cgroup);
    blame_for_memory(inquiry, &finding, memory_use_of(inquiry->latest, cgroup, true));
    Tally sufferers = tally_moved(recent_period(inquiry), &task_major_faults_per_s, cgroup);
    const Blame faulting = name_victims(&finding, &sufferers);
    finding_cite(&finding, "available", memory, &memory_available_bytes);
    finding_cite(&finding, "swap in use", memory, &memory_swap_used_bytes);
    finding_cite(&finding, "memory pressure", memory, &memory_pressure_pct);
    finding_cite_text(&finding, "most page faults in", faulting.who[0] ? faulting.who : NULL);
    finding_advise(&finding, cgroup != NULL
                                 ? ADVICE_RAISE_MEMORY_LIMIT
                                 : "Shrink or stop the largest processes, or add memory.");
    finding_report(inquiry, &finding);
    return cgroup;
}

// Others' reads are hidden from an ordinary user, but their faults and CPU time are not. Outside a
// cgroup, reads that bypass the cache or have never been in it are as likely as refaults.
static Tally rereaders(const Inquiry *inquiry, const Reading *cgroup, double refault_bytes_per_s)
{
    Tally readers = tally_with_unseen_children(inquiry, &task_read_bytes_per_s, cgroup);
    tally_drop_unless_explains(&readers, refault_bytes_per_s);
    readers.is_inferred = cgroup == NULL;
    if (readers.total == 0) {
        readers = tally_moved(recent_period(inquiry), &task_major_faults_per_s, cgroup);
        tally_drop_unless_explains(&readers, refault_bytes_per_s / MIB);
        readers.is_inferred = true;
    }
    if (readers.total == 0 && cgroup != NULL) {
        readers = tally_moved(recent_period(inquiry), &task_system_pct, cgroup);
        readers.is_inferred = true;
    }
    return readers;
}

static void name_waiting(Finding *finding, Tally *readers)
{
    const Blame waiting = name_victims(finding, readers);
    finding_cite_text(finding, "waiting for pages", waiting.who[0] != '\0' ? waiting.who : NULL);
}

// Where something else has left the cache no room, the readers are its victims.
static void blame_for_refaults(const Inquiry *inquiry, Finding *finding, const Reading *cgroup,
                               double refault_bytes_per_s)
{
    const MemoryUse use = memory_use_of(inquiry->latest, cgroup, true);
    Tally readers = rereaders(inquiry, cgroup, refault_bytes_per_s);
    if (is_cramped(inquiry, cgroup) || 2 * ownerless_bytes(use) >= use.whole) {
        blame_for_memory(inquiry, finding, use);
    } else {
        blame_by_name(finding, &readers, "The reader is");
        readers = tally_moved(recent_period(inquiry), &task_major_faults_per_s, cgroup);
    }
    name_waiting(finding, &readers);
}

static void report_cgroup_thrashing(const Inquiry *inquiry, const Reading *cgroup)
{
    const double refaults = reading_number(cgroup, &cgroup_refault_bytes_per_s);
    Finding finding = finding_begin_about(KIND_MEMORY_THRASHING,
                                          paging_severity(inquiry, refaults_in(inquiry, cgroup)),
                                          cgroup, &cgroup_path);
    finding.magnitude = refaults;
    buffer_printf(&finding.summary, "A %s memory limit makes %s read its cache back at %s.",
                  QUANTITY(UNIT_BYTES, own_memory_limit(cgroup)), cgroup_called(cgroup).text,
                  QUANTITY(UNIT_BYTES_PER_SECOND, refaults));
    blame_for_refaults(inquiry, &finding, cgroup, refaults);
    finding_cite(&finding, "refaults", cgroup, &cgroup_refault_bytes_per_s);
    finding_cite(&finding, "programs", cgroup, &cgroup_anonymous_bytes);
    finding_cite(&finding, "cache", cgroup, &cgroup_file_bytes);
    finding_cite(&finding, "memory pressure", cgroup, &cgroup_memory_pressure_pct);
    finding_advise(&finding, ADVICE_RAISE_MEMORY_LIMIT);
    finding_report(inquiry, &finding);
}

// Refaults without reclaim are a cache warming up again.
static void judge_machine_thrashing(const Inquiry *inquiry, double explained_bytes_per_s)
{
    if (!pages(inquiry, KIND_MEMORY_THRASHING, NULL, &memory_refault_bytes_per_s, refaults_in)) {
        return;
    }
    const Reading *memory = sample_only(recent_period(inquiry), &memory_table);
    const double refaults = reading_number(memory, &memory_refault_bytes_per_s);
    if (2 * explained_bytes_per_s >= refaults) {
        return;
    }
    const double stall_pct = reading_number(memory, &memory_pressure_pct);
    if (reading_number(memory, &memory_scans_per_s) == 0 &&
        !episodes_have(inquiry->episodes, KIND_MEMORY_LOW)) {
        return;
    }
    // A balloon or proactive reclaim evicts idle pages while much is free, and some come back.
    const bool is_roomy = 100 * reading_number(memory, &memory_free_bytes) >=
                              inquiry->limit->memory_roomy_pct * ordinary_memory_bytes(memory) &&
                          !(stall_pct >= inquiry->limit->memory_critical_stall_pct);
    const Severity severity =
        is_roomy ? SEVERITY_NOTE : paging_severity(inquiry, refaults_in(inquiry, NULL));
    Finding finding = finding_begin(KIND_MEMORY_THRASHING, severity, "memory");
    const char *lead = is_roomy                    ? "Though much memory is free, evicted"
                       : severity == SEVERITY_NOTE ? "Some evicted"
                                                   : "Memory is thrashing: evicted";
    buffer_printf(&finding.summary, "%s pages are read back at %s.", lead,
                  QUANTITY(UNIT_BYTES_PER_SECOND, refaults));
    if (is_roomy) {
        Tally readers = rereaders(inquiry, NULL, refaults);
        name_waiting(&finding, &readers);
    } else {
        blame_for_refaults(inquiry, &finding, NULL, refaults);
    }
    finding_cite(&finding, "available", memory, &memory_available_bytes);
    finding_cite(&finding, "cache", memory, &memory_cache_bytes);
    finding_cite(&finding, "pages scanned", memory, &memory_scans_per_s);
    finding_cite(&finding, "memory pressure", memory, &memory_pressure_pct);
    finding_advise(&finding,
                   is_roomy
                       ? "Look for a balloon, proactive reclaim or a full NUMA node."
                       : "The data in use does not fit. Free memory for the cache, or add some.");
    finding_report(inquiry, &finding);
}

// A cgroup's refaults are its own limit's doing only if it is at that limit.
static bool thrashes(const Inquiry *inquiry, const Reading *cgroup)
{
    return row_knows(cgroup->now, CGROUP_MEMORY_LIMIT) && is_at_its_memory_limit(inquiry, cgroup) &&
           pages(inquiry, KIND_MEMORY_THRASHING, cgroup, &cgroup_refault_bytes_per_s, refaults_in);
}

// Pages that come back from swap are refaults too, so a cgroup that swaps is told of once.
void judge_paging(const Inquiry *inquiry)
{
    const Reading *swapping = judge_swapping(inquiry);
    double explained_bytes_per_s =
        swapping != NULL ? sample_number(recent_period(inquiry), &memory_swap_in_bytes_per_s) : 0;
    const Readings *cgroups = sample_table(inquiry->latest, &cgroup_table);
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        if (thrashes(inquiry, moved_reading(cgroups, index))) {
            const Reading *cgroup = recent_reading(inquiry, moved_reading(cgroups, index));
            explained_bytes_per_s += reading_number(cgroup, &cgroup_refault_bytes_per_s);
            if (cgroup != swapping) {
                report_cgroup_thrashing(inquiry, cgroup);
            }
        }
    }
    judge_machine_thrashing(inquiry, explained_bytes_per_s);
}
