#include "collectors/probes/profile/threads.h"

#include "base/key_map_sweep.h"
#include "tables/probes/profile.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    EXITS_BETWEEN_SWEEPS = 4096,
    MOST_EXITED_KEPT = 2000,
};

void sampled_threads_free(SampledThreads *threads)
{
    key_map_free(&threads->by_id, free);
}

static Key key_of(pid_t pid, pid_t tid)
{
    return (Key){(uint64_t)pid, (uint64_t)tid};
}

static TaskName task_name_of(const char *text)
{
    TaskName name;
    snprintf(name.text, sizeof name.text, "%s", text);
    return name;
}

SampledThread *sampled_thread(SampledThreads *threads, pid_t pid, pid_t tid, const char *name)
{
    SampledThread *thread = key_map_get(&threads->by_id, key_of(pid, tid));
    if (thread == NULL) {
        thread = NEW(SampledThread);
        *thread =
            (SampledThread){pid, tid, name != NULL ? task_name_of(name) : task_name_read(tid)};
        key_map_put(&threads->by_id, key_of(pid, tid), thread);
    }
    return thread;
}

void sampled_thread_rename(SampledThreads *threads, pid_t pid, pid_t tid, const char *name)
{
    SampledThread *thread = sampled_thread(threads, pid, tid, name);
    thread->name = task_name_of(name);
    thread->root = NULL;
    thread->has_exited = false;
}

static void forget_exited(SampledThreads *threads)
{
    KeyMapSweep sweep = {&threads->by_id};
    for (const SampledThread *thread; (thread = key_map_sweep_next(&sweep)) != NULL;) {
        if (thread->has_exited && thread->samples <= threads->samples / MOST_EXITED_KEPT) {
            free(key_map_sweep_remove(&sweep));
        }
    }
    threads->exits_since_sweep = 0;
}

void sampled_thread_exit(SampledThreads *threads, pid_t pid, pid_t tid)
{
    if (++threads->exits_since_sweep > EXITS_BETWEEN_SWEEPS) {
        forget_exited(threads);
    }
    SampledThread *thread = key_map_get(&threads->by_id, key_of(pid, tid));
    if (thread != NULL) {
        thread->has_exited = true;
    }
}

static int compare_samples(const void *left, const void *right)
{
    const SampledThread *first = left;
    const SampledThread *second = right;
    return first->samples != second->samples ? COMPARE(second->samples, first->samples)
                                             : COMPARE(first->tid, second->tid);
}

void sampled_threads_fill(const SampledThreads *threads, Table *table, bool knows_kernel)
{
    ARRAY_OF(SampledThread) sampled = {};
    size_t cursor = 0;
    for (const SampledThread *thread; (thread = key_map_next(&threads->by_id, &cursor)) != NULL;) {
        if (thread->samples > 0) {
            ARRAY_PUSH(&sampled, *thread);
        }
    }
    ARRAY_SORT(&sampled, compare_samples);
    for (size_t index = 0; index < sampled.count; index++) {
        const SampledThread *thread = &sampled.items[index];
        Row *row = table_append(table);
        row_set_signed(row, SAMPLED_THREAD_PID, thread->pid);
        row_set_signed(row, SAMPLED_THREAD_TID, thread->tid);
        row_set_string(row, SAMPLED_THREAD_NAME, thread->name.text);
        row_set(row, SAMPLED_THREAD_SAMPLES, thread->samples);
        row_set(row, SAMPLED_THREAD_ALL_SAMPLES, threads->samples);
        if (knows_kernel) {
            row_set(row, SAMPLED_THREAD_KERNEL_SAMPLES, thread->kernel_samples);
        }
    }
    free(sampled.items);
}
