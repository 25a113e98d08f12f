#include "diagnose/storage/waiters.h"

#include "diagnose/cgroups.h"
#include "tables/task.h"

static const double LEAST_PART_OF_QUEUE = 0.25;
// One thread alone may as well be a victim, unless it is half of the queue.
static const double LEAST_WAITERS = 2;

// The tasks in state D that run between their waits. One that does not run issues no requests.
static Tally waiters_in(const Inquiry *inquiry, const Reading *cgroup, bool only_hidden)
{
    const Watched *blocked = &inquiry->watchlist->blocked;
    Tally waiters = {};
    for (size_t index = 0; index < blocked->readings.count; index++) {
        const Reading *task = blocked->readings.items[index];
        const Reading *process = process_of(task);
        if (process != NULL && !is_kernel_task(task) && reading_is_active(task) &&
            !(only_hidden && reading_knows(process, &task_read_bytes_per_s)) &&
            (cgroup == NULL || process_is_in(process, cgroup))) {
            tally_add(&waiters, task, 1);
        }
    }
    return waiters;
}

Tally io_waiters(const Inquiry *inquiry, const Reading *cgroup)
{
    return waiters_in(inquiry, cgroup, false);
}

void name_io_waiters(const Inquiry *inquiry, Finding *finding, const Reading *cgroup)
{
    Tally waiters = io_waiters(inquiry, cgroup);
    name_victims(finding, &waiters);
}

// A few threads that wait behind a long queue did not make it: writeback did, or somebody unseen.
void blame_blocked(const Inquiry *inquiry, Finding *finding, const Reading *cgroup, double queue)
{
    Tally waiters = waiters_in(inquiry, cgroup, true);
    waiters.is_inferred = true;
    const double least = fmax(LEAST_PART_OF_QUEUE * queue, fmin(queue / 2, LEAST_WAITERS));
    if (waiters.total < least) {
        tally_free(&waiters);
    }
    const Blame blamed = blame(finding, &waiters);
    if (blamed.amount < least) {
        finding_clear_culprits(finding);
    } else if (blamed.who[0] != '\0') {
        buffer_printf(&finding->summary, " Others' I/O is hidden, but the source is probably %s.",
                      blamed.who);
    }
}
