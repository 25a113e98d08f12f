// "0.52 0.58 0.59 3/1204 8812": three averages, the runnable threads and all, and the latest pid.
#include "collectors/reading/task_counts.h"

#include "collectors/reading/kernel_files.h"

enum { LOAD_AVERAGES = 3 };

TaskCounts task_counts_parse(Span loadavg)
{
    Span average;
    for (int index = 0; index < LOAD_AVERAGES; index++) {
        span_take_word(&loadavg, &average);
    }
    TaskCounts counts = {};
    if (!span_take_unsigned(&loadavg, &counts.running) || !span_take_prefix(&loadavg, "/") ||
        !span_take_unsigned(&loadavg, &counts.threads)) {
        return (TaskCounts){};
    }
    span_take_unsigned(&loadavg, &counts.last_pid);
    counts.last_pid = counts.last_pid < INT32_MAX ? counts.last_pid : 0;
    return counts;
}

TaskCounts task_counts_read(KernelFiles *files)
{
    Span text;
    return kernel_read_kept_piece(files, "proc/loadavg", &text) ? task_counts_parse(text)
                                                                : (TaskCounts){};
}
