// /proc/PID/mountstats, which the kernel writes without asking any server.
#pragma once

#include "model/row.h"

// What shows whether a server answers.
typedef struct NfsTraffic {
    uint64_t answered_bytes; // for this filesystem, without those that only keep a session alive
    uint64_t sends;          // on its connections, which other mounts may share
    uint64_t replies;
} NfsTraffic;

typedef struct NfsEntry {
    const char *source; // "server:/export"
    const char *point;
    Span statistics;
} NfsEntry;

// Cuts the next NFS mount out of a copy of the file. False after the last.
bool mountstats_take_entry(char **text, NfsEntry *entry);
// Fills in the version and the counters of a new row of the nfs table.
NfsTraffic mountstats_fill(const NfsEntry *entry, Row *row);
