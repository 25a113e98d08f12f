// The options with which check is fitted to a monitoring system.
#pragma once

#include "ui/options/option.h"

extern const OptionGroup alerting_options; // --ignore --warning --critical -p --filter

// What those options and the settings file ask for, together. It also puts the file's thresholds
// into effect. The caller frees the result, also after a failure.
bool alerting_load(Alerting *alerting, const Options *options, Error *error);
