// Has the kernel visit every thread, with the cheapest BPF program that it takes.
#pragma once

#include "collectors/task/bpf/layout.h"

#include <stddef.h>
#include <stdint.h>

typedef struct TaskVisitor TaskVisitor;

typedef struct TaskNews {
    void (*changed)(const TaskRecord *record, void *context);
    void (*missing)(int32_t tid, void *context); // was in the last pass, and is not in this one
    void *context;
} TaskNews;

// For about so many threads. NULL, with errno, where no program can be loaded.
TaskVisitor *task_visitor_new(size_t threads);
void task_visitor_free(TaskVisitor *visitor);

// Makes every thread count as changed, and the last pass as empty.
void task_visitor_reset(TaskVisitor *visitor);
// Counts a thread as one of the last pass.
void task_visitor_expect(TaskVisitor *visitor, int32_t tid);
// Tells the changes, and then the missing threads. Returns how many threads there are, or 0 on
// failure.
size_t task_visitor_pass(TaskVisitor *visitor, TaskNews news);
