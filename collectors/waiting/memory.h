// Reading another process's memory. That takes its mmap lock, so while one of its threads is
// blocked on that lock, nothing is read.
#pragma once

#include "collectors/waiting/wait.h"

// Returns how many bytes there were.
size_t memory_read(WaitReader *reader, WatchedTask task, uint64_t address, void *bytes,
                   size_t count);
// Replaces `title` with the command line, in which servers say what they do.
void title_read(WaitReader *reader, pid_t pid, Buffer *title);
