// What takes up the memory of the machine or of a cgroup, and who is to blame for it. A NULL
// `cgroup` means the machine.
#pragma once

#include "diagnose/culprits/blame.h"

// In bytes. What cannot simply be dropped, and the parts of it that no process's size shows.
typedef struct MemoryUse {
    const Reading *cgroup;
    double whole; // the limit, or the machine's memory outside huge pages
    double held;
    double shared; // tmpfs and shared memory
    double kernel;
    double idle_huge; // set aside as huge pages, and unused; no part of `held`
} MemoryUse;

// `has_reclaimed` says that it is at its limit, so that the kernel's caches have been dropped.
MemoryUse memory_use_of(const Sample *sample, const Reading *cgroup, bool has_reclaimed);
// The largest of the parts that ending the largest process need not free.
double ownerless_bytes(MemoryUse use);

// What is not set aside as huge pages, and so can serve any purpose.
double ordinary_memory_bytes(const Reading *memory);
// What each process owns, in RAM and in swap.
Tally tally_footprints(const Sample *sample, const Reading *cgroup);

// What the processes that have ended in a period owned at its start. One that was at rest until
// then leaves no row, so this goes by what the others do not explain.
double departed_bytes(const Sample *period, MemoryUse use);

// Says what that part is, and names whoever can be shown to answer for it.
void blame_ownerless(const Inquiry *inquiry, Finding *finding, MemoryUse use);
// Names what has risen most in the last `seconds`, if by `least_bytes`. False if nothing has.
bool blame_rise(const Inquiry *inquiry, Finding *finding, MemoryUse use, double seconds,
                double least_bytes);
// Names what has grown, or else what is largest. Where that is unclear it names nobody.
void blame_for_memory(const Inquiry *inquiry, Finding *finding, MemoryUse use);
