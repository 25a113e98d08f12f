// What the timeline probe's BPF program and usetop both see.
#pragma once

#include <linux/types.h>

typedef enum SchedulerChangeKind {
    CHANGE_SWITCH, // the subject leaves the CPU to the other
    CHANGE_WAKEUP, // the other wakes the subject
    CHANGE_FORK,
    CHANGE_MIGRATION,
    CHANGE_THROTTLING, // a limit begins or ceases to hold back a group's queue; it has no subject
    CHANGE_FOUND_RUNNING, // these two are from the listings of threads at the start and the end
    CHANGE_FOUND_WAITING,
} SchedulerChangeKind;

// Of the subject.
enum {
    CHANGE_IS_RUNNABLE = 1 << 0,
    CHANGE_IS_THROTTLED = 1 << 1,
    CHANGE_IS_TARGET = 1 << 2,
};

// A turn is the number of times that a thread has left a CPU before. Two events of one turn have no
// switch between them, however many others were lost.
typedef struct SchedulerChange {
    __u64 nanoseconds;
    __u32 ran_microseconds; // the subject's CPU time; it wraps
    __u32 group;            // tells the cgroups of the CPU controller apart
    __u16 turn;
    union {
        __u16 next_turn; // of a switch
        __u16 from_cpu;  // where any other event came from
    };
    __u16 cpu;
    __u8 kind;
    __u8 flags;
} SchedulerChange;

typedef struct SchedulerEvent {
    SchedulerChange change;
    __u64 subject_key; // 0 for the idle task
    __u64 other_key;
    __u32 pid;
    __u32 tid;
    char name[16];
} SchedulerEvent;

// A waker that is no thread has this bit in its key, one of these from bit 32 on, and its number.
#define INTERRUPT_KEY (1ULL << 63)

typedef enum InterruptKind {
    INTERRUPT_UNNAMED,
    INTERRUPT_OF_TIMER,
    INTERRUPT_OF_DEVICE,
    INTERRUPT_OF_VECTOR,
    INTERRUPT_OF_SOFTIRQ,
} InterruptKind;

// Neighbouring CPUs share a ring, and with it a lock.
enum { EVENT_RINGS = 4 };

typedef struct CpuLosses {
    __u64 count;
    __u64 last_nanoseconds;
} CpuLosses;
