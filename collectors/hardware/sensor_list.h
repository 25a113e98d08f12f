// Finding the sensors in /sys/class/hwmon, thermal and powercap.
#pragma once

#include "collectors/collector.h"

enum { SENSOR_LIMITS = 2 };

// A limit comes from the device as a value does, so it is left to be read with the first value.
typedef struct SensorLimit {
    char *path; // NULL without one, and once it has been asked for
    ColumnId column;
} SensorLimit;

typedef struct Sensor {
    Row *row;   // with its names and limits
    char *path; // of its value
    SensorLimit limits[SENSOR_LIMITS];
    ColumnId column;
    bool is_waiting;
} Sensor;

// Adds each Sensor that the map lacks, by the key of its row.
void find_sensors(KernelFiles *files, KeyMap *sensors);
void sensor_free(void *item);
