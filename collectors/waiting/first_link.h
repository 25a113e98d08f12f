// The first link of a task's chain of waits, in a few words for a column.
#pragma once

#include "collectors/waiting/wait.h"

typedef struct FirstLink {
    bool is_known;
    char text[64]; // "postgres 1044", "vda"; empty for a task that runs, sleeps or is idle
} FirstLink;

// With a tid of 0, it is that of the process's most telling thread.
FirstLink first_link_read(WaitReader *reader, WatchedTask task);
