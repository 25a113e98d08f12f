#include "diagnose/culprits/memory_use.h"
#include "diagnose/parties.h"
#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/kernel_message.h"
#include "tables/memory.h"
#include "tables/task.h"

#include <signal.h>
#include <stdlib.h>

constexpr int KILLED_STATUS = 128 + SIGKILL;
// A victim that had this part of its last size all along has not caused the shortage...
static const double LEAST_UNCHANGED_PART = 0.8;
// ...if others have taken this part of the memory meanwhile.
static const double LEAST_NEWCOMER_PART = 0.1;
// One that had this part of it has left them too little.
static const double GLUTTON_PART = 0.75;

// The kills that one limit led to, or the rest.
typedef struct Kills {
    const Sample *span;
    const char *path;      // of the cgroup with the limit; NULL where none is known to be at fault
    const Reading *cgroup; // NULL also where it is gone
    Leaders messages;      // the kernel's about the victims, the latest first
    RowList killed;        // every victim that the span has a row for
    double counted;        // by cgroups or the machine
    double logged;
} Kills;

typedef ARRAY_OF(Kills) KillsByLimit;

// The kernel's message about it, or NULL where that cannot be read.
static const Reading *last_victim(const Kills *kills)
{
    return kills->messages.items[0].reading;
}

static bool is_new_kill(const Reading *message)
{
    return reading_knows(message, &kernel_message_victim_pid) && message_is_new(message);
}

static bool counts_a_kill(const Reading *cgroup)
{
    return reading_number(cgroup, &cgroup_oom_kills) > 0;
}

static bool any_moved(const Sample *sample, const TableType *table, bool (*test)(const Reading *))
{
    const Readings *rows = sample_table(sample, table);
    for (size_t index = 0; index < rows->moved_count; index++) {
        if (test(moved_reading(rows, index))) {
            return true;
        }
    }
    return false;
}

// v1 does not count the times that a limit left no memory, and a full cache hits a limit too.
static bool limit_ran_out(const Inquiry *inquiry, const Reading *cgroup)
{
    if (!row_knows(cgroup->now, CGROUP_MEMORY_MAX)) {
        return false;
    }
    if (row_knows(cgroup->now, CGROUP_OOMS)) {
        const double own = reading_delta(cgroup, CGROUP_OWN_OOMS);
        return (isnan(own) ? own_rise(cgroup, CGROUP_OOMS) : own) > 0;
    }
    const size_t count = window_count_within(inquiry->window, inquiry->limit->event_hold_seconds);
    Series used = window_series(inquiry->window, NULL, &memory_used_pct, count);
    const double least_left_pct = 100 - bucket_highest(series_whole(&used));
    series_free(&used);
    return reading_number(cgroup, &cgroup_limit_hits_per_s) > 0 &&
           !(least_left_pct < inquiry->limit->memory_critical_available_pct);
}

static Kills *kills_under(KillsByLimit *all, const Sample *span, const char *path)
{
    for (Kills *kills = all->items; kills < all->items + all->count; kills++) {
        if (path == NULL ? kills->path == NULL
                         : kills->path != NULL && strcmp(kills->path, path) == 0) {
            return kills;
        }
    }
    ARRAY_PUSH(all, (Kills){span, path, path != NULL ? cgroup_find(span, span_of(path)) : NULL});
    return &all->items[all->count - 1];
}

// A kill is counted in the victim's cgroup, whichever limit led to it, if any did.
static void add_counted_kills(const Inquiry *inquiry, const Sample *span, KillsByLimit *all)
{
    const Readings *cgroups = sample_table(span, &cgroup_table);
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        const double count = own_rise(cgroup, CGROUP_OOM_KILLS);
        if (count > 0) {
            while (cgroup != NULL && !limit_ran_out(inquiry, cgroup)) {
                cgroup = parent_cgroup(cgroup);
            }
            kills_under(all, span, reading_text(cgroup, &cgroup_path))->counted += count;
        }
    }
}

// The kernel leaves out the line that names the limit when kills come in quick succession.
static const char *logged_limit(const KillsByLimit *all, const Reading *message)
{
    const char *path = reading_text(message, &kernel_message_oom_cgroup);
    const char *text = reading_text(message, &kernel_message_text);
    if (path != NULL || text == NULL || strstr(text, "Memory cgroup") == NULL) {
        return path;
    }
    for (const Kills *kills = all->items; kills < all->items + all->count; kills++) {
        if (kills->path != NULL && (path == NULL || kills->counted > kills->logged)) {
            path = kills->path;
        }
    }
    return path;
}

static void add_logged_kills(const Sample *span, KillsByLimit *all)
{
    const Readings *messages = sample_table(span, &kernel_message_table);
    for (size_t index = 0; index < messages->moved_count; index++) {
        const Reading *message = moved_reading(messages, index);
        if (is_new_kill(message)) {
            Kills *kills = kills_under(all, span, logged_limit(all, message));
            kills->logged++;
            leaders_offer(&kills->messages, message, kills->logged);
            const Reading *victim =
                process_with_pid(span, reading_number(message, &kernel_message_victim_pid));
            if (victim != NULL) {
                ARRAY_PUSH(&kills->killed, victim);
            }
        }
    }
}

