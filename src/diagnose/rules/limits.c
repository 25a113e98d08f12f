#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/system.h"
#include "tables/system_limits.h"
#include "tables/task.h"

// So many tasks can come and go between two samples without standing out among the machine's forks.
static const double BURST_TASKS = 1000;

static Severity severity_at(const Inquiry *inquiry, double used_pct)
{
    return severity_if(used_pct >= inquiry->limit->exhausted_pct);
}

static void report_process_files(const Inquiry *inquiry, const Reading *process)
{
    const double used_pct = reading_number(process, &task_open_files_pct);
    const Blame called = task_called(process);
    Finding finding = finding_begin(KIND_LIMIT_FILES, severity_at(inquiry, used_pct), called.who);
    finding.magnitude = used_pct;
    blame_process(&finding, process);
    buffer_printf(&finding.summary, "%s %s out of descriptors: %s of %s are open.", called.who,
                  used_pct >= 100 ? "has run" : "is running", FIGURE(process, task_open_files),
                  FIGURE(process, task_open_files_limit));
    finding_cite(&finding, "in use", process, &task_open_files_pct);
    finding_cite(&finding, "running for", process, &task_age_seconds);
    finding_suggest(&finding, "Look for a leak: ls -l /proc/PID/fd.");
    finding_advise(&finding,
                   "If it needs them all, raise the limit (prlimit --nofile, LimitNOFILE=).");
    finding_report(inquiry, &finding);
}

static void judge_process_files(const Inquiry *inquiry)
{
    const Watched *processes = &inquiry->watchlist->short_of_files;
    for (size_t index = 0; index < processes->readings.count; index++) {
        if (!is_usetop(processes->readings.items[index])) {
            report_process_files(inquiry, processes->readings.items[index]);
        }
    }
}

// A process is charged with its threads, and also to its parent if that is in the same place:
// many small children are the parent's doing.
static Tally pid_users(const Sample *sample, const Reading *cgroup)
{
    const Readings *processes = sample_table(sample, &process_table);
    Tally users = {};
    for (size_t index = 0; index < processes->count; index++) {
        const Reading *process = &processes->items[index];
        if (is_kernel_task(process) || has_ended(process) ||
            (cgroup != NULL && !process_is_in(process, cgroup))) {
            continue;
        }
        const Reading *parent = parent_of(process);
        const double threads = reading_number(process, &task_threads);
        const bool is_parents_doing = threads <= 1 && reading_number(parent, &task_pid) > 1 &&
                                      (cgroup == NULL || process_is_in(parent, cgroup));
        tally_add(&users, is_parents_doing ? parent : process, threads);
    }
    return users;
}

static void report_cgroup_pids(const Inquiry *inquiry, const Reading *cgroup, double used_pct)
{
    Finding finding =
        finding_begin_about(KIND_LIMIT_PIDS, severity_at(inquiry, used_pct), cgroup, &cgroup_path);
    finding.magnitude = used_pct;
    if (used_pct >= 100) {
        buffer_printf(&finding.summary, "%s has hit its limit of %s tasks, so forks fail.",
                      cgroup_called(cgroup).text, FIGURE(cgroup, cgroup_pids_max));
    } else {
        buffer_printf(&finding.summary, "%s is running out of pids: it has %s tasks of %s.",
                      cgroup_called(cgroup).text, FIGURE(cgroup, cgroup_pids),
                      FIGURE(cgroup, cgroup_pids_max));
    }
    Tally users = pid_users(inquiry->latest, cgroup);
    blame_by_name(&finding, &users, "Most were started by");
    finding_cite(&finding, "in use", cgroup, &cgroup_pids_limit_pct);
    finding_cite(&finding, "forks refused", cgroup, &cgroup_refused_forks_per_s);
    finding_suggest(&finding, "Look for leaked threads or children: pstree -p PID.");
    finding_advise(&finding, "If it needs them all, raise pids.max (TasksMax=, --pids-limit).");
    finding_report(inquiry, &finding);
}

// Depending on the kernel, a refusal counts at the limit or where the fork was tried, and in
// pids.events also in every ancestor. Either way the limit is here or above, with the least room.
static const Reading *limit_that_refused(const Reading *cgroup)
{
    if (!(reading_delta(cgroup, CGROUP_REFUSED_FORKS) > 0)) {
        return NULL;
    }
    const double own = reading_delta(cgroup, CGROUP_OWN_REFUSED_FORKS);
    if ((isnan(own) ? own_rise(cgroup, CGROUP_REFUSED_FORKS) : own) == 0) {
        return NULL;
    }
    const Reading *tightest = NULL;
    double least_room = INFINITY;
    for (; cgroup != NULL; cgroup = parent_cgroup(cgroup)) {
        const double room = reading_number(cgroup, &cgroup_pids_max) -
                            known_or_zero(reading_number(cgroup, &cgroup_pids));
        tightest = room < least_room ? cgroup : tightest;
        least_room = fmin(least_room, room);
    }
    return tightest;
}

