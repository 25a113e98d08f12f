// What the latency probe's BPF program and usetop both see.
#pragma once

#include "collectors/probes/bpf/account_layout.h"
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

typedef struct LatencySubject {
    Histogram histogram;
    Identity identity;
} LatencySubject;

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

typedef struct Runner {
    __u64 waits_since; // 0 unless it waits
    Account booked;    // its turns up to here are in the histograms, or came before the probe
} Runner;

// Each CPU has its own.
typedef struct LatencyCounts {
    __u64 starts;
    __u64 ends;
    __u64 stray_ends;
    __u64 unreadable; // a matched argument was in memory that is paged out
    __u64 crowded_out;
    __u64 unseen_completions;
    __u64 unwatched_departures; // calls whose return had no sure breakpoint,
    __u64 unwatched_ends;       // and those of them that were seen to end
    __u64 bar_nanoseconds;      // the quickest of this CPU's slowest events, and its place
    __u64 bar_place;
} LatencyCounts;

// What a breakpoint means to a function's call. One instruction can have several roles.
typedef enum CallRole {
    CALL_ENTERS = 1 << 0,     // the function's entry
    CALL_RETURNS = 1 << 1,    // one of its own returns
    CALL_JUMPS = 1 << 2,      // a tail call to an entry that has a breakpoint, or a loop to its own
    CALL_ARRIVES = 1 << 3,    // such an entry of another function
    CALL_MAY_RETURN = 1 << 4, // a return in code that other calls run too
    CALL_DEPARTS = 1 << 5,    // a jump to code without breakpoints
    CALL_STAYS = 1 << 6,      // what follows a conditional jump of either kind
    CALL_RESUMES = 1 << 7,    // where a caller goes on, which ends a call that has departed
    CALL_REPLACES = 1 << 8,   // a call through a pointer: any earlier one from there is over
} CallRole;

typedef struct CallOperands {
    Operand stack_pointer;
    Operand link;
    Operand goroutine;
    Operand first_saved;
    __u32 roles;
    __u8 return_address_bytes; // on the stack; 0 where the link register holds it
    __u8 padding[3];
} CallOperands;

typedef struct CallerKey {
    __u64 process; // the kernel's own id
    __u64 return_address;
} CallerKey;

typedef enum UprobeRequestKind { REQUEST_FOR_CALLER, REQUEST_FOR_PRIVILEGES } UprobeRequestKind;

// Tells usetop that a process needs more uprobes.
typedef struct UprobeRequest {
    CallerKey caller;
    __u32 kind;
    __u32 pid;
} UprobeRequest;

// What one uprobe does, and where it finds what the user asked for.
typedef struct SiteOperands {
    CallOperands call;
    Operand matched[MOST_MATCHED];
    Operand text_addresses[MOST_TEXTS];
    Operand text_lengths[MOST_TEXTS];
    __u8 starts; // both are set where an event lasts from one firing to the next
    __u8 ends;
    __u8 padding[6];
} SiteOperands;