// The log is surer of the cause than the counters, but may be unreadable or incomplete.
static void reconcile(KillsByLimit *all, const Sample *span)
{
    double counted = 0;
    double logged = 0;
    for (const Kills *kills = all->items; kills < all->items + all->count; kills++) {
        counted += kills->counted;
        logged += kills->logged;
    }
    const double total = fmax(counted, sample_number(span, &memory_oom_kills));
    double placed = 0;
    for (Kills *kills = all->items; kills < all->items + all->count; kills++) {
        kills->counted = logged >= total ? kills->logged : fmax(kills->counted, kills->logged);
        placed += kills->counted;
    }
    if (total > placed) {
        kills_under(all, span, NULL)->counted += total - placed;
    }
}

// NAN where the kernel's log does not tell.
static double victim_bytes(const Kills *kills)
{
    const char *text = reading_text(last_victim(kills), &kernel_message_text);
    const char *size = text != NULL ? strstr(text, "anon-rss:") : NULL;
    return size != NULL ? strtod(size + strlen("anon-rss:"), NULL) * KIB : NAN;
}

// Exit records name the parent. Without them, a glutton's page faults pass to whoever reaps it.
static Tally victims_parents(const Kills *kills)
{
    Tally parents = {};
    const double victim_pid = reading_number(last_victim(kills), &kernel_message_victim_pid);
    const Reading *victim = process_with_pid(kills->span, victim_pid);
    if (victim != NULL) {
        tally_add(&parents, lasting_ancestor(victim), 1);
        return parents;
    }
    const Readings *processes = sample_table(kills->span, &process_table);
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        const Reading *parent = lasting_ancestor(process);
        if (reading_number(process, &task_exit_status) == KILLED_STATUS && parent != NULL &&
            (kills->cgroup == NULL || process_is_in(parent, kills->cgroup))) {
            tally_add(&parents, parent, reading_number(process, &task_exits));
        }
    }
    if (parents.total == 0 && kills->cgroup != NULL) {
        parents = tally_moved(kills->span, &task_children_faults_per_s, kills->cgroup);
        const double bytes =
            isnan(victim_bytes(kills)) ? own_memory_limit(kills->cgroup) : victim_bytes(kills);
        tally_drop_unless_explains(&parents, kills->counted * bytes /
                                                 sample_moment(kills->span)->page_bytes /
                                                 sample_seconds(kills->span));
    }
    return parents;
}

static void add_killed(Table *parties, const Kills *kills, const Reading *message)
{
    if (message != NULL) {
        const int32_t pid = (int32_t)row_signed(message->now, KERNEL_MESSAGE_VICTIM_PID);
        parties_add(parties, pid, reading_text(message, &kernel_message_victim_name),
                    process_with_pid(kills->span, pid));
    }
}

// The kernel picks by oom_score_adj as well as by size, so a victim need not be the glutton.
static bool is_outweighed(const Kills *kills, const Tally *sizes)
{
    for (size_t index = 0; index < sizes->entries.count; index++) {
        if (sizes->entries.items[index].score > 2 * victim_bytes(kills)) {
            return true;
        }
    }
    return false;
}

// It can only pick a process, even where files or the kernel have taken the memory.
static bool is_ownerless_to_blame(const Kills *kills, MemoryUse use)
{
    const double bytes = ownerless_bytes(use);
    return 2 * bytes >= use.whole || (4 * bytes >= use.whole && bytes > victim_bytes(kills));
}

// The largest is killed, whoever has grown.
static bool blame_newcomers(const Inquiry *inquiry, Finding *finding, const Kills *kills,
                            MemoryUse use)
{
    const double first_bytes = departed_bytes(kills->span, use);
    const bool was_as_large = isnan(victim_bytes(kills))
                                  ? kills->counted <= 1 && 4 * first_bytes >= use.whole
                                  : first_bytes >= LEAST_UNCHANGED_PART * victim_bytes(kills);
    return was_as_large && first_bytes < GLUTTON_PART * use.whole &&
           blame_rise(inquiry, finding, use, sample_seconds(kills->span),
                      LEAST_NEWCOMER_PART * use.whole);
}

static void name_killed(Finding *finding, const Kills *kills)
{
    const char *name = reading_text(last_victim(kills), &kernel_message_victim_name);
    if (name != NULL) {
        buffer_printf(&finding->summary, " The %svictim is %s (%s).",
                      kills->counted > 1 ? "last " : "", name,
                      FIGURE(last_victim(kills), kernel_message_victim_pid));
    }
    for (size_t index = 0; index < kills->messages.count; index++) {
        add_killed(finding->victims, kills, kills->messages.items[index].reading);
    }
    for (size_t index = 0; index < kills->killed.count; index++) {
        ARRAY_PUSH(&finding->all_victims, kills->killed.items[index]);
    }
}

