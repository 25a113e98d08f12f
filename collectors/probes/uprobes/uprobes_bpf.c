#include "collectors/probes/uprobes/uprobes.h"

#include "base/clock.h"
#include "collectors/probes/uprobes/holder.h"

// The kernel waits for every CPU several times over to add or remove a uprobe.
static constexpr int64_t patience_nanoseconds = 5 * NANOSECONDS_PER_SECOND;

static bool send_order(Uprobes *uprobes, const HolderOrder *order, int descriptor, Error *error)
{
    return ((uprobes->holder.pid != 0 ||
             helper_start(&uprobes->holder, "usetop-uprobes", holder_serve)) &&
            channel_send(uprobes->holder.channel, order, sizeof *order, descriptor)) ||
           fail(error, "cannot reach the helper that holds the uprobes: %m");
}

static bool give_order(Uprobes *uprobes, HolderOrder order, int descriptor, Error *error)
{
    if (uprobes->is_stuck || !send_order(uprobes, &order, descriptor, error)) {
        return false;
    }
    if (!helper_await(&uprobes->holder, patience_nanoseconds)) {
        uprobes->is_stuck = true;
        return fail(error, "cannot attach the uprobes: the target or its filesystem hangs");
    }
    HolderAnswer answer;
    if (!channel_receive(uprobes->holder.channel, &answer, sizeof answer, &(int){})) {
        return fail(error, "the helper that holds the uprobes has ended");
    }
    uprobes->is_on_whole_files = answer.is_on_whole_files;
    return answer.is_done || fail(error, "%s", answer.error.message);
}

bool uprobes_add(Uprobes *uprobes, TracePlace place, int program, uint32_t cookie, Error *error)
{
    const HolderOrder order = {ORDER_PLACE, cookie, place.offset, place.semaphore_offset};
    return give_order(uprobes, (HolderOrder){ORDER_PROGRAM, cookie}, program, error) &&
           give_order(uprobes, order, place.file, error);
}

bool uprobes_attach(Uprobes *uprobes, Error *error)
{
    const HolderOrder order = {ORDER_ATTACH, .target = uprobes->target,
                               .leaves_children = uprobes->leaves_children};
    // A command that has been let go has descendants like any other process.
    uprobes->target.awaits_exec = false;
    return give_order(uprobes, order, -1, error);
}

bool uprobes_renew(Uprobes *uprobes, pid_t pid, Error *error)
{
    const HolderOrder order = {ORDER_RENEW, .target = {pid},
                               .leaves_children = uprobes->leaves_children};
    return give_order(uprobes, order, -1, error);
}

bool uprobes_prepare(Uprobes *uprobes, Error *error)
{
    return give_order(uprobes, (HolderOrder){ORDER_PREPARE}, -1, error);
}

bool uprobes_insert(Uprobes *uprobes, pid_t tid, Error *error)
{
    return give_order(uprobes, (HolderOrder){ORDER_RENEW, .target = {tid, tid}}, -1, error);
}

bool uprobes_lift(Uprobes *uprobes, Error *error)
{
    return give_order(uprobes, (HolderOrder){ORDER_LIFT}, -1, error);
}

bool uprobes_set_cutoff(Uprobes *uprobes, int cutoff, Error *error)
{
    return give_order(uprobes, (HolderOrder){ORDER_CUTOFF}, cutoff, error);
}

void uprobes_detach(Uprobes *uprobes)
{
    helper_stop(&uprobes->holder, uprobes->is_stuck ? 0 : patience_nanoseconds);
}
