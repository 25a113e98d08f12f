// Loading a BPF program, and reading its maps and iterators. Only with libbpf. Include this before
// a generated skeleton.
#pragma once

#include "base/error.h"
#include "collectors/bpf/features.h"
#include "collectors/bpf/owner_layout.h"

#include <bpf/libbpf.h>

#ifdef __clang_analyzer__
// The analyzer assumes that a system library frees nothing, and would see each skeleton leak.
// NOLINTNEXTLINE(readability-redundant-declaration)
void bpf_object__destroy_skeleton(struct bpf_object_skeleton *s)
    __attribute__((ownership_takes(malloc, 1)));
#endif

// After a failure of either of these, errno gives the cause too.

// Call it before the skeleton's __open(). It says which privilege or kernel feature is missing.
bool bpf_check(Error *error);
// Loads an opened skeleton (pass its `skeleton` member), and attaches the programs whose section
// names say where. The skeleton's __destroy() undoes it, also after failure.
bool bpf_load(struct bpf_object_skeleton *skeleton, Error *error);

typedef void (*MapVisitor)(const void *key, const void *value, void *context);

// Calls `visit` for each entry of a hash map that is not per-CPU.
void bpf_map_visit(const struct bpf_map *map, MapVisitor visit, void *context);
// The same, and deletes each entry as it is read.
void bpf_map_drain(const struct bpf_map *map, MapVisitor visit, void *context);

// A descriptor to read one pass from, which the caller closes. Negative, with errno, on failure.
int bpf_iterator_open(const struct bpf_link *link);
// Runs an iterator until it has written `bytes`. False if it ends before.
bool bpf_iterator_read(int iterator, void *out, size_t bytes);
// Runs a whole pass of an iterator over tasks that writes nothing.
bool bpf_iterator_run(const struct bpf_link *link, Error *error);
