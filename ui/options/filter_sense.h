// Tests that are well formed and yet can never hold, as that for a user who does not exist.
#pragma once

#include "base/error.h"
#include "ui/options/options.h"

// What is known of the machine whose rows are filtered.
typedef struct FilteredMachine {
    bool is_this_one;
    const Sample *sample; // may be NULL
} FilteredMachine;

typedef enum Sense {
    SENSE_SOUND,
    SENSE_DOUBTFUL, // a test never holds, but the filter can still keep rows
    SENSE_NONE,     // so it keeps none
} Sense;

// Unless the filter is sound, the error says why. Takes NULL. It may wait for a directory of users.
Sense filter_sense(const Filter *filter, FilteredMachine machine, Error *error);
// For one on the command line, after `option`: it fails without sense, and complains of a doubt.
bool check_sense(const Filter *filter, const Options *options, const char *option, Error *error);
// That for each --filter.
bool check_filters(const Options *options, Error *error);
