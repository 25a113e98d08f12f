// The lines of /proc/interrupts and /proc/softirqs: a header that names CPUs, then for each source
// a label, a 32-bit count for each of those CPUs and, in the first file, a description.
#pragma once

#include "base/buffer.h"

typedef ARRAY_OF(uint32_t) CpuNumbers;

// Replaces `cpus` with those of the header, in its order.
void interrupt_header_read(Span line, CpuNumbers *cpus);

// The label ends at its colon, which a long count can touch.
bool interrupt_take_label(Span *line, Span *label);
// Returns how many counts it found, up to `capacity`. Rows such as ERR have a single one.
size_t interrupt_take_counts(Span *line, uint32_t counts[], size_t capacity);

// On s390, three rows are the sums of others. `rest` is the text after the row.
bool interrupt_is_total(Span label, Span rest);

// Takes the devices' names from the end of a numbered interrupt's description.
Span interrupt_take_devices(Span *description);
