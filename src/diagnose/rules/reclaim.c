// Threads that have to free or defragment memory themselves before they get any. Where the pages
// then come back, that is paging.c's to tell.
#include "diagnose/culprits/memory_use.h"
#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/memory.h"
#include "tables/task.h"

// Without pressure files, so many stalls take some percent of a CPU.
static const double LEAST_STALLS_PER_S = 100;

static double faulted_bytes_per_s(const Reading *process)
{
    return known_or_zero(reading_number(process, &task_minor_faults_per_s)) *
           sample_moment(process->sample)->page_bytes;
}

// The cache takes pages for reads and writes. What a program gives back again makes room at once
// under a limit, but on the machine it pushes out the cache and breaks up free memory.
static double allocation_bytes_per_s(const Inquiry *inquiry, const Reading *process,
                                     bool counts_faults)
{
    return fmax(counts_faults * faulted_bytes_per_s(process),
                reading_number(process, &task_res_growth_bytes_per_s)) +
           rate_with_unseen_children(inquiry, process, &task_read_bytes_per_s) +
           rate_with_unseen_children(inquiry, process, &task_write_bytes_per_s);
}

static Tally allocators(const Inquiry *inquiry, const Reading *cgroup, bool counts_faults)
{
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Tally tally = {.is_inferred = true};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (!is_kernel_task(process) && (cgroup == NULL || process_is_in(process, cgroup))) {
            tally_add(&tally, process, allocation_bytes_per_s(inquiry, process, counts_faults));
        }
    }
    return tally;
}

// Where something else has taken the memory, whoever asks for more only suffers.
static void blame_for_stalls(const Inquiry *inquiry, Finding *finding, const Reading *cgroup)
{
    const MemoryUse use = memory_use_of(inquiry->latest, cgroup, true);
    if (100 * use.held >= inquiry->limit->limit_used_pct * use.whole ||
        2 * ownerless_bytes(use) >= use.whole) {
        blame_for_memory(inquiry, finding, use);
        return;
    }
    Tally takers = allocators(inquiry, cgroup, cgroup == NULL);
    const double reclaimed = sample_number(recent_period(inquiry), &memory_reclaimed_pages_per_s);
    if (2 * takers.total < reclaimed * sample_moment(inquiry->latest)->page_bytes) {
        tally_free(&takers);
    }
    blame_by_name(finding, &takers, "The heaviest allocator is");
}

// Delay accounting tells who stalls. Without it, all do who ask for memory at a cgroup's limit.
static Blame name_stalled(const Inquiry *inquiry, Finding *finding, const Reading *cgroup)
{
    Tally stalled = tally_moved(recent_period(inquiry), &task_reclaim_delay_pct, cgroup);
    if (stalled.total == 0 && cgroup != NULL) {
        stalled = allocators(inquiry, cgroup, true);
    }
    return name_victims(finding, &stalled);
}

// Finishes and reports it. A program that streams through the cache pays a little for that, and
// bothers nobody.
static void report_stalls(const Inquiry *inquiry, Finding *finding, const Reading *cgroup,
                          double stall_pct)
{
    const Reading *memory = sample_only(recent_period(inquiry), &memory_table);
    if (!isnan(stall_pct)) {
        buffer_printf(&finding->summary, " for %s of the time", QUANTITY(UNIT_PERCENT, stall_pct));
    }
    buffer_append_byte(&finding->summary, '.');
    blame_for_stalls(inquiry, finding, cgroup);
    const Blame stalled = name_stalled(inquiry, finding, cgroup);
    const bool has_victims = stalled.who[0] != '\0';
    const double least_pct =
        has_victims ? inquiry->limit->memory_stall_pct : inquiry->limit->reclaim_stall_pct;
    finding->severity = reaches_for(inquiry, finding->kind, cgroup, stall_pct, least_pct)
                            ? SEVERITY_WARNING
                            : SEVERITY_NOTE;
    finding->magnitude = stall_pct;
    finding_cite_text(finding, "stalled", has_victims ? stalled.who : NULL);
    finding_cite(finding, "pages reclaimed", memory, &memory_reclaimed_pages_per_s);
    finding_cite(finding, "dirty", cgroup != NULL ? cgroup : memory,
                 cgroup != NULL ? &cgroup_dirty_bytes : &memory_dirty_bytes);
    finding_report(inquiry, finding);
}

