// When a task is looked at although it did not run: while it is on screen, and at its review.
#pragma once

#include "collectors/task/scan/scan.h"

extern const SlotType schedule_slot;

// Before the threads are read: marks the tasks on screen, and the processes whose review is due.
void schedule_round(Scan *scan);

// NULL unless it lives.
Thread *watched_thread(const Scan *scan, WatchedTask task);
bool is_thread_watched(const Scan *scan, const Thread *thread);
bool is_process_watched(const Scan *scan, const Process *process);
// Whether it is on screen or ran lately, and so is likely to be read again soon.
bool was_lately_active(const Scan *scan, const Thread *thread);
bool is_review_due(const Scan *scan, const Process *process);
// Whether a review has to read its cgroups, which it then does: not while none has been written to.
bool take_cgroup_review(const Scan *scan, const Process *process);

// A process's memory and its program are stale once it has run since they were read.
void note_memory_read(const Scan *scan, const Process *process);
void note_program_read(const Scan *scan, const Process *process);
bool is_program_stale(const Scan *scan, const Process *process);

// Whether the BPF iterator delivers it, with all that changes while it sleeps.
bool is_iterated(const Scan *scan, const Process *process);
void set_iterated(const Scan *scan, const Process *process, bool is_delivered);