// A container sees no limit above its own cgroup, such as its pod's.
static bool is_out_of_reach(const Reading *limited)
{
    const double room =
        reading_number(limited, &cgroup_pids_max) - reading_number(limited, &cgroup_pids);
    const double forks = reading_delta(sample_only(limited->sample, &system_table), SYSTEM_FORKS);
    return room > forks + BURST_TASKS;
}

static void report_unseen_limit(const Inquiry *inquiry, const Reading *cgroup)
{
    Finding finding = finding_begin_about(KIND_LIMIT_PIDS, SEVERITY_CRITICAL, cgroup, &cgroup_path);
    buffer_printf(&finding.summary, "%s is refused forks, by a limit that usetop cannot see.",
                  cgroup_called(cgroup).text);
    finding_cite(&finding, "tasks", cgroup, &cgroup_pids);
    finding_cite(&finding, "forks refused", cgroup, &cgroup_refused_forks_per_s);
    finding_advise(&finding, "On the host, look at pids.max of the cgroups above it.");
    finding_report(inquiry, &finding);
}

static void judge_cgroup_pids(const Inquiry *inquiry)
{
    const Readings *cgroups = sample_table(inquiry->latest, &cgroup_table);
    for (size_t index = 0; index < cgroups->count; index++) {
        const Reading *cgroup = &cgroups->items[index];
        if (!row_knows(cgroup->now, CGROUP_PIDS_LIMIT)) {
            continue;
        }
        const double most = reading_number(cgroup, &cgroup_pids_max);
        const double used_pct = 100 * divide(reading_number(cgroup, &cgroup_pids), most);
        if (used_pct >= inquiry->limit->limit_used_pct && most >= inquiry->limit->least_limit) {
            report_cgroup_pids(inquiry, cgroup, used_pct);
        }
        // The count may have fallen again since a fork was refused.
        const Reading *refuser = limit_that_refused(cgroup);
        if (refuser != NULL && is_out_of_reach(refuser)) {
            report_unseen_limit(inquiry, cgroup);
        } else if (refuser != NULL) {
            report_cgroup_pids(inquiry, refuser, 100);
        }
    }
}

typedef struct MachineLimit {
    Kind kind;
    const char *setting;
    const char *what;
    const Field *used;
    const Field *most;
    const Field *used_pct;
    const char *advice;
} MachineLimit;

static const MachineLimit machine_limits[] = {
    {KIND_LIMIT_FILES, "fs.file-max", "open files", &limits_files, &limits_files_limit,
     &limits_files_pct, "Look for a leak (usetop -o open_files), or raise fs.file-max."},
    {KIND_LIMIT_PIDS, "kernel.pid_max", "pids", &limits_pids, &limits_pids_limit, &limits_pids_pct,
     "Look for leaked threads (usetop -o threads), or raise kernel.pid_max and "
     "kernel.threads-max."},
    {KIND_LIMIT_CONNTRACK, "nf_conntrack_max", "tracked connections", &limits_conntrack,
     &limits_conntrack_limit, &limits_conntrack_pct,
     "New connections are dropped once it is full. See what fills it (conntrack -L), then raise "
     "net.netfilter.nf_conntrack_max or shorten the timeouts."},
};

static void judge_machine_limit(const Inquiry *inquiry, const MachineLimit *limit)
{
    const Reading *limits = sample_only(inquiry->latest, &limits_table);
    const double used_pct = reading_number(limits, limit->used_pct);
    if (!(used_pct >= inquiry->limit->limit_used_pct)) {
        return;
    }
    Finding finding = finding_begin(limit->kind, severity_at(inquiry, used_pct), limit->setting);
    buffer_printf(&finding.summary, "%s is running out of %s: %s of %s are in use.",
                  machine_called(inquiry->latest), limit->what, FIGURE(limits, *limit->used),
                  FIGURE(limits, *limit->most));
    Tally users = {};
    if (limit->kind == KIND_LIMIT_FILES) {
        call_for(inquiry, finding_kinds[limit->kind].step, open_files_request());
        users = tally_all(inquiry->latest, &task_open_files, NULL);
    } else if (limit->kind == KIND_LIMIT_PIDS) {
        users = pid_users(inquiry->latest, NULL);
    }
    tally_drop_unless_explains(&users, reading_number(limits, limit->used));
    blame_by_name(&finding, &users, "The largest share is due to");
    finding_cite(&finding, "in use", limits, limit->used_pct);
    finding_advise(&finding, limit->advice);
    finding_report(inquiry, &finding);
}

void judge_limits(const Inquiry *inquiry)
{
    judge_process_files(inquiry);
    judge_cgroup_pids(inquiry);
    for (size_t index = 0; index < LENGTH_OF(machine_limits); index++) {
        judge_machine_limit(inquiry, &machine_limits[index]);
    }
}
