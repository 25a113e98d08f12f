// Signals, priorities and affinity of running tasks.
//
// A task is named by its id and its start time. Its folder in /proc is opened first and the start
// time is read through that descriptor, which stays with the task even if its id is used again.
#pragma once

#include "base/error.h"

#include <sched.h>
#include <stdint.h>

typedef struct TaskIdentity {
    int32_t pid;
    uint64_t process_start_ticks;
    int32_t tid; // 0 for every thread of the process
    uint64_t thread_start_ticks;
} TaskIdentity;

typedef enum ChangeKind {
    CHANGE_SIGNAL, // always of the whole process
    CHANGE_NICE,
    CHANGE_NICE_BY,
    CHANGE_IO_PRIORITY,
    CHANGE_AFFINITY,
} ChangeKind;

// The kernel's numbers.
typedef enum IoClass {
    IO_CLASS_NONE,
    IO_CLASS_REALTIME,
    IO_CLASS_BEST_EFFORT,
    IO_CLASS_IDLE,
} IoClass;

enum {
    LOWEST_NICE = -20,
    HIGHEST_NICE = 19,
    HIGHEST_IO_LEVEL = 7,
    MAX_AFFINITY_CPUS = 8192,
};

typedef struct Change {
    ChangeKind kind;
    int value; // the signal, the nice value, the step, or the level within the I/O class
    IoClass io_class;
    cpu_set_t cpus[MAX_AFFINITY_CPUS / CPU_SETSIZE];
} Change;

// On failure the message is a clause about the task: "it has exited".
bool task_change(const TaskIdentity *task, const Change *change, Error *error);
