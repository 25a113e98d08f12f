#include "collectors/probes/proc.h"

#include "base/stat_line.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { READ_BYTES = 16 << 10 };

bool small_file_read(const char *path, Buffer *text)
{
    text->length = 0;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    ssize_t count = 0;
    while ((count = read(descriptor, buffer_reserve(text, READ_BYTES), READ_BYTES)) > 0) {
        text->length += (size_t)count;
    }
    close(descriptor);
    return count == 0;
}

bool process_file_read(pid_t id, const char *name, Buffer *text)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", id, name);
    return small_file_read(path, text);
}

char *link_read(const char *path)
{
    char text[PATH_MAX];
    const ssize_t length = readlink(path, text, sizeof text);
    return format_string("%.*s", length > 0 ? (int)length : 0, text);
}

char *process_program_read(pid_t id)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", id);
    return link_read(path);
}

TaskName task_name_read(pid_t id)
{
    TaskName name = {"[unknown]"};
    Buffer text = {};
    if (process_file_read(id, "comm", &text) && text.length > 0) {
        snprintf(name.text, sizeof name.text, "%.*s", (int)text.length - 1, text.bytes);
    }
    buffer_free(&text);
    return name;
}

bool task_is_gone(pid_t id)
{
    return kill(id, 0) != 0 && errno == ESRCH;
}

char task_state_read(pid_t id)
{
    Buffer text = {};
    process_file_read(id, "stat", &text);
    const char state = stat_line_state(buffer_span(&text));
    buffer_free(&text);
    return state;
}

void directory_ids_list(DIR *directory, PidList *ids)
{
    if (directory == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        uint64_t id = 0;
        Span name = span_of(entry->d_name);
        if (span_take_unsigned(&name, &id)) {
            ARRAY_PUSH(ids, (pid_t)id);
        }
    }
    closedir(directory);
}

void process_threads_list(pid_t pid, PidList *tids)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    directory_ids_list(opendir(path), tids);
}

void processes_list(PidList *pids)
{
    directory_ids_list(opendir("/proc"), pids);
}

// A thread lets go of its memory first of all that it has.
static bool has_memory(pid_t id)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", id);
    return readlink(path, &(char){}, 1) >= 0;
}

pid_t process_living_id(pid_t pid)
{
    if (has_memory(pid) || errno == EACCES) {
        return pid;
    }
    PidList tids = {};
    process_threads_list(pid, &tids);
    pid_t living = pid;
    for (size_t index = 0; living == pid && index < tids.count; index++) {
        living = has_memory(tids.items[index]) ? tids.items[index] : pid;
    }
    free(tids.items);
    return living;
}
