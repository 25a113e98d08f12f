// What the thieves probe's BPF program and usetop both see.
#pragma once

#include "collectors/probes/bpf/histogram_layout.h"
#include "tables/probes/thief_kinds.h"

enum {
    MOST_THIEVES = 16384,
    MOST_VICTIMS = 65536,
};

typedef struct ThiefKey {
    __u32 kind;
    __u32 number; // a pid, an interrupt's or a softirq's number, or NO_NUMBER
    char name[32];
} ThiefKey;

#define NO_NUMBER 0xffffffffU
#define IDLE_NUMBER 0xfffffffeU
#define UNREPORTED_NUMBER 0xfffffffdU
#define THROTTLED_NUMBER 0xfffffffcU

typedef struct Theft {
    __u64 count;
    __u64 nanoseconds;
} Theft;

// One of the target's threads. Each time is 0 unless the spell is going on and its start is known.
typedef struct Victim {
    __u64 since[SPELL_KINDS];
    __u32 cpu; // the one that it waits for
    __u32 padding;
} Victim;
