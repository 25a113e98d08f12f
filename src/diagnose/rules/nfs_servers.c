// NFS servers that answer slowly or not at all. The cause is on another machine or on the way
// there, so those who wait are victims, and there are no culprits.
#include "diagnose/rules/rules.h"
#include "tables/nfs.h"
#include "tables/task.h"

// With fewer operations under way on average, nobody waits for much of the time.
static const double LEAST_FELT_QUEUE = 0.5;

typedef bool (*MountTest)(const Inquiry *inquiry, const Reading *mount);

static bool have_one_server(const Reading *mount, const Reading *other)
{
    return row_cell_equals(mount->now, other->now, NFS_SERVER);
}

static bool is_of_server(const Reading *waiter, const Reading *mount)
{
    const char *server = reading_text(waiter, &nfs_waiter_server);
    const char *own = reading_text(mount, &nfs_server);
    return server != NULL && own != NULL && strcmp(server, own) == 0;
}

static const Reading *process_waiting(const Reading *waiter)
{
    return process_with_pid(waiter->sample, reading_number(waiter, &nfs_waiter_pid));
}

static bool is_stuck(const Inquiry *inquiry, const Reading *waiter)
{
    const Reading *process = process_waiting(waiter);
    return process != NULL &&
           reading_number(process, &task_blocked_seconds) >= inquiry->limit->blocked_seconds;
}

static bool is_silent(const Reading *mount)
{
    return row_knows(mount->now, NFS_SILENT_SINCE);
}

// One that is stuck on an unknown mount is taken to wait for the server that does not answer.
static bool waits_for(const Inquiry *inquiry, const Reading *waiter, const Reading *mount)
{
    return is_of_server(waiter, mount) || (!reading_knows(waiter, &nfs_waiter_server) &&
                                           is_silent(mount) && is_stuck(inquiry, waiter));
}

static Tally waiters_for(const Inquiry *inquiry, const Reading *mount)
{
    Tally tally = {};
    const Readings *waiters = sample_table(mount->sample, &nfs_waiter_table);
    for (size_t index = 0; index < waiters->count; index++) {
        const Reading *waiter = &waiters->items[index];
        if (waits_for(inquiry, waiter, mount)) {
            tally_add(&tally, process_waiting(waiter), 1);
        }
    }
    return tally;
}

static bool has_stuck_waiter(const Inquiry *inquiry, const Reading *mount)
{
    const Readings *waiters = sample_table(inquiry->latest, &nfs_waiter_table);
    for (size_t index = 0; index < waiters->count; index++) {
        const Reading *waiter = &waiters->items[index];
        if (waits_for(inquiry, waiter, mount) && is_stuck(inquiry, waiter)) {
            return true;
        }
    }
    return false;
}

// A server that takes seconds to answer is silent for that long each time, and is only slow.
static bool is_outage(const Inquiry *inquiry, const Reading *mount, double silent_seconds)
{
    const Thresholds *limit = inquiry->limit;
    const Reading *lately =
        sample_find(last_period(inquiry, limit->search_seconds), &nfs_table, mount->now->key);
    return silent_seconds >= limit->mount_silent_seconds || lately == NULL ||
           !(2 * reading_number(lately, &nfs_await_seconds) > silent_seconds);
}

// A thread may have been stuck for an interval before it is known where.
static bool is_unreachable(const Inquiry *inquiry, const Reading *mount)
{
    const Thresholds *limit = inquiry->limit;
    const double seconds = reading_number(mount, &nfs_silent_seconds);
    return (seconds >= limit->mount_first_answer_seconds ||
            (seconds >= limit->blocked_seconds / 2 && has_stuck_waiter(inquiry, mount))) &&
           is_outage(inquiry, mount, seconds);
}

static double traffic_to_server(const Inquiry *inquiry, const Reading *mount)
{
    const Readings *mounts = sample_table(recent_period(inquiry), &nfs_table);
    double bytes_per_s = 0;
    for (size_t index = 0; index < mounts->count; index++) {
        const Reading *other = &mounts->items[index];
        bytes_per_s +=
            have_one_server(mount, other) ? fmax(reading_number(other, &nfs_bytes_per_s), 0) : 0;
    }
    return bytes_per_s;
}

// In each recent interval in which any operation ended.
static bool has_stayed(const Inquiry *inquiry, const Reading *mount, const Field *field,
                       double seconds)
{
    return reaches_for(inquiry, KIND_NFS_SLOW, mount,
                       bucket_lowest(recent_values(inquiry, mount, field)), seconds);
}

// The operations that end with an outage have all taken long.
static bool follows_outage(const Inquiry *inquiry, const Reading *mount)
{
    const double seconds = bucket_highest(recent_values(inquiry, mount, &nfs_silent_seconds));
    return seconds >= inquiry->limit->blocked_seconds && is_outage(inquiry, mount, seconds);
}

static bool is_slow(const Inquiry *inquiry, const Reading *mount)
{
    const Thresholds *limit = inquiry->limit;
    if (!reaches_for(inquiry, KIND_NFS_SLOW, mount, reading_number(mount, &nfs_await_seconds),
                     limit->nfs_await_seconds) ||
        follows_outage(inquiry, mount) ||
        !(reading_number(recent_reading(inquiry, mount), &nfs_queue_length) >= LEAST_FELT_QUEUE)) {
        return false;
    }
    return traffic_to_server(inquiry, mount) >= limit->nfs_bulk_bytes_per_s
               ? has_stayed(inquiry, mount, &nfs_rtt_seconds, limit->nfs_bulk_rtt_seconds)
               : has_stayed(inquiry, mount, &nfs_await_seconds, limit->nfs_await_seconds);
}

