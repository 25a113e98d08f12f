// What keeps the dashboard answering on a machine that is short of memory or CPU. It changes only
// this process, and goes as far as the process is permitted.
#pragma once

// Keeps the pages that are used of the program and its libraries in memory, raises the priority
// unless somebody has chosen one, and shortens the time slice. Later threads inherit both.
void responsiveness_begin(void);
// Keeps what the heap has gained in memory too. Does nothing before responsiveness_begin.
void responsiveness_keep_heap(void);
