// The processes that hold a GPU open, and what it does for them.
#pragma once

#include "collectors/gpu/drm_cards.h"
#include "collectors/gpu/source.h"
#include "collectors/reading/descriptor_sweep.h"

// It starts zeroed.
typedef struct DrmClients {
    DescriptorSweep sweep;
    KeyMap descriptors; // by {pid, number}
    KeyMap usages;      // of the last read, by {the GPU's address, the client's id}
    int64_t read_nanoseconds;
    bool are_all_found;
    bool has_mute_driver; // which tells nothing of its clients
} DrmClients;

// Looks for new descriptors, on the sampler's thread.
void drm_clients_find(DrmClients *clients, Collection *collection);
// Adds the uses to a report that lists the cards in their order, and gives a GPU that does not tell
// how busy it is the sum of its clients. This can hang.
void drm_clients_read(DrmClients *clients, const DrmCards *cards, KernelFiles *files,
                      int64_t uptime_nanoseconds, GpuReport *report);
void drm_clients_free(DrmClients *clients);
