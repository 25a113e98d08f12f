// A build without libbpf keeps the commands and views of the BPF probes, which then say so.
#include "collectors/probes/probe.h"
#include "tables/probes/latency.h"
#include "tables/probes/leak.h"
#include "tables/probes/thief.h"
#include "tables/probes/timeline.h"
#include "tables/probes/timer.h"
#include "tables/probes/wait.h"

#ifndef HAVE_LIBBPF

static void *refuse(const ProbeTarget *, const void *, Error *error)
{
    fail(error, "this probe needs libbpf, and usetop was built without it");
    return NULL;
}

const Probe latency_probe = {"latency", {&latency_total_table}, .start = refuse};
const Probe waits_probe = {"waits", {&wait_class_table}, .start = refuse};
const Probe thieves_probe = {"thieves", {&victim_table}, .start = refuse};
const Probe leaks_probe = {"leaks", {&heap_table}, .start = refuse};
const Probe timeline_probe = {"timeline", {&timeline_table}, .start = refuse};
const Probe timers_probe = {"timers", {&timer_table}, .start = refuse};

#endif