// How many mounts of its server pass the test, or 0 if an earlier one does and so speaks for all.
static size_t count_if_first(const Inquiry *inquiry, const Reading *mount, MountTest passes)
{
    if (!passes(inquiry, mount)) {
        return 0;
    }
    const Readings *mounts = sample_table(inquiry->latest, &nfs_table);
    size_t count = 1;
    for (const Reading *other = mounts->items; other < mounts->items + mounts->count; other++) {
        if (other != mount && have_one_server(mount, other) && passes(inquiry, other)) {
            if (other < mount) {
                return 0;
            }
            count++;
        }
    }
    return count;
}

static void append_mount(Finding *finding, const Reading *mount)
{
    const char *point = reading_text(mount, &nfs_mount);
    buffer_append_string(&finding->summary, point != NULL ? point : "?");
    const Reading *process =
        process_with_pid(mount->sample, reading_number(mount, &nfs_seen_by_pid));
    const char *container = process != NULL ? reading_text(process, &task_container) : NULL;
    if (container != NULL) {
        buffer_printf(&finding->summary, " in container %s", container);
    } else if (process != NULL) {
        buffer_printf(&finding->summary, ", as %s sees it", task_called(process).who);
    }
}

// Ends the sentence, which is about to name the mount.
static void report(const Inquiry *inquiry, Finding *finding, const Reading *mount, size_t count)
{
    append_mount(finding, mount);
    buffer_append_byte(&finding->summary, '.');
    finding_count_others(finding, count, "mount");
    Tally waiters = waiters_for(inquiry, mount);
    const Blame victims = name_victims(finding, &waiters);
    if (victims.who[0] != '\0') {
        buffer_printf(&finding->summary, " Waiting for it: %s.", victims.who);
        finding->next_step = NEXT_WHY;
    }
    finding_cite_text(finding, "export", reading_text(mount, &nfs_export));
    finding_cite_text(finding, "version", reading_text(mount, &nfs_version));
    finding_report(inquiry, finding);
}

static void report_unreachable(const Inquiry *inquiry, const Reading *mount, size_t count)
{
    const Thresholds *limit = inquiry->limit;
    const double seconds = reading_number(mount, &nfs_silent_seconds);
    Finding finding =
        finding_begin(KIND_NFS_UNREACHABLE, severity_if(seconds >= limit->critical_blocked_seconds),
                      reading_text(mount, &nfs_server));
    finding.is_tentative = seconds < limit->mount_silent_seconds;
    buffer_printf(&finding.summary, "NFS server %s has not answered for at least %s, which stops ",
                  buffer_string(&finding.subject), QUANTITY(UNIT_SECONDS, seconds));
    finding_advise(&finding, "Check the server and the path to its port 2049. Those who wait go on "
                             "once it answers; umount -f ends their waits with an error.");
    report(inquiry, &finding, mount, count);
}

static void report_slow(const Inquiry *inquiry, const Reading *mount, size_t count)
{
    const Reading *recent = recent_reading(inquiry, mount);
    Finding finding = finding_begin_about(KIND_NFS_SLOW, SEVERITY_WARNING, mount, &nfs_server);
    finding.magnitude = reading_number(recent, &nfs_queue_length);
    buffer_printf(&finding.summary, "NFS server %s is slow: operations take %s on ",
                  buffer_string(&finding.subject), FIGURE(recent, nfs_await_seconds));
    finding_cite(&finding, "round trip", recent, &nfs_rtt_seconds);
    finding_cite(&finding, "queued here", recent, &nfs_queue_seconds);
    finding_cite(&finding, "operations", recent, &nfs_operations_per_s);
    finding_cite(&finding, "retransmits", recent, &nfs_retransmits_per_s);
    finding_advise(&finding, "Compare the round trip with a ping: what is left is the server's own "
                             "time, so run usetop there.");
    // Between two of its waits, a thread is missing from a sample.
    report(inquiry, &finding, recent, count);
}

void judge_nfs(const Inquiry *inquiry)
{
    const Readings *mounts = sample_table(inquiry->latest, &nfs_table);
    for (const Reading *mount = mounts->items; mount < mounts->items + mounts->count; mount++) {
        const size_t unreachable_count = count_if_first(inquiry, mount, is_unreachable);
        const size_t slow_count = count_if_first(inquiry, mount, is_slow);
        if (unreachable_count > 0) {
            report_unreachable(inquiry, mount, unreachable_count);
        } else if (slow_count > 0) {
            report_slow(inquiry, mount, slow_count);
        }
    }
}

static bool is_in_trouble(const Inquiry *inquiry, const Reading *mount)
{
    return is_silent(mount) || is_slow(inquiry, mount);
}

bool nfs_explains_mount(const Inquiry *inquiry, const Reading *filesystem)
{
    const Reading *mount =
        sample_find(inquiry->latest, &nfs_table, (Key){filesystem->now->key.major});
    return mount != NULL && is_in_trouble(inquiry, mount);
}

bool nfs_explains_task(const Inquiry *inquiry, const Reading *task)
{
    const uint64_t pid = row_number(task->now, TASK_PID);
    const Reading *waiter = task->now->type == &thread_table
                                ? sample_find(inquiry->latest, &nfs_waiter_table,
                                              (Key){pid, row_number(task->now, TASK_TID)})
                                : sample_find_major(inquiry->latest, &nfs_waiter_table, pid);
    const Readings *mounts = sample_table(inquiry->latest, &nfs_table);
    for (size_t index = 0; waiter != NULL && index < mounts->count; index++) {
        const Reading *mount = &mounts->items[index];
        if (waits_for(inquiry, waiter, mount) && is_in_trouble(inquiry, mount)) {
            return true;
        }
    }
    return false;
}
