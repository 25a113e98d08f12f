#include "collectors/probes/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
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
