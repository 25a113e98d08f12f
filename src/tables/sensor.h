// Temperatures, fans and power. The key is {the chip's place in sysfs, the channel}.
#pragma once

#include "schema/schema.h"

// clang-format off
#define SENSOR_COLUMNS(COLUMN) \
    COLUMN(SENSOR_CHIP,        "chip",        TEXT,    RAW_PLAIN) \
    COLUMN(SENSOR_LABEL,       "label",       TEXT,    RAW_PLAIN) \
    COLUMN(SENSOR_TEMPERATURE, "temperature", LABEL,   RAW_THOUSANDTHS) \
    COLUMN(SENSOR_HIGH,        "high",        LABEL,   RAW_THOUSANDTHS) \
    COLUMN(SENSOR_CRITICAL,    "critical",    LABEL,   RAW_THOUSANDTHS) \
    COLUMN(SENSOR_FAN,         "fan",         LABEL,   RAW_PLAIN) \
    COLUMN(SENSOR_POWER,       "power",       LABEL,   RAW_MILLIONTHS) \
    COLUMN(SENSOR_ENERGY,      "energy",      COUNTER, RAW_MILLIONTHS)

#define SENSOR_FIELDS(FIELD) \
    FIELD(sensor, chip, "CHIP", UNIT_TEXT, "The kernel's name for the chip or zone.", \
          CURRENT(SENSOR_CHIP), .priority = 2) \
    FIELD(sensor, label, "SENSOR", UNIT_TEXT, "The kernel's label for the reading, or else its channel.", \
          CURRENT(SENSOR_LABEL), .priority = 1) \
    FIELD(sensor, temperature_celsius, "TEMP", UNIT_CELSIUS, "The temperature.", \
          CURRENT(SENSOR_TEMPERATURE), .priority = 1) \
    FIELD(sensor, high_celsius, "HIGH", UNIT_CELSIUS, "The temperature that the chip calls high.", \
          CURRENT(SENSOR_HIGH), .priority = 4) \
    FIELD(sensor, critical_celsius, "CRIT", UNIT_CELSIUS, "The temperature that it calls critical.", \
          CURRENT(SENSOR_CRITICAL), .priority = 3) \
    FIELD(sensor, fan_rpm, "RPM", UNIT_COUNT, "A fan's revolutions per minute.", \
          CURRENT(SENSOR_FAN), .priority = 2) \
    FIELD(sensor, power_watts, "POWER", UNIT_WATTS, "The power drawn.", \
          FORMULA(power_drawn), OF(SENSOR_POWER, SENSOR_ENERGY), .priority = 2)
// clang-format on

DECLARE_TABLE(sensor, SENSOR_COLUMNS, SENSOR_FIELDS);
