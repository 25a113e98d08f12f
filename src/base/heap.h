// The process's one heap: how it grows, stays in memory and shrinks.
#pragma once

// Before the first thread starts.
void heap_tune(void);
// Locks the pages that are used of it, up to 64 MiB or as far as the process may. Call it again
// for what it has gained. `start` is where its mapping begins.
void heap_keep_resident(const char *start);
// Gives what is free back to the kernel, locked or not.
void heap_trim(void);
// The same, now and then, if megabytes are free, as after a burst of tasks: locked pages are never
// reclaimed. For one thread to call often.
void heap_trim_if_slack(void);
