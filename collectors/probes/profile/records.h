// The kernel's records for a profile: what to ask for, and how to read the answer.
#pragma once

#include "collectors/probes/perf/rings.h"
#include "collectors/probes/profile/profile.h"
#include "collectors/probes/stacks/stack.h"

struct perf_event_attr profile_attributes(const ProfileSettings *settings);

// Adds a sample's kernel and user frames. False when its stack is cut.
bool record_read_stack(Span sample, Symbolizer *symbolizer, Stack *stack);
// Tells the symbolizer of a PERF_RECORD_MMAP2.
void record_read_mapping(Span body, Symbolizer *symbolizer);

// Takes the next `bytes` of a record; zeros where it is too short.
void record_take(Span *rest, void *out, size_t bytes);
