// Sums of tasks. What a process holds, such as its memory, counts once for all of its threads.
#pragma once

#include "model/sum.h"
#include "query/footprint.h"

// It starts zeroed.
typedef struct TaskSum {
    Sum sum;
    const Reading *last_process;
    Footprint footprint; // it outlasts task_sum_finish
} TaskSum;

// Adds a process or a thread. The threads of a process must follow one another.
void task_sum_add(TaskSum *sum, const Reading *task);
// Adds a finished sum.
void task_sum_add_total(TaskSum *sum, const Reading *total, const Footprint *footprint);
// Adds a thread whose process is counted through another of its threads.
void task_sum_add_bare_thread(TaskSum *sum, const Reading *thread);

// A row with the columns of a process. It has the labels and texts of `face` or, where that is
// NULL, those on which all members agree. Give it back with reading_release.
Reading task_sum_finish(TaskSum *sum, const Sample *sample, Key key, const Reading *face);

// Whether a task field has a value for a sum of unlike tasks.
bool field_adds_up(const Field *field);
