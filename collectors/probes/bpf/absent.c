// A build without libbpf keeps the commands and views of the BPF probes, which then say so.
#include "collectors/probes/probe.h"

#ifndef HAVE_LIBBPF

static void *refuse(const ProbeTarget *target, const void *settings, Error *error)
{
    (void)target, (void)settings;
    fail(error, "this probe needs libbpf, and usetop was built without it");
    return NULL;
}

const Probe latency_probe = {"latency", .start = refuse};
const Probe waits_probe = {"waits", .start = refuse};
const Probe thieves_probe = {"thieves", .start = refuse};
const Probe timers_probe = {"timers", .start = refuse};

#endif
