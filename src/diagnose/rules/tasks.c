#include "diagnose/rules/rules.h"
#include "tables/nfs.h"
#include "tables/task.h"

static bool channel_has(const Reading *task, const char *part)
{
    const char *channel = reading_text(task, &task_wait_channel);
    return channel != NULL && strstr(channel, part) != NULL;
}

// Some drivers park their threads in state D, a paused container is frozen in it, and the caller of
// vfork waits in it for its child.
static bool is_blocked_on_purpose(const Reading *task)
{
    return is_kernel_task(task) || channel_has(task, "refrigerator") ||
           channel_has(task, "kernel_clone") || channel_has(task, "vfork") ||
           channel_has(task, "do_fork");
}

static bool waits_for_thaw(const Reading *task)
{
    return channel_has(task, "percpu_rwsem") || channel_has(task, "sb_start");
}

static const char *advice_for_blocked(const Reading *task)
{
    if (waits_for_thaw(task)) {
        return "It looks like a frozen filesystem: fsfreeze -u thaws it.";
    }
    if (is_channel_of_nfs(reading_text(task, &task_wait_channel))) {
        return "It waits for NFS: check the server and the path to it.";
    }
    return "Look for a frozen filesystem, a dead network mount or a hung device.";
}

static void judge_blocked(const Inquiry *inquiry)
{
    const Watched *blocked = &inquiry->watchlist->blocked;
    Tally stuck = {};
    Leaders longest = {};
    for (size_t index = 0; index < blocked->readings.count; index++) {
        const Reading *task = blocked->readings.items[index];
        const double seconds = reading_number(task, &task_blocked_seconds);
        if (seconds >= inquiry->limit->blocked_seconds && !is_blocked_on_purpose(task) &&
            !is_usetop(task) && !nfs_explains_task(inquiry, task)) {
            tally_add(&stuck, task, seconds);
            leaders_offer(&longest, task, seconds);
        }
    }
    if (stuck.entries.count == 0) {
        return;
    }
    const Leader first = longest.items[0];
    Finding finding = finding_begin(
        KIND_TASK_BLOCKED, severity_if(first.score >= inquiry->limit->critical_blocked_seconds),
        task_called(first.reading).who);
    finding_cite_number(&finding, "threads stuck", UNIT_COUNT, (double)stuck.entries.count);
    finding_cite_text(&finding, "waiting in", reading_text(first.reading, &task_wait_channel));
    buffer_printf(&finding.summary, "Stuck in the kernel (state D) for at least %s: %s.",
                  QUANTITY(UNIT_SECONDS, first.score), name_victims(&finding, &stuck).who);
    finding_advise(&finding, advice_for_blocked(first.reading));
    finding.next_step = NEXT_WAITS;
    finding_report(inquiry, &finding);
}

static void judge_zombies(const Inquiry *inquiry)
{
    const Watched *zombies = &inquiry->watchlist->zombies;
    if ((double)zombies->readings.count < inquiry->limit->few_zombies) {
        return;
    }
    // One that was not there an interval ago may be about to be reaped.
    Tally parents = {};
    for (size_t index = 0; index < zombies->readings.count; index++) {
        const Reading *zombie = zombies->readings.items[index];
        tally_add(&parents, parent_of(zombie), row_number(zombie->before, TASK_STATE) == 'Z');
    }
    const double count = parents.total;
    if (count < inquiry->limit->few_zombies) {
        tally_free(&parents);
        return;
    }
    Finding finding = finding_begin(
        KIND_TASK_ZOMBIES, count >= inquiry->limit->many_zombies ? SEVERITY_WARNING : SEVERITY_NOTE,
        "zombies");
    buffer_printf(&finding.summary, "%s ended processes have not been reaped.",
                  QUANTITY(UNIT_COUNT, count));
    const Blame parent = blame(&finding, &parents);
    if (parent.who[0] != '\0') {
        buffer_printf(&finding.summary, " %s belong to %s.",
                      parent.amount < count ? QUANTITY(UNIT_COUNT, parent.amount) : "They",
                      parent.who);
    }
    finding_cite_number(&finding, "zombies", UNIT_COUNT, count);
    finding_cite_text(&finding, "such as", task_called(zombies->readings.items[0]).who);
    finding_advise(&finding,
                   "Each holds a pid until its parent waits for it or ends. Fix or restart "
                   "the parent; in a container, run an init as process 1.");
    finding_report(inquiry, &finding);
}

void judge_tasks(const Inquiry *inquiry)
{
    judge_blocked(inquiry);
    judge_zombies(inquiry);
}
