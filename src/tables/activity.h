// What a thread does with its time, for the tables that tell of waits.
#pragma once

// Recordings hold these numbers.
typedef enum Activity {
    ON_CPU,
    ON_RUN_QUEUE,
    ON_THROTTLED,
    ON_DISK,
    ON_MEMORY,
    ON_LOCK,
    ON_FILE_LOCK,
    ON_PIPE,
    ON_SOCKET,
    ON_CHILD,
    ON_SLEEP,
    ON_IDLE,
    ON_STOPPED,
    ON_OTHER,
    ACTIVITIES
} Activity;

extern const char *const activity_names[ACTIVITIES];

// clang-format off
#define ACTIVITY_HELP \
    "One of cpu, run_queue, throttled, disk, memory, lock, file_lock, pipe, socket, child, sleep, idle, stopped and other."
// clang-format on
