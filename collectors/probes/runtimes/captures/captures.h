// Interpreters' frames, as a BPF program that includes capture.bpf.h takes them at an event.
#pragma once

#include "collectors/probes/perf/rings.h"
#include "collectors/probes/symbols/symbolizer.h"

typedef struct Captures Captures;
struct bpf_object;

// For a probe's own program, before and after it is loaded. NULL if its ring cannot be mapped.
void captures_size_maps(struct bpf_object *object);
Captures *captures_open(const struct bpf_object *object);

// Loads the program for samples. NULL where that is not permitted or not possible.
Captures *captures_load(void);
// False if the kernel refuses.
bool captures_attach(const Captures *captures, const PerfEvents *events);
// Takes NULL.
void captures_free(Captures *captures);

// Readable when a program that may be an interpreter has been sampled for the first time.
int captures_descriptor(const Captures *captures);
// Lets the program find the process's frames, if it has an interpreter. Repeating it is cheap.
void captures_announce(Captures *captures, Symbolizer *symbolizer, pid_t pid);
// Takes in what the program has sent, and forgets what nobody has asked for.
void captures_pump(Captures *captures);
// The capture that belongs to an event, until the next call. Empty if there is none.
Span captures_take(Captures *captures, PerfStamp event, int64_t tolerance_nanoseconds);
