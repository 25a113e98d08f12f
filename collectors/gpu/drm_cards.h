// The GPUs in /sys/class/drm, and what their drivers publish there.
#pragma once

#include "collectors/collector.h"

typedef struct DrmCard {
    Row *identity;     // its key and its names
    char *device;      // its folder
    char *hwmon;       // NULL without sensors
    char *render_node; // as in /dev/dri; NULL without one
    bool is_asleep;
    bool was_idle;
    int64_t rest_end_nanoseconds;
} DrmCard;

typedef ARRAY_OF(DrmCard) DrmCards;

// Lists them anew, without asking any driver. One that was listed before keeps its rest.
void drm_cards_find(DrmCards *cards, KernelFiles *files);
void drm_cards_free(DrmCards *cards);

// This wakes the card, and can hang.
void drm_card_read(const DrmCard *card, KernelFiles *files, Row *gpu);
