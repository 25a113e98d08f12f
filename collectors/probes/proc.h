// What a probe reads about a task or the kernel once, and not at every refresh.
#pragma once

#include "base/buffer.h"

#include <dirent.h>
#include <sys/types.h>

// Replace `text` with the content of a file in /proc or /sys, and of /proc/ID/`name`.
bool small_file_read(const char *path, Buffer *text);
bool process_file_read(pid_t id, const char *name, Buffer *text);

// Where a link in /proc leads, as text; empty if it cannot be read. Release with free().
char *link_read(const char *path);
// The same for the path of the program that a task runs.
char *process_program_read(pid_t id);

typedef struct TaskName {
    char text[64];
} TaskName;

// The name of a process or thread; "[unknown]" once it is gone.
TaskName task_name_read(pid_t id);
bool task_is_gone(pid_t id);
// Its letter, as in ps; 0 once it is gone.
char task_state_read(pid_t id);

typedef ARRAY_OF(pid_t) PidList;

// Appends the numbers that name entries of a directory, and closes it. It may be NULL.
void directory_ids_list(DIR *directory, PidList *ids);
// Append the ids of all processes, and of one's threads.
void processes_list(PidList *pids);
void process_threads_list(pid_t pid, PidList *tids);

// The id under which /proc shows a process's memory and root. That is its pid until its main thread
// exits, and then the id of any other thread.
pid_t process_living_id(pid_t pid);
