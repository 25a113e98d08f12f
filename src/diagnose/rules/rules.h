// The rules, a file for each resource. docs/findings.md says what each looks for.
#pragma once

#include "diagnose/cgroups.h"
#include "diagnose/culprits/blame.h"
#include "diagnose/culprits/short_lived.h"

void judge_cpu(const Inquiry *inquiry);
void judge_memory(const Inquiry *inquiry);
void judge_paging(const Inquiry *inquiry);
void judge_reclaim(const Inquiry *inquiry);
void judge_oom_kills(const Inquiry *inquiry);
void judge_growth(const Inquiry *inquiry);
void judge_disks(const Inquiry *inquiry);
void judge_disk_errors(const Inquiry *inquiry);
void judge_mounts(const Inquiry *inquiry);
void judge_io_limits(const Inquiry *inquiry);
void judge_filesystems(const Inquiry *inquiry);
void judge_links(const Inquiry *inquiry);
void judge_transport(const Inquiry *inquiry);
void judge_deaths(const Inquiry *inquiry);
void judge_connects(const Inquiry *inquiry);
void judge_waits(const Inquiry *inquiry);
void judge_tasks(const Inquiry *inquiry);
void judge_limits(const Inquiry *inquiry);
void judge_conditions(const Inquiry *inquiry);
void judge_kernel(const Inquiry *inquiry);

// Whether a kernel message was logged in the sample's interval, and so is news.
bool message_is_new(const Reading *message);
// Whether a rise has been steady for long enough to go by.
bool growth_has_lasted(const Inquiry *inquiry, const Growing *growing);
// With its cache, and by a limit of its own.
bool is_at_its_memory_limit(const Inquiry *inquiry, const Reading *cgroup);

// Less I/O pressure than this is found on any working machine.
constexpr double ANY_IO_STALL_PCT = 5;

#define ADVICE_RAISE_MEMORY_LIMIT \
    "Raise the limit (memory.max, MemoryMax= or the container's), or make the program use less."
