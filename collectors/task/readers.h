// Which ways of reading tasks this machine and these privileges allow, and which is in use.
#pragma once

#include "collectors/task/bpf/bpf_reader.h"
#include "collectors/task/proc/proc_reader.h"
#include "collectors/task/taskstats/exits.h"

// It starts zeroed.
typedef struct Readers {
    bool is_native; // as in Scan
    bool has_io_accounting;
    bool hides_processes;
    bool may_use_file_capabilities; // they must not reveal what hidepid hides
    bool has_net_admin;
    bool has_tried_bpf;
    int64_t thread_nanoseconds; // what it took to read one from /proc for the first time
    int64_t wasted_nanoseconds; // by rounds through /proc, less what cheap ones have made up for
    int bpf_error;
    int taskstats_error;

    ProcReader proc;
    Taskstats *taskstats;
    BpfReader *bpf;
    Exits *exits;
} Readers;

void readers_open(Readers *readers, Collection *collection);
void readers_close(Readers *readers);

// Loads the BPF reader once it pays. That takes a while, so it goes before the read time is set.
void readers_choose(Readers *readers, const Collection *collection, const Ledger *ledger);
// Reads the threads that changed, with the best reader that works.
void readers_scan(Readers *readers, Scan *scan);
// Whether taskstats or BPF is in use, which have every task's I/O, delays and kinds of switch.
bool readers_go_beyond_proc(const Readers *readers);
// Says what is in use, what is out of sight, and which privilege would show it.
void readers_report(const Readers *readers, const Scan *scan);
// Says what would bring taskstats into use.
void readers_advise_taskstats(Collection *collection);
