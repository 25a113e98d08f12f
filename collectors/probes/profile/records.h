// The kernel's records for a profile: what to ask for, and how to read the answer.
#pragma once

#include "collectors/probes/profile/interpreted.h"
#include "collectors/probes/profile/profile.h"
#include "collectors/probes/stacks/stack.h"

// Samples with the call chains that the kernel can follow by itself, and no other records.
struct perf_event_attr timer_attributes(uint64_t samples_per_second);
// Those with a copy of the stack, and records of mappings and tasks.
struct perf_event_attr profile_attributes(const ProfileSettings *settings);

typedef struct Chain {
    uint64_t addresses[MAX_STACK_FRAMES]; // innermost first
    size_t count;
} Chain;

// Takes what follows a sample's stamp.
void record_take_chains(Span *rest, Chain *kernel, Chain *user);

// Adds the kernel's, the user's and an interpreter's frames of a sample. False when its stack is
// cut.
bool record_read_stack(Span sample, InterpretedSamples *interpreted, Stack *stack);
// Tells the symbolizer of a PERF_RECORD_MMAP2.
void record_read_mapping(Span body, Symbolizer *symbolizer);

// Takes the next `bytes` of a record; zeros where it is too short.
void record_take(Span *rest, void *out, size_t bytes);
