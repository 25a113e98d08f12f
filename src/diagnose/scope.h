// The processes to which a check is narrowed.
#pragma once

#include "query/filter.h"

// It starts zeroed, and then narrows nothing. The ids and the filter are borrowed.
typedef struct TaskScope {
    const int32_t *ids; // of processes, or of any of their threads
    size_t id_count;
    Filter *filter;
    KeyMap members; // by pid; one that has ended stays until another process takes its pid
} TaskScope;

void task_scope_free(TaskScope *scope);

static inline bool task_scope_narrows(const TaskScope *scope)
{
    return scope->id_count > 0 || scope->filter != NULL;
}

void task_scope_update(TaskScope *scope, const Sample *sample);
bool task_scope_holds(const TaskScope *scope, int64_t pid);
// Whether the sample has a process of the scope.
bool task_scope_is_seen(const TaskScope *scope, const Sample *sample);

// The process that has this id, or a thread with it. NULL for none.
const Reading *process_with_any_id(const Sample *sample, int32_t id);
