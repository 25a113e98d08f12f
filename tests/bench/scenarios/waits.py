"""`usetop waits`, `thieves` and `timers` beside bpftrace scripts that do the core of their jobs."""

import os

from bench.probing import best_in_turns, has_needs
from bench.scenarios import scenario
from support import paths

PING_PONG = ("ping-pong", 100_000)

WAITS = """
tracepoint:sched:sched_switch /pid == cpid && args->prev_state & 3/ {
    @since[tid] = nsecs; @kernel[tid] = kstack; @user[tid] = ustack;
}
tracepoint:sched:sched_wakeup /@since[args->pid]/ {
    @result[@kernel[args->pid], @user[args->pid]] = sum(nsecs - @since[args->pid]);
    delete(@since[args->pid]);
}
"""
THIEVES = """
tracepoint:sched:sched_wakeup /@victim[args->pid]/ { @since[args->pid] = nsecs; }
tracepoint:sched:sched_switch {
    if (pid == cpid) {
        @victim[tid] = 1;
        if (!(args->prev_state & 3)) { @since[tid] = nsecs; }
    }
    $since = @since[args->next_pid];
    if ($since) {
        @result[pid, comm] = sum(nsecs - $since);
        @waiting = hist(nsecs - $since);
        delete(@since[args->next_pid]);
    }
}
"""
TIMERS = """
tracepoint:timer:hrtimer_expire_entry {
    $last = @last[args->hrtimer];
    if ($last) { @result[ksym(args->function)] = hist(nsecs - $last); }
    @last[args->hrtimer] = nsecs;
    @start[cpu] = nsecs;
}
tracepoint:timer:hrtimer_expire_exit /@start[cpu]/ { @run = max(nsecs - @start[cpu]); }
"""

# bpftrace needs tracefs, which it gets in a mount namespace of its own.
MOUNT = 'mount -t tracefs none /sys/kernel/tracing; exec "$@"'
BPFTRACE = ["unshare", "--mount", "sh", "-c", MOUNT, "sh", "bpftrace"]


def compare(bench, command, script, mode, **event_target):
    if not has_needs(bench, "bpftrace", "time", "taskset", "unshare"):
        return
    cpu = max(os.sched_getaffinity(0))
    words = (paths.find_command("taskset"), "-c", cpu, paths.load_program("waiting"), *mode)
    load = [str(word) for word in words]
    alone, ours, theirs = best_in_turns(
        bench,
        (load,),
        ([paths.usetop_binary(), command, "--output", "-", "--", *load], " waiting"),
        ([*BPFTRACE, "-e", script, "-c", " ".join(load)], "@result["),
    )
    row = bench.report.row
    row("ms until the command runs", ours.start_up_ms, "bpftrace", theirs.start_up_ms)
    whole = (ours.start_and_stop_ms, "bpftrace", theirs.start_and_stop_ms)
    row("ms to start and stop", *whole, times_less=2)
    row("peak MiB", ours.peak_mib, "bpftrace", theirs.peak_mib, times_less=2)
    added = [(run.load_figure - alone.load_figure) * 1e6 for run in (ours, theirs)]
    row("us added to each event", added[0], "bpftrace", added[1], **event_target)


@scenario
def waits(bench):
    """Two threads wake each other 100,000 times, the best of three runs"""
    # Both spend most on the kernel's stack. Only usetop's user stacks are whole.
    compare(bench, "waits", WAITS, PING_PONG, times_more=1.2)


@scenario
def thieves(bench):
    """Two threads wake each other 100,000 times, the best of three runs"""
    compare(bench, "thieves", THIEVES, PING_PONG, times_less=1)


@scenario
def timers(bench):
    """A thread sleeps 30,000 times, the best of three runs"""
    compare(bench, "timers", TIMERS, ("naps", 30_000), times_less=1)