static void report_machine(const Inquiry *inquiry)
{
    const Reading *memory = sample_only(recent_period(inquiry), &memory_table);
    const bool compacts = reading_number(memory, &memory_compaction_stalls_per_s) >
                          known_or_zero(reading_number(memory, &memory_allocation_stalls_per_s));
    Finding finding = finding_begin(KIND_MEMORY_STALLS, SEVERITY_NOTE, "memory");
    buffer_printf(&finding.summary, "Threads that ask for memory stall in %s",
                  compacts ? "compaction" : "direct reclaim");
    finding_cite(&finding, "reclaim stalls", memory, &memory_allocation_stalls_per_s);
    finding_cite(&finding, "compaction stalls", memory, &memory_compaction_stalls_per_s);
    finding_cite(&finding, "free", memory, &memory_free_bytes);
    finding_advise(
        &finding,
        compacts
            ? "Free memory is fragmented. Let huge pages be made in the background: set "
              "/sys/kernel/mm/transparent_hugepage/defrag to defer."
            : "Slow the allocator, or have kswapd start sooner: raise vm.watermark_scale_factor.");
    report_stalls(inquiry, &finding, NULL, reading_number(memory, &memory_pressure_pct));
}

static void report_cgroup(const Inquiry *inquiry, const Reading *cgroup, double stall_pct)
{
    Finding finding = finding_begin_about(KIND_MEMORY_STALLS, SEVERITY_NOTE, cgroup, &cgroup_path);
    buffer_printf(&finding.summary, "A %s memory limit makes %s stall in reclaim",
                  QUANTITY(UNIT_BYTES, own_memory_limit(cgroup)), cgroup_called(cgroup).text);
    finding_cite(&finding, "limit reached", cgroup, &cgroup_limit_hits_per_s);
    finding_advise(&finding, ADVICE_RAISE_MEMORY_LIMIT);
    report_stalls(inquiry, &finding, cgroup, stall_pct);
}

static bool has_pressure(const Inquiry *inquiry, const Reading *cgroup)
{
    return persists(inquiry, KIND_MEMORY_STALLS, cgroup,
                    cgroup != NULL ? &cgroup_memory_pressure_pct : &memory_pressure_pct,
                    inquiry->limit->memory_stall_pct);
}

// These counters leave out what a cgroup's limit forces.
static bool machine_stalls(const Inquiry *inquiry)
{
    const bool knows_pressure = !isnan(sample_number(inquiry->latest, &memory_pressure_pct));
    const double least_per_s = knows_pressure ? 1 : LEAST_STALLS_PER_S;
    return (!knows_pressure || has_pressure(inquiry, NULL)) &&
           (persists(inquiry, KIND_MEMORY_STALLS, NULL, &memory_allocation_stalls_per_s,
                     least_per_s) ||
            persists(inquiry, KIND_MEMORY_STALLS, NULL, &memory_compaction_stalls_per_s,
                     least_per_s));
}

// Threads that are stalled for long ask for nothing meanwhile, so an interval can pass with no hit.
static double limit_hits_per_s(const Inquiry *inquiry, const Reading *cgroup)
{
    return bucket_mean(recent_values(inquiry, cgroup, &cgroup_limit_hits_per_s));
}

static bool is_held_at_its_limit(const Inquiry *inquiry, const Reading *cgroup)
{
    return row_knows(cgroup->now, CGROUP_MEMORY_LIMIT) && is_at_its_memory_limit(inquiry, cgroup) &&
           limit_hits_per_s(inquiry, cgroup) > 0;
}

// Paging stalls too, and has findings of its own.
static bool is_untold(const Inquiry *inquiry, const Reading *cgroup)
{
    return !episodes_have(inquiry->episodes, KIND_MEMORY_SWAPPING) &&
           !episodes_have_about(inquiry->episodes, KIND_MEMORY_THRASHING, cgroup);
}

// v1 has no pressure of its own, so the machine's is put down to the limit that is hit most.
static void judge_cgroups(const Inquiry *inquiry, bool is_pressure_explained)
{
    const bool is_under_pressure = has_pressure(inquiry, NULL);
    const Readings *cgroups =
        sample_table(is_under_pressure ? recent_period(inquiry) : inquiry->latest, &cgroup_table);
    Leaders unmeasured = {};
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        if (!is_held_at_its_limit(inquiry, cgroup)) {
            continue;
        }
        if (!reading_knows(cgroup, &cgroup_memory_pressure_pct)) {
            leaders_offer(&unmeasured, cgroup, limit_hits_per_s(inquiry, cgroup));
        } else if (has_pressure(inquiry, cgroup) && is_untold(inquiry, cgroup)) {
            const Reading *recent = recent_reading(inquiry, cgroup);
            report_cgroup(inquiry, recent, reading_number(recent, &cgroup_memory_pressure_pct));
        }
    }
    const Reading *worst = unmeasured.items[0].reading;
    if (worst != NULL && !is_pressure_explained && is_under_pressure && is_untold(inquiry, worst) &&
        !episodes_have(inquiry->episodes, KIND_MEMORY_THRASHING)) {
        report_cgroup(inquiry, recent_reading(inquiry, worst),
                      sample_number(recent_period(inquiry), &memory_pressure_pct));
    }
}

void judge_reclaim(const Inquiry *inquiry)
{
    const bool stalls = machine_stalls(inquiry);
    if (stalls && is_untold(inquiry, NULL)) {
        report_machine(inquiry);
    }
    judge_cgroups(inquiry, stalls);
}
