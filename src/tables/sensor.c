#include "tables/sensor.h"

#include "model/evaluate.h"
#include "tables/define.h"

// An energy counter wraps at a value of its own; that interval has no power.
DEFINE_TABLE(sensor, SENSOR_COLUMNS, SENSOR_FIELDS,
             .help = "Temperatures, fans and power, under the kernel's labels.",
             .source = "/sys/class/hwmon, thermal and powercap", .expensive = true,
             .falls_when_remade = true);
