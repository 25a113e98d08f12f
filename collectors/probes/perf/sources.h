// The event sources (PMUs) that sysfs describes. `folder` is one of them.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EVENT_SOURCES "/sys/bus/event_source/devices"

bool event_source_number(const char *folder, const char *file, uint64_t *number);
// False for one that counts for a whole socket, such as a memory controller.
bool event_source_is_of_cpus(const char *folder);
// Turns the terms of a named event ("event=0x3c,umask=0x01") into perf's three config words.
bool event_source_encode(const char *folder, const char *event, uint64_t config[3]);

enum { MAX_CORE_KINDS = 4 };

// A processor with cores of several kinds has a source for each, which a generic hardware event
// must name in the upper half of its config. Any other has one kind, whose bits are 0.
typedef struct CoreKinds {
    uint64_t config_bits[MAX_CORE_KINDS];
    size_t count;
} CoreKinds;

CoreKinds core_kinds_read(const char *devices);
