// The figures that a user can set for the rules. docs/findings.md gives the reasons.
#pragma once

#include "schema/schema.h"

#define KIB 1024.0
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

// clang-format off
#define THRESHOLDS(THRESHOLD) \
    THRESHOLD(recent_seconds, 3, UNIT_SECONDS, "The time over which a symptom must last.") \
    THRESHOLD(hold_seconds, 5, UNIT_SECONDS, "How long a finding stays after it was last seen.") \
    THRESHOLD(event_hold_seconds, 30, UNIT_SECONDS, "The same for kills and errors.") \
    THRESHOLD(search_seconds, 10, UNIT_SECONDS, "How long a new finding has file and socket owners read in every sample.") \
    THRESHOLD(release_pct, 80, UNIT_PERCENT, "The part of a rate's threshold that keeps a standing finding.") \
    \
    THRESHOLD(cpu_busy_pct, 90, UNIT_PERCENT, "A CPU or thread this busy has no more to give.") \
    THRESHOLD(cpu_waiting_per_cpu, 0.25, UNIT_NUMBER, "Threads waiting for each busy CPU, for a warning.") \
    THRESHOLD(cpu_critical_waiting_per_cpu, 4, UNIT_NUMBER, "The same, to be critical.") \
    THRESHOLD(background_nice, 5, UNIT_COUNT, "Threads this nice have asked to wait, so their waits raise no warning.") \
    THRESHOLD(cpu_spare_pct, 40, UNIT_PERCENT, "A CPU this idle could take the work of pinned threads.") \
    THRESHOLD(cpu_pinned_waiting, 0.5, UNIT_NUMBER, "Pinned threads waiting meanwhile.") \
    THRESHOLD(cpu_starved_pct, 30, UNIT_PERCENT, "Time that a thread waits behind higher priorities.") \
    THRESHOLD(cpu_burst_rise_pct, 20, UNIT_PERCENT, "The rise in CPU use or pressure that makes a burst.") \
    THRESHOLD(cpu_kernel_pct, 30, UNIT_PERCENT, "The part of all CPUs' time in the kernel, for a note.") \
    THRESHOLD(cpu_slow_clock_pct, 40, UNIT_PERCENT, "A busy CPU at this part of its top frequency is held back.") \
    THRESHOLD(server_busy_pct, 70, UNIT_PERCENT, "CPU use by a server's thread that explains its clients' waits.") \
    THRESHOLD(client_wait_seconds, 0.012, UNIT_SECONDS, "Time that requests to it lie unread, for a warning.") \
    THRESHOLD(cpu_throttled_pct, 25, UNIT_PERCENT, "Periods in which a cgroup runs out of quota.") \
    THRESHOLD(cpu_steal_pct, 10, UNIT_PERCENT, "CPU time that the hypervisor withholds, for a warning.") \
    THRESHOLD(cpu_critical_steal_pct, 40, UNIT_PERCENT, "The same, to be critical.") \
    THRESHOLD(forks_per_s, 200, UNIT_PER_SECOND, "New tasks that make a storm.") \
    THRESHOLD(forks_per_cpu_per_s, 25, UNIT_PER_SECOND, "The same for each CPU, where that is more.") \
    THRESHOLD(work_per_fork_seconds, 0.005, UNIT_SECONDS, "Children that use this much CPU each make it a note.") \
    THRESHOLD(interrupt_pct, 50, UNIT_PERCENT, "The part of one CPU that goes to interrupts.") \
    \
    THRESHOLD(memory_available_pct, 10, UNIT_PERCENT, "Less available memory than this is low.") \
    THRESHOLD(memory_critical_available_pct, 3, UNIT_PERCENT, "Less than this is critical.") \
    THRESHOLD(memory_ample_bytes, 8 * GIB, UNIT_BYTES, "With this much left, low memory is a note.") \
    THRESHOLD(memory_roomy_pct, 25, UNIT_PERCENT, "With this much left, paging that is not seen to stall is a note.") \
    THRESHOLD(paging_bytes_per_s, 1 * MIB, UNIT_BYTES_PER_SECOND, "Swap traffic or refaults worth a finding, unless less keeps a disk busy.") \
    THRESHOLD(heavy_paging_bytes_per_s, 16 * MIB, UNIT_BYTES_PER_SECOND, "The same, for a warning even without stalls.") \
    THRESHOLD(memory_stall_pct, 5, UNIT_PERCENT, "Time in which some task waits for memory, for a warning.") \
    THRESHOLD(memory_critical_stall_pct, 40, UNIT_PERCENT, "Time in which all do, to be critical.") \
    THRESHOLD(reclaim_stall_pct, 20, UNIT_PERCENT, "Time lost to reclaim or compaction, for a warning even if only its cause waits.") \
    THRESHOLD(growth_bytes_per_s, 512 * KIB, UNIT_BYTES_PER_SECOND, "A process's steady growth, for a note.") \
    THRESHOLD(growth_bytes, 64 * MIB, UNIT_BYTES, "Slower growth gets a note once it adds up to this.") \
    THRESHOLD(growth_count, 50, UNIT_COUNT, "A steady gain of so many descriptors or threads gets a note.") \
    THRESHOLD(growth_seconds, 10, UNIT_SECONDS, "The time over which it must be steady.") \
    THRESHOLD(startup_seconds, 30, UNIT_SECONDS, "A younger process is expected to grow.") \
    THRESHOLD(exhaustion_seconds, 300, UNIT_SECONDS, "Memory or space that runs out this soon is a warning.") \
    \
    THRESHOLD(disk_busy_pct, 80, UNIT_PERCENT, "Time in which a disk has a request.") \
    THRESHOLD(disk_burst_pct, 50, UNIT_PERCENT, "The same for one that is flooded in bursts, and has the queue below.") \
    THRESHOLD(disk_queue_length, 4, UNIT_NUMBER, "A busy disk with this queue is saturated, unless it is quick.") \
    THRESHOLD(disk_quick_await_seconds, 0.002, UNIT_SECONDS, "Requests that take less than this are quick.") \
    THRESHOLD(disk_unfelt_await_seconds, 0.005, UNIT_SECONDS, "The same while no task is seen to stall.") \
    THRESHOLD(disk_await_seconds, 0.02, UNIT_SECONDS, "A busy disk whose requests take this long is saturated.") \
    THRESHOLD(disk_stall_pct, 30, UNIT_PERCENT, "So is one with any queue, while tasks wait this much for I/O.") \
    THRESHOLD(disk_critical_await_seconds, 0.5, UNIT_SECONDS, "Requests that take this long are critical.") \
    THRESHOLD(sync_seconds, 0.01, UNIT_SECONDS, "A sync of a little data that takes this long is slow.") \
    THRESHOLD(sync_wait_pct, 25, UNIT_PERCENT, "Time that is spent waiting for slow syncs, for a warning.") \
    THRESHOLD(io_limit_used_pct, 90, UNIT_PERCENT, "A cgroup's I/O against its limit.") \
    THRESHOLD(disk_errors, 2, UNIT_COUNT, "Failed commands for a warning; fewer are a note.") \
    THRESHOLD(filesystem_used_pct, 95, UNIT_PERCENT, "Space or inodes in use, for a warning.") \
    THRESHOLD(filesystem_filling_pct, 75, UNIT_PERCENT, "The same for one that will soon run out.") \
    THRESHOLD(filesystem_ample_bytes, 50 * GIB, UNIT_BYTES, "With this much left, a full filesystem is a note.") \
    THRESHOLD(mount_silent_seconds, 5, UNIT_SECONDS, "A mount that does not answer for this long hangs.") \
    THRESHOLD(mount_first_answer_seconds, 2.5, UNIT_SECONDS, "The same for one that has never answered, until it does.") \
    THRESHOLD(nfs_await_seconds, 0.03, UNIT_SECONDS, "NFS operations that take this long are slow.") \
    THRESHOLD(nfs_bulk_bytes_per_s, 8 * MIB, UNIT_BYTES_PER_SECOND, "With this much traffic to a server, requests queue behind data.") \
    THRESHOLD(nfs_bulk_rtt_seconds, 0.5, UNIT_SECONDS, "The round trip that is slow even then.") \
    \
    THRESHOLD(link_busy_pct, 90, UNIT_PERCENT, "The part of a link's speed in use.") \
    THRESHOLD(link_delay_seconds, 0.02, UNIT_SECONDS, "The time that packets spend in a link's send queue.") \
    THRESHOLD(lost_packets_per_s, 5, UNIT_PER_SECOND, "Drops or retransmits below this rate are ignored.") \
    THRESHOLD(drop_pct, 0.5, UNIT_PERCENT, "The part of the packets that is dropped.") \
    THRESHOLD(stray_packets_per_s, 100, UNIT_PER_SECOND, "Incoming drops that unknown protocols can explain.") \
    THRESHOLD(retransmit_pct, 2, UNIT_PERCENT, "The part of TCP's segments that is sent again.") \
    THRESHOLD(network_errors_per_s, 1, UNIT_PER_SECOND, "Link errors, or connections that overflow a listener.") \
    THRESHOLD(critical_loss_pct, 25, UNIT_PERCENT, "Losing this part of the packets is critical.") \
    THRESHOLD(failed_connects, 3, UNIT_COUNT, "Connects to one peer that fail within search_seconds; one that waits counts twice.") \
    \
    THRESHOLD(gpu_memory_used_pct, 95, UNIT_PERCENT, "A GPU's memory in use, for a warning.") \
    THRESHOLD(gpu_idle_pct, 70, UNIT_PERCENT, "A GPU with no work for this part of the time is starved if its process is held up.") \
    THRESHOLD(corrected_errors, 10, UNIT_COUNT, "Memory errors that ECC corrects within event_hold_seconds, for a warning.") \
    \
    THRESHOLD(blocked_seconds, 2, UNIT_SECONDS, "Time in state D without running, for a warning.") \
    THRESHOLD(critical_blocked_seconds, 120, UNIT_SECONDS, "The same, to be critical.") \
    THRESHOLD(holdup_seconds, 2, UNIT_SECONDS, "Time for which a lock, pipe or server must keep others waiting.") \
    THRESHOLD(queued_waiters, 3, UNIT_COUNT, "Threads or connections that make a queue.") \
    THRESHOLD(deaths, 3, UNIT_COUNT, "Failures of one program, one after another, for a warning.") \
    THRESHOLD(deaths_seconds, 360, UNIT_SECONDS, "The longest time between two of them.") \
    THRESHOLD(few_zombies, 5, UNIT_COUNT, "Children left unreaped, for a note.") \
    THRESHOLD(many_zombies, 20, UNIT_COUNT, "The same, for a warning.") \
    THRESHOLD(limit_used_pct, 90, UNIT_PERCENT, "Files, pids, connections or a cgroup's memory, against the limit.") \
    THRESHOLD(exhausted_pct, 99.5, UNIT_PERCENT, "A limit or filesystem this full is critical.") \
    THRESHOLD(least_limit, 5, UNIT_COUNT, "Smaller limits on files and pids are taken to be deliberate.")

#define THRESHOLD_MEMBER(name, ...) double name;
typedef struct Thresholds {
    THRESHOLDS(THRESHOLD_MEMBER)
} Thresholds;
// clang-format on

extern const Thresholds default_thresholds;

// For setting them by name, and for listing them.
typedef struct ThresholdInfo {
    const char *name;
    Unit unit;
    const char *help;
    size_t offset; // in Thresholds
} ThresholdInfo;

extern const ThresholdInfo all_thresholds[];
extern const size_t all_thresholds_count;
