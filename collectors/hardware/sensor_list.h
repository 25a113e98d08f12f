// Finding the sensors in /sys/class/hwmon, thermal and powercap.
#pragma once

#include "collectors/collector.h"

typedef struct Sensor {
    Row *row;   // with its names and limits
    char *path; // of its value
    ColumnId column;
    bool is_waiting;
} Sensor;

// Adds each Sensor that the map lacks, by the key of its row.
void find_sensors(KernelFiles *files, KeyMap *sensors);
void sensor_free(void *sensor);
