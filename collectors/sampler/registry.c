#include "collectors/sampler/registry.h"

#include "collectors/probes/counters/counters.h"
#include "collectors/probes/hotspots/hotspots.h"
#include "collectors/probes/latency/latency.h"
#include "collectors/probes/leaks/leaks.h"
#include "collectors/probes/profile/profile.h"
#include "collectors/probes/thieves/thieves.h"
#include "collectors/probes/timeline/timeline.h"
#include "collectors/probes/timers/timers.h"
#include "collectors/probes/waits/waits.h"
#include "collectors/probes/why/why.h"

// Each name stands for `const Collector NAME_collector`. A collector that builds on the rows of
// another comes after it.
// clang-format off
#define ALL_COLLECTORS(COLLECTOR) \
    COLLECTOR(stat) \
    COLLECTOR(cpu_counters) \
    COLLECTOR(load) \
    COLLECTOR(meminfo) \
    COLLECTOR(vmstat) \
    COLLECTOR(pressure) \
    COLLECTOR(interrupts) \
    COLLECTOR(disks) \
    COLLECTOR(io) \
    COLLECTOR(links) \
    COLLECTOR(bonds) \
    COLLECTOR(protocols) \
    COLLECTOR(softnet) \
    COLLECTOR(tasks) \
    COLLECTOR(delays) \
    COLLECTOR(inspection) \
    COLLECTOR(pss) \
    COLLECTOR(process_waits) \
    COLLECTOR(thread_waits) \
    COLLECTOR(cgroups) \
    COLLECTOR(limits) \
    COLLECTOR(namespaces) \
    COLLECTOR(headroom) \
    COLLECTOR(refusals) \
    COLLECTOR(kmsg) \
    COLLECTOR(filesystems) \
    COLLECTOR(nfs) \
    COLLECTOR(open_files) \
    COLLECTOR(contents) \
    COLLECTOR(sockets) \
    COLLECTOR(traffic) \
    COLLECTOR(flow) \
    COLLECTOR(connects) \
    COLLECTOR(holdups) \
    COLLECTOR(swaps) \
    COLLECTOR(frequency) \
    COLLECTOR(numa) \
    COLLECTOR(sensors) \
    COLLECTOR(ecc) \
    COLLECTOR(gpus)
// clang-format on

#define DECLARATION(name) extern const Collector name##_collector;
ALL_COLLECTORS(DECLARATION)

#define ADDRESS(name) &name##_collector,
const Collector *const all_collectors[] = {ALL_COLLECTORS(ADDRESS)};
const size_t all_collectors_count = LENGTH_OF(all_collectors);

const Probe *const all_probes[] = {&profile_probe, &counters_probe, &latency_probe,  &waits_probe,
                                   &thieves_probe, &timers_probe,   &hotspots_probe, &why_probe,
                                   &leaks_probe,   &timeline_probe};
const size_t all_probes_count = LENGTH_OF(all_probes);
