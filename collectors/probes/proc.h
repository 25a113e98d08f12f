// What a probe reads about a task or the kernel once, and not at every refresh.
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

// Replace `text` with the content of a file in /proc or /sys, and of /proc/ID/`name`.
bool small_file_read(const char *path, Buffer *text);
bool process_file_read(pid_t id, const char *name, Buffer *text);

typedef struct TaskName {
    char text[64];
} TaskName;

// The name of a process or thread; "[unknown]" once it is gone.
TaskName task_name_read(pid_t id);
bool task_is_gone(pid_t id);
