#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/kernel_message.h"
#include "tables/memory.h"
#include "tables/task.h"

#include <signal.h>

constexpr int KILLED_STATUS = 128 + SIGKILL;

typedef struct Kills {
    const Sample *span;
    double count;
    const Reading *victim; // the kernel's message about the latest, if it can be read
    const Reading *cgroup; // the one with the limit; NULL for the machine
} Kills;

static const Reading *latest_victim(const Sample *sample)
{
    const Readings *messages = sample_table(sample, &kernel_message_table);
    for (size_t index = messages->moved_count; index-- > 0;) {
        const Reading *message = moved_reading(messages, index);
        if (reading_knows(message, &kernel_message_victim_pid) && message_is_new(message)) {
            return message;
        }
    }
    return NULL;
}

// A kill counts in every ancestor of the victim's cgroup too.
static const Reading *deepest_with_kills(const Sample *sample)
{
    const Readings *cgroups = sample_table(sample, &cgroup_table);
    Leaders deepest = {};
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        if (reading_number(cgroup, &cgroup_oom_kills) > 0) {
            leaders_offer(&deepest, cgroup, 1 + reading_number(cgroup, &cgroup_depth));
        }
    }
    return deepest.items[0].reading;
}

static Kills kills_in(const Sample *span)
{
    Kills kills = {span, .victim = latest_victim(span)};
    const Reading *deepest = deepest_with_kills(span);
    const char *logged_path = reading_text(kills.victim, &kernel_message_oom_cgroup);
    kills.cgroup = logged_path != NULL ? cgroup_find(span, span_of(logged_path)) : NULL;
    if (kills.cgroup == NULL) {
        kills.cgroup = nearest_memory_limit(deepest);
    }
    kills.count = fmax(sample_number(span, &memory_oom_kills),
                       fmax(reading_number(deepest, &cgroup_oom_kills), kills.victim != NULL));
    return kills;
}

// Exit records name the parent. Without them, a glutton's page faults pass to whoever reaps it.
static Tally victims_parents(const Kills *kills)
{
    Tally parents = {};
    const double victim_pid = reading_number(kills->victim, &kernel_message_victim_pid);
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
    return parents.total > 0 || kills->cgroup == NULL
               ? parents
               : tally_moved(kills->span, &task_children_faults_per_s, kills->cgroup);
}

static void accuse_victim(Finding *finding, const Reading *message)
{
    if (message != NULL) {
        finding_accuse(finding, (int32_t)row_signed(message->now, KERNEL_MESSAGE_VICTIM_PID),
                       reading_text(message, &kernel_message_victim_name));
    }
}

// One victim was the problem itself. Where they keep coming, it is who starts them.
static void name_culprits(Finding *finding, const Kills *kills)
{
    const char *name = reading_text(kills->victim, &kernel_message_victim_name);
    if (name != NULL) {
        buffer_printf(&finding->summary, " The %svictim is %s (%s).",
                      kills->count > 1 ? "last " : "", name,
                      FIGURE(kills->victim, kernel_message_victim_pid));
    }
    if (kills->count <= 1) {
        accuse_victim(finding, kills->victim);
    }
    Tally parents = victims_parents(kills);
    blame_by_name(finding, &parents, "Started by");
    accuse_victim(finding, kills->victim);
    if (table_count(finding->culprits) == 0) {
        Tally sizes = tally_all(kills->span, &task_res_bytes, kills->cgroup);
        blame_by_name(finding, &sizes, "The largest process is");
    }
}

static void report_kills(const Inquiry *inquiry, const Kills *kills)
{
    // The machine's counter also counts the kills in other containers.
    const bool is_elsewhere =
        deepest_with_kills(kills->span) == NULL &&
        reading_number(cgroup_own_container_in(kills->span), &cgroup_oom_kills) == 0;
    Finding finding =
        finding_begin(KIND_MEMORY_OOM_KILL, is_elsewhere ? SEVERITY_NOTE : SEVERITY_CRITICAL,
                      kills->cgroup != NULL ? reading_text(kills->cgroup, &cgroup_path) : "memory");
    buffer_printf(&finding.summary, "The OOM killer ended %s %s",
                  QUANTITY(UNIT_COUNT, kills->count), kills->count > 1 ? "processes" : "process");
    if (kills->cgroup != NULL) {
        buffer_printf(&finding.summary, " in %s", cgroup_called(kills->cgroup).text);
    }
    buffer_append_string(&finding.summary, is_elsewhere ? " outside this container." : ".");
    if (!is_elsewhere) {
        name_culprits(&finding, kills);
    }
    const Reading *memory = sample_only(kills->span, &memory_table);
    finding_cite_number(&finding, "kills", UNIT_COUNT, kills->count);
    finding_cite_number(&finding, "within", UNIT_SECONDS, sample_seconds(kills->span));
    finding_cite_number(&finding, "limit", UNIT_BYTES, own_memory_limit(kills->cgroup));
    finding_cite(&finding, "available on the machine", memory, &memory_available_bytes);
    finding_advise(&finding, "Read the kernel's report: dmesg | grep -i oom.");
    finding_advise(&finding, kills->cgroup != NULL ? ADVICE_RAISE_MEMORY_LIMIT
                                                   : "Limit the program that grew, or add memory.");
    finding_report(inquiry, &finding);
}

// It looks again for a few samples, since the cgroup's counter and the exit record may come later.
void judge_oom_kills(const Inquiry *inquiry)
{
    if (recent_trend(inquiry, NULL, &memory_oom_kills).highest > 0 ||
        latest_victim(inquiry->latest) != NULL || deepest_with_kills(inquiry->latest) != NULL) {
        const Kills kills =
            kills_in(window_span(inquiry->window, inquiry->limit->event_hold_seconds));
        if (kills.count > 0) {
            report_kills(inquiry, &kills);
        }
    }
}
