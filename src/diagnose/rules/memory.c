// Memory that is nearly all taken, on the machine or under a cgroup's limit.
#include "tables/memory.h"

#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/task.h"

// Memory that no process's size explains is in the kernel, in tmpfs or out of sight.
void blame_largest(const Inquiry *inquiry, Finding *finding, const Reading *cgroup,
                   double used_bytes)
{
    Tally sizes = tally_all(inquiry->latest, &task_res_bytes, cgroup);
    if (2 * sizes.total < used_bytes) {
        tally_free(&sizes);
    }
    const Blame largest = blame(finding, &sizes);
    if (largest.who[0] != '\0') {
        buffer_printf(&finding->summary, " %s is held by %s.", QUANTITY(UNIT_BYTES, largest.amount),
                      largest.who);
    }
}

// A container's meminfo can list the host's pool, which is then larger than the memory in use.
double ordinary_memory_bytes(const Reading *memory)
{
    const double huge = reading_number(memory, &memory_huge_total_bytes);
    return reading_number(memory, &memory_total_bytes) -
           (huge <= reading_number(memory, &memory_used_bytes) ? huge : 0);
}

// Says so if most of the memory is of a kind that ending a process need not free.
static void tell_of_ownerless(Finding *finding, double used_bytes, double shared_bytes,
                              double kernel_bytes)
{
    if (2 * shared_bytes > used_bytes) {
        buffer_printf(&finding->summary, " %s is tmpfs or shared memory.",
                      QUANTITY(UNIT_BYTES, shared_bytes));
        finding_advise(finding, "Look for large files in tmpfs (df -t tmpfs) and for shared "
                                "segments (ipcs -m).");
    } else if (2 * kernel_bytes > used_bytes) {
        buffer_printf(&finding->summary, " %s is the kernel's.",
                      QUANTITY(UNIT_BYTES, kernel_bytes));
        finding_advise(finding, "See the kernel's objects with slabtop, and sockets with ss -m.");
    }
}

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
    tell_of_ownerless(&finding, ordinary - left, reading_number(memory, &memory_shared_bytes),
                      reading_number(memory, &memory_slab_unreclaimable_bytes));
    blame_largest(inquiry, &finding, NULL, ordinary - left);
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

static void judge_cgroup_shortage(const Inquiry *inquiry, const Reading *cgroup)
{
    const double held = reading_number(cgroup, &cgroup_held_bytes);
    const double used_pct = 100 * divide(held, own_memory_limit(cgroup));
    if (!(used_pct >= inquiry->limit->limit_used_pct)) {
        return;
    }
    Finding finding = finding_begin_about(KIND_MEMORY_LOW, SEVERITY_WARNING, cgroup, &cgroup_path);
    finding.magnitude = used_pct;
    buffer_printf(&finding.summary, "%s is near its memory limit: it holds %s of %s.",
                  cgroup_called(cgroup).text, QUANTITY(UNIT_BYTES, held),
                  QUANTITY(UNIT_BYTES, own_memory_limit(cgroup)));
    tell_of_ownerless(&finding, held, reading_number(cgroup, &cgroup_shared_bytes),
                      reading_number(cgroup, &cgroup_kernel_bytes));
    blame_largest(inquiry, &finding, cgroup, held);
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
    const Readings *cgroups = sample_table(inquiry->latest, &cgroup_table);
    for (size_t index = 0; index < cgroups->count; index++) {
        if (row_knows(cgroups->items[index].now, CGROUP_MEMORY_LIMIT)) {
            judge_cgroup_shortage(inquiry, &cgroups->items[index]);
        }
    }
}