// One victim was the problem itself, and no fault of its parent. Where they keep coming, it is who
// starts them.
static void blame_gluttons(Finding *finding, const Kills *kills)
{
    Tally parents = victims_parents(kills);
    if (kills->counted > 1) {
        blame_by_name(finding, &parents, "Their parent is");
    } else if (parents.entries.count == 1) {
        finding_cite_text(finding, "started by", task_called(parents.entries.items[0].reading).who);
    }
    tally_free(&parents);
    add_killed(finding->culprits, kills, last_victim(kills));
}

static void name_culprits(const Inquiry *inquiry, Finding *finding, const Kills *kills)
{
    name_killed(finding, kills);
    if (kills->path != NULL && kills->cgroup == NULL) { // It is gone, with all that it held.
        blame_gluttons(finding, kills);
        return;
    }
    const MemoryUse use = memory_use_of(inquiry->latest, kills->cgroup, true);
    Tally sizes = tally_footprints(inquiry->latest, kills->cgroup);
    if (is_ownerless_to_blame(kills, use) && ownerless_bytes(use) >= sizes.total) {
        blame_ownerless(inquiry, finding, use);
    } else if (is_outweighed(kills, &sizes)) {
        blame_for_memory(inquiry, finding, use);
    } else if (!blame_newcomers(inquiry, finding, kills, use)) {
        blame_gluttons(finding, kills);
        // Unless the rest is still short of memory, whatever took it is gone.
        if (table_count(finding->culprits) == 0 &&
            100 * use.held >= inquiry->limit->limit_used_pct * use.whole) {
            blame_for_memory(inquiry, finding, use);
        }
    }
    tally_free(&sizes);
}

static void report_kills(const Inquiry *inquiry, const Kills *kills)
{
    // The machine's counter also counts the kills in other containers.
    const bool is_elsewhere =
        kills->cgroup == NULL && !any_moved(kills->span, &cgroup_table, counts_a_kill) &&
        reading_number(cgroup_own_container_in(kills->span), &cgroup_oom_kills) == 0;
    Finding finding = finding_begin(KIND_MEMORY_OOM_KILL,
                                    is_elsewhere ? SEVERITY_NOTE : SEVERITY_CRITICAL, "memory");
    finding_set_cgroup(&finding, kills->span, kills->path);
    finding.magnitude = kills->counted;
    buffer_printf(&finding.summary, "The OOM killer ended %s %s",
                  QUANTITY(UNIT_COUNT, kills->counted),
                  kills->counted > 1 ? "processes" : "process");
    if (kills->cgroup != NULL) {
        buffer_printf(&finding.summary, " in %s", cgroup_called(kills->cgroup).text);
    } else if (kills->path != NULL && !is_elsewhere) {
        buffer_printf(&finding.summary, " in %s", cgroup_at_called(kills->span, kills->path).text);
    }
    buffer_append_string(&finding.summary, is_elsewhere ? " outside this container." : ".");
    if (!is_elsewhere) {
        name_culprits(inquiry, &finding, kills);
    }
    const Reading *memory = sample_only(kills->span, &memory_table);
    finding_cite_number(&finding, "kills", UNIT_COUNT, kills->counted);
    finding_cite_number(&finding, "within", UNIT_SECONDS, sample_seconds(kills->span));
    finding_cite_number(&finding, "limit", UNIT_BYTES, own_memory_limit(kills->cgroup));
    finding_cite(&finding, "available on the machine", memory, &memory_available_bytes);
    finding_advise(&finding, "Read the kernel's report: dmesg | grep -i oom.");
    finding_advise(&finding, kills->path != NULL ? ADVICE_RAISE_MEMORY_LIMIT
                                                 : "Limit the program that grew, or add memory.");
    finding_report(inquiry, &finding);
}

// It looks again for a few samples, since the cgroup's counter and the exit record may come later.
void judge_oom_kills(const Inquiry *inquiry)
{
    if (!(bucket_highest(recent_values(inquiry, NULL, &memory_oom_kills)) > 0) &&
        !any_moved(inquiry->latest, &kernel_message_table, is_new_kill) &&
        !any_moved(inquiry->latest, &cgroup_table, counts_a_kill)) {
        return;
    }
    const Sample *span = last_period(inquiry, inquiry->limit->event_hold_seconds);
    KillsByLimit all = {};
    add_counted_kills(inquiry, span, &all);
    add_logged_kills(span, &all);
    reconcile(&all, span);
    for (const Kills *kills = all.items; kills < all.items + all.count; kills++) {
        if (kills->counted > 0) {
            report_kills(inquiry, kills);
        }
        free(kills->killed.items);
    }
    free(all.items);
}
