// Sums of tasks. What a process holds, such as its memory, counts once for all of its threads.
#pragma once

#include "model/sum.h"

// It starts zeroed.
typedef struct TaskSum {
    Sum sum;
    const Reading *last_process;
} TaskSum;

// Adds a process, a thread or a finished sum. The threads of a process must follow one another.
void task_sum_add(TaskSum *sum, const Reading *task);
// Adds a thread whose process is counted through another of its threads.
void task_sum_add_bare_thread(TaskSum *sum, const Reading *thread);

// A row with the columns of a process. It has the labels and texts of `face` or, where that is
// NULL, those on which all members agree. Give it back with reading_release.
Reading task_sum_finish(TaskSum *sum, const Sample *sample, Key key, const Reading *face);

// Whether a task field has a value for a sum of unlike tasks.
bool field_adds_up(const Field *field);
