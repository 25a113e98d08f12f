// What a finding's culprit does with the CPU: from a brief sample where one can be had, and
// otherwise from counters.
#pragma once

#include "diagnose/finding.h"

// The usual length of that sample.
constexpr double HOTSPOT_SECONDS = 0.75;

// Calls for a sample of so many seconds, and once it is there cites the culprit's hottest function.
void cite_hottest_function(const Inquiry *inquiry, Finding *finding, double seconds);

// Adds a sentence on what the kernel does for that process, or with NULL for the machine. Returns
// whether most of it is seen to be waste: spinning on locks, reclaim and compaction.
bool tell_of_kernel_time(const Inquiry *inquiry, Finding *finding, const Reading *process);

// Both, for a finding whose first culprit uses much CPU; the second if that is mostly the kernel's.
void look_into_culprit(const Inquiry *inquiry, Finding *finding);
