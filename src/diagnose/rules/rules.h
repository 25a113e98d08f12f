// The rules, a file for each resource. docs/findings.md says what each looks for.
#pragma once

#include "diagnose/cgroups.h"
#include "diagnose/culprits/blame.h"
#include "diagnose/culprits/short_lived.h"
#include "tables/kernel_trouble.h"

void judge_cpu(const Inquiry *inquiry);
void judge_memory(const Inquiry *inquiry);
void judge_paging(const Inquiry *inquiry);
void judge_reclaim(const Inquiry *inquiry);
void judge_oom_kills(const Inquiry *inquiry);
void judge_growth(const Inquiry *inquiry);
void judge_disks(const Inquiry *inquiry);
void judge_disk_errors(const Inquiry *inquiry);
void judge_nfs(const Inquiry *inquiry);
void judge_mounts(const Inquiry *inquiry);
void judge_io_limits(const Inquiry *inquiry);
void judge_filesystems(const Inquiry *inquiry);
void judge_links(const Inquiry *inquiry);
void judge_link_health(const Inquiry *inquiry);
void judge_transport(const Inquiry *inquiry);
void judge_retransmits(const Inquiry *inquiry);
void judge_deaths(const Inquiry *inquiry);
void judge_connects(const Inquiry *inquiry);
void judge_waits(const Inquiry *inquiry);
void judge_tasks(const Inquiry *inquiry);
void judge_limits(const Inquiry *inquiry);
void judge_conditions(const Inquiry *inquiry);
void judge_kernel(const Inquiry *inquiry);
void judge_logged_troubles(const Inquiry *inquiry);
void judge_ecc(const Inquiry *inquiry);
void judge_gpus(const Inquiry *inquiry);

// Whether a kernel message was logged in the sample's interval, and so is news.
bool message_is_new(const Reading *message);
// TROUBLE_NONE for one that is not.
KernelTrouble new_trouble_in(const Reading *message);
// Whether it tells of such a trouble, or is a further line of that report.
bool belongs_to_named_trouble(const Reading *message);
// Adds it to the evidence.
void finding_cite_message(Finding *finding, const Reading *message);

// For errors in the memory of the machine or of a GPU, counted over event_hold_seconds.
Severity ecc_severity(const Inquiry *inquiry, double corrected, double uncorrected);
void append_ecc_counts(Buffer *out, const Reading *period, const Field *corrected,
                       const Field *uncorrected);

// Whether a rise has been steady for long enough to go by.
bool growth_has_lasted(const Inquiry *inquiry, const Growing *growing);
// Whether the findings about NFS speak for a row of the filesystem table, or for a blocked task.
bool nfs_explains_mount(const Inquiry *inquiry, const Reading *filesystem);
bool nfs_explains_task(const Inquiry *inquiry, const Reading *task);
// With its cache, and by a limit of its own.
bool is_at_its_memory_limit(const Inquiry *inquiry, const Reading *cgroup);

#define ADVICE_RAISE_MEMORY_LIMIT \
    "Raise the limit (memory.max, MemoryMax= or the container's), or make the program use less."
#define ADVICE_REPAIR_FILESYSTEM                                                        \
    "Find the cause in dmesg, and check the device. Then unmount it, repair it (fsck, " \
    "xfs_repair, btrfs check) and mount it again."
