// What the latency probe's BPF program and usetop both see.
#pragma once

#include "collectors/probes/bpf/histogram_layout.h"
#include "collectors/probes/markers/operand_layout.h"

enum {
    MOST_MATCHED = 3,
    MOST_TEXTS = 2,
    TEXT_BYTES = 256,
    MOST_SLOWEST = 100,
    MOST_SUBJECTS = 8192,
    MOST_OPEN_EVENTS = 16384,
    MOST_REQUESTS = 32768,
    MOST_RUNNERS = 65536,
};

// What has a histogram of its own: a thread, or a disk.
typedef struct SubjectKey {
    __u64 id;    // the kernel's own tid, or the disk's number
    __u64 birth; // tells apart threads that had one tid
} SubjectKey;

typedef struct Identity {
    __u32 pid; // both are 0 for a disk, and outside usetop's pid namespace
    __u32 tid;
    char name[16];
} Identity;

typedef struct Subject {
    Histogram histogram;
    Identity identity;
} Subject;

typedef struct EventText {
    char parts[MOST_TEXTS][TEXT_BYTES];
} EventText;

typedef struct SlowEvent {
    __u64 nanoseconds; // 0 in a free place
    __u64 start;       // on the monotonic clock
    Identity identity;
    __u32 request_bytes; // these two are a disk's
    __u32 operation;
    EventText text;
} SlowEvent;

// Each CPU has its own.
typedef struct Tally {
    __u64 starts;
    __u64 ends;
    __u64 stray_ends;
    __u64 unreadable; // a matched argument was in memory that is paged out
    __u64 crowded_out;
    __u64 unseen_completions;
    __u64 bar_nanoseconds; // the quickest of this CPU's slowest events, and its place
    __u64 bar_place;
} Tally;

// What one uprobe does, and where it finds what the user asked for.
typedef struct SiteOperands {
    Operand matched[MOST_MATCHED];
    Operand text_addresses[MOST_TEXTS];
    Operand text_lengths[MOST_TEXTS];
    __u8 starts; // both are set where an event lasts from one firing to the next
    __u8 ends;
    __u8 padding[6];
} SiteOperands;
