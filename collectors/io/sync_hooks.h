// Attaches the programs that time syncs, to whichever tracepoints there are and are needed.
#pragma once

#include "collectors/reading/mounts.h"

struct io_bpf;

typedef struct SyncHooks SyncHooks;

SyncHooks *sync_hooks_new(struct io_bpf *program);
// Takes NULL.
void sync_hooks_free(SyncHooks *hooks);

// At first, and whenever the mounts have changed.
void sync_hooks_follow_mounts(SyncHooks *hooks, const Mounts *mounts);
// At every read.
void sync_hooks_update(SyncHooks *hooks);
