// Puts a BPF program on places in files, in the target's processes alone. Only with libbpf.
//
// A helper process holds the uprobes. It has the kernel read the files, which may hang, and it
// takes everything away once usetop is gone, however that came about.
#pragma once

#include "collectors/probes/files/helper.h"
#include "collectors/probes/uprobes/trace_events.h"
#include "tables/wants.h"

// It starts zeroed, but for its first two members.
typedef struct Uprobes {
    ProbeTarget target;
    bool leaves_children;
    bool is_on_whole_files; // every process that maps them has the breakpoints, target or not
    bool is_stuck;
    Helper holder;
} Uprobes;

// Names a place for the next attachment. Places with one cookie must have one program.
bool uprobes_add(Uprobes *uprobes, TracePlace place, int program, uint32_t cookie, Error *error);
bool uprobes_attach(Uprobes *uprobes, Error *error);
// Attaches all once more to a process that the kernel has taken them off.
bool uprobes_renew(Uprobes *uprobes, pid_t pid, Error *error);

// In place of uprobes_attach, for breakpoints that come and go: it puts none anywhere yet.
bool uprobes_prepare(Uprobes *uprobes, Error *error);
// Puts them all into the process of this thread, until they are lifted or the thread exits.
bool uprobes_insert(Uprobes *uprobes, pid_t tid, Error *error);
bool uprobes_lift(Uprobes *uprobes, Error *error);
// Has them lifted whenever this descriptor is readable, even while usetop is busy or stopped.
bool uprobes_set_cutoff(Uprobes *uprobes, int cutoff, Error *error);

void uprobes_detach(Uprobes *uprobes);
