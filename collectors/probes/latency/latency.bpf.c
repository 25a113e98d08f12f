// The loader picks the programs of one kind by the beginning of their names: pair_, call_, disk_
// or cpu_.
#include "collectors/probes/latency/calls.bpf.h"
#include "collectors/probes/latency/disks.bpf.h"
#include "collectors/probes/latency/pairs.bpf.h"
#include "collectors/probes/latency/run_queue.bpf.h"
