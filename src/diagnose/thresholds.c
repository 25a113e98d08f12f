#include "diagnose/thresholds.h"

#define DEFAULT(name, value, ...) .name = (value),
const Thresholds default_thresholds = {THRESHOLDS(DEFAULT)};

#define INFO(name, value, unit, help) {#name, unit, help, offsetof(Thresholds, name)},
const ThresholdInfo all_thresholds[] = {THRESHOLDS(INFO)};
const size_t all_thresholds_count = LENGTH_OF(all_thresholds);
