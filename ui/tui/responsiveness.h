// What keeps the dashboard answering on a machine that is short of memory or CPU. It changes only
// this process, and goes as far as the process is permitted.
#pragma once

// Keeps the pages that are used of the program and its libraries in memory, raises the priority
// unless somebody has chosen one, and shortens the time slice. Later threads inherit both.
void responsiveness_begin(void);
// For each frame. Keeps what the heap has gained in memory too. Under a limit on locked memory,
// the program's pages are chosen at the first. Does nothing before responsiveness_begin.
void responsiveness_keep_memory(void);
