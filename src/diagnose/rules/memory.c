// Memory that is nearly all taken, on the machine or under a cgroup's limit.
#include "tables/memory.h"

#include "diagnose/culprits/memory_use.h"
#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"

static void judge_machine_shortage(const Inquiry *inquiry)
{
    const Thresholds *limit = inquiry->limit;
    const Reading *memory = sample_only(inquiry->latest, &memory_table);
    const double ordinary = ordinary_memory_bytes(memory);
    const double left = reading_number(memory, &memory_available_bytes);
    const double left_pct = 100 * divide(left, ordinary);
    if (!reaches(inquiry, KIND_MEMORY_LOW, limit->memory_available_pct, left_pct)) {
        return;
    }
    const bool has_pool = ordinary < reading_number(memory, &memory_total_bytes);
    const Severity severity = severity_if(left_pct < limit->memory_critical_available_pct);
    Finding finding = finding_begin(
        KIND_MEMORY_LOW, left >= limit->memory_ample_bytes ? SEVERITY_NOTE : severity, "memory");
    finding.magnitude = INFINITY; // It bears on every cgroup.
    buffer_printf(&finding.summary, "%s is short of memory: %s of %s%s is available.",
                  machine_called(inquiry->latest), QUANTITY(UNIT_BYTES, left),
                  QUANTITY(UNIT_BYTES, ordinary), has_pool ? " outside huge pages" : "");
    blame_for_memory(inquiry, &finding, memory_use_of(inquiry->latest, NULL, false));
    finding_cite_number(&finding, "available", UNIT_PERCENT, left_pct);
    finding_cite(&finding, "programs", memory, &memory_anonymous_bytes);
    finding_cite(&finding, "shared and tmpfs", memory, &memory_shared_bytes);
    finding_cite(&finding, "kernel objects", memory, &memory_slab_unreclaimable_bytes);
    if (has_pool) {
        finding_cite(&finding, "huge pages", memory, &memory_huge_total_bytes);
        finding_cite(&finding, "unused huge pages", memory, &memory_huge_free_bytes);
    }
    finding_cite(&finding, "free swap", memory, &memory_swap_free_bytes);
    finding_advise(&finding, "Free some before the OOM killer does.");
    finding_report(inquiry, &finding);
}

// Full swap does no harm while there is memory to spare: it holds pages that nobody uses.
static void judge_swap_space(const Inquiry *inquiry)
{
    const Thresholds *limit = inquiry->limit;
    const Reading *memory = sample_only(inquiry->latest, &memory_table);
    const double total = reading_number(memory, &memory_swap_total_bytes);
    const double used_pct = 100 * divide(reading_number(memory, &memory_swap_used_bytes), total);
    const double left = reading_number(memory, &memory_available_bytes);
    const double left_pct = 100 * divide(left, ordinary_memory_bytes(memory));
    if (!(used_pct >= limit->limit_used_pct) || left >= limit->memory_ample_bytes ||
        !reaches(inquiry, KIND_MEMORY_SWAP_FULL, limit->memory_available_pct, left_pct)) {
        return;
    }
    Finding finding =
        finding_begin(KIND_MEMORY_SWAP_FULL,
                      severity_if(left_pct < limit->memory_critical_available_pct), "swap");
    buffer_printf(
        &finding.summary,
        "Swap is nearly full while memory is short: %s of its %s is free, and %s of memory.",
        FIGURE(memory, memory_swap_free_bytes), QUANTITY(UNIT_BYTES, total),
        QUANTITY(UNIT_BYTES, left));
    blame_for_memory(inquiry, &finding, memory_use_of(inquiry->latest, NULL, false));
    finding_cite_number(&finding, "swap in use", UNIT_PERCENT, used_pct);
    finding_cite_number(&finding, "memory available", UNIT_PERCENT, left_pct);
    finding_advise(&finding, "Free some memory or add swap: the OOM killer is next.");
    finding_report(inquiry, &finding);
}

static void judge_cgroup_shortage(const Inquiry *inquiry, const Reading *cgroup)
{
    const MemoryUse use = memory_use_of(inquiry->latest, cgroup, false);
    const double used_pct = 100 * divide(use.held, use.whole);
    if (!(used_pct >= inquiry->limit->limit_used_pct)) {
        return;
    }
    Finding finding = finding_begin_about(KIND_MEMORY_LOW, SEVERITY_WARNING, cgroup, &cgroup_path);
    finding.magnitude = used_pct;
    buffer_printf(&finding.summary, "%s is near its memory limit: it holds %s of %s.",
                  cgroup_called(cgroup).text, QUANTITY(UNIT_BYTES, use.held),
                  QUANTITY(UNIT_BYTES, use.whole));
    blame_for_memory(inquiry, &finding, use);
    finding_cite(&finding, "programs", cgroup, &cgroup_anonymous_bytes);
    finding_cite(&finding, "cache", cgroup, &cgroup_file_bytes);
    finding_cite(&finding, "shared and tmpfs", cgroup, &cgroup_shared_bytes);
    finding_cite(&finding, "limit reached", cgroup, &cgroup_limit_hits_per_s);
    finding_advise(&finding, ADVICE_RAISE_MEMORY_LIMIT);
    finding_report(inquiry, &finding);
}

void judge_memory(const Inquiry *inquiry)
{
    judge_machine_shortage(inquiry);
    judge_swap_space(inquiry);
    const Watched *cgroups = &inquiry->watchlist->filled_cgroups;
    for (size_t index = 0; index < cgroups->readings.count; index++) {
        if (row_knows(cgroups->readings.items[index]->now, CGROUP_MEMORY_LIMIT)) {
            judge_cgroup_shortage(inquiry, cgroups->readings.items[index]);
        }
    }
}
