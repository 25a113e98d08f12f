// Programs that keep dying, and being started again.
#include "base/clock.h"
#include "base/signal_names.h"
#include "diagnose/limits/obstacles.h"
#include "diagnose/rules/rules.h"
#include "tables/connect.h"
#include "tables/limit.h"
#include "tables/task.h"

#include <sys/wait.h>

// A command of a script that takes less CPU time than this, and ends with 1, says "no".
static const double MOST_SECONDS_OF_A_TEST = 0.01;

static bool is_shell(const Reading *process)
{
    const char *name = reading_text(process, &task_name);
    return name != NULL && (span_lists(span_of("sh bash dash ash ksh zsh"), ' ', name) ||
                            span_ends_with(span_of(name), ".sh"));
}

// The status of some commands is an answer, and no failure. Terminals run utempter for each new
// window, and its status says that there is no utmp.
static bool only_answers(const Death *death)
{
    static const char askers[] = "[ cmp diff egrep false fgrep fuser grep lsof mountpoint pgrep "
                                 "pidof pkill ps systemctl test utempter which";
    const char *name = reading_text(death->process, &task_name);
    const double cpu_seconds = reading_number(death->process, &task_cpu_time_seconds) /
                               fmax(1, reading_number(death->process, &task_exits));
    return name == NULL || span_lists(span_of(askers), ' ', name) ||
           (is_shell(death->supervisor) && cpu_seconds < MOST_SECONDS_OF_A_TEST &&
            reading_number(death->process, &task_exit_status) == 1);
}

// A wrapper only passes on the status of its command.
static bool is_wrapper(const Inquiry *inquiry, const Reading *process)
{
    for (size_t index = 0; index < inquiry->deaths->latest.count; index++) {
        if (parent_of(inquiry->deaths->latest.items[index].process) == process) {
            return true;
        }
    }
    return false;
}

// A crash is never meant. Other ends may be, where the same program also ends well.
static bool keeps_dying(const Inquiry *inquiry, const Death *death)
{
    const Ending ending = ending_of(death->process);
    const bool is_sure_sooner = ending == ENDING_CRASHED || inquiry->may_end_soon;
    if (death->lately->count < inquiry->limit->deaths - is_sure_sooner) {
        return false;
    }
    if (ending == ENDING_CRASHED) {
        return true;
    }
    if (death->lately->intervals < 2 ||
        also_ends_well(death->lately, sample_moment(inquiry->latest)->uptime_nanoseconds)) {
        return false;
    }
    return ending == ENDING_KILLED ? !episodes_have(inquiry->episodes, KIND_MEMORY_OOM_KILL)
                                   : !only_answers(death) && !is_wrapper(inquiry, death->process);
}

static void describe_end(Finding *finding, const Reading *process)
{
    const int status = (int)row_signed(process->now, TASK_EXIT_STATUS);
    if (!WIFSIGNALED(status)) {
        buffer_printf(&finding->summary, " keeps failing with status %d", WEXITSTATUS(status));
        return;
    }
    buffer_printf(&finding->summary, " keeps %s SIG%s",
                  ending_of(process) == ENDING_CRASHED ? "crashing with" : "being killed by",
                  signal_name(WTERMSIG(status)));
    finding_cite_text(finding, "a core was", WCOREDUMP(status) ? "dumped" : NULL);
}

static void blame_unless_obstructed(const Inquiry *inquiry, Finding *finding, const Death *death)
{
    const Obstacle obstacle = obstacle_of(inquiry, death);
    if (obstacle.connect != NULL) {
        buffer_printf(&finding->summary, " It cannot connect to %s, which is probably why.",
                      reading_text(obstacle.connect, &connect_peer));
    } else if (obstacle.refusal != NULL) {
        buffer_printf(&finding->summary, " Its calls of %s fail with %s, which is probably why.",
                      reading_text(obstacle.refusal, &refusal_call),
                      reading_text(obstacle.refusal, &refusal_error));
    } else {
        if (!obstacle.is_suspected) {
            blame_process(finding, death->process);
        }
        return;
    }
    name_victim(finding, death->process);
    finding->is_traced = true;
    finding->cause =
        episodes_have(inquiry->episodes, obstacle.kind) ? finding_kinds[obstacle.kind].id : NULL;
}

static void report(const Inquiry *inquiry, const Death *death)
{
    const Deaths *lately = death->lately;
    const double seconds =
        sample_seconds(inquiry->latest) +
        seconds_from_nanoseconds(lately->last_nanoseconds - lately->first_nanoseconds);
    Finding finding = finding_begin(KIND_TASK_CRASHING, SEVERITY_WARNING,
                                    reading_text(death->process, &task_name));
    finding.magnitude = lately->count;
    buffer_append_string(&finding.summary, buffer_string(&finding.subject));
    finding_cite_text(&finding, "the latest was", task_called(death->process).who);
    describe_end(&finding, death->process);
    buffer_printf(&finding.summary, ": %s times in %s. It is started by %s.",
                  QUANTITY(UNIT_COUNT, lately->count), QUANTITY(UNIT_SECONDS, seconds),
                  task_called(death->supervisor).who);
    finding_cite(&finding, "it ran for", death->process, &task_age_seconds);
    if (ending_of(death->process) == ENDING_KILLED) {
        name_victim(&finding, death->process);
        finding_advise(&finding, "Look for a watchdog, a health check or a timeout that kills it.");
    } else {
        blame_unless_obstructed(inquiry, &finding, death);
        finding_advise(&finding, "Read its log (journalctl), and any core (coredumpctl).");
    }
    finding_report(inquiry, &finding);
}

void judge_deaths(const Inquiry *inquiry)
{
    for (size_t index = 0; index < inquiry->deaths->latest.count; index++) {
        const Death *death = &inquiry->deaths->latest.items[index];
        if (keeps_dying(inquiry, death)) {
            report(inquiry, death);
        }
    }
}
