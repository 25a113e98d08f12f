// What two periods are compared in, and how much of each matters.
#pragma once

#include "time/rollup.h"

enum { MAX_MEASURES = 16 };

typedef struct Measure {
    const Field *field; // NULL ends a list
    const char *label;
    // An amount that an engineer would notice. Changes well below it hardly count.
    double notable;
    // For an average over requests: their rate, and the rate from which the average means much.
    const Field *evidence;
    double notable_evidence;
    bool is_headline; // worth a word even where it stayed the same
} Measure;

typedef struct Topic {
    const char *noun; // "disk"
    const TableType *table;
    const Field *named_by; // NULL for the machine as a whole
    Measure measures[MAX_MEASURES + 1];
} Topic;

enum { TOPIC_COUNT = 12 };

extern const Topic all_topics[TOPIC_COUNT];

// The caller frees it.
Rollup *topic_rollup(const Topic *topic);
bool topic_is_programs(const Topic *topic);
