// The user-space markers (USDT) of a program and its libraries.
#pragma once

#include "schema/schema.h"

// clang-format off
#define MARKER_COLUMNS(COLUMN) \
    COLUMN(MARKER_PROVIDER,       "provider",       TEXT,  RAW_PLAIN) \
    COLUMN(MARKER_NAME,           "name",           TEXT,  RAW_PLAIN) \
    COLUMN(MARKER_ARGUMENTS,      "arguments",      TEXT,  RAW_PLAIN) \
    COLUMN(MARKER_ARGUMENT_COUNT, "argument_count", LABEL, RAW_PLAIN) \
    COLUMN(MARKER_LOCATIONS,      "locations",      TEXT,  RAW_PLAIN) \
    COLUMN(MARKER_SITES,          "sites",          GAUGE, RAW_PLAIN) \
    COLUMN(MARKER_FILE,           "file",           TEXT,  RAW_PLAIN)

#define MARKER_FIELDS(FIELD) \
    FIELD(marker, provider, "PROVIDER", UNIT_TEXT, "The name that a program gives to all its markers.", \
          CURRENT(MARKER_PROVIDER), .priority = 1) \
    FIELD(marker, name, "NAME", UNIT_TEXT, "The marker's own name.", \
          CURRENT(MARKER_NAME), .priority = 1) \
    FIELD(marker, arguments, "ARGUMENTS", UNIT_TEXT, "The type of each argument; a string is an unsigned address.", \
          CURRENT(MARKER_ARGUMENTS), .priority = 1) \
    FIELD(marker, argument_count, "ARGS", UNIT_COUNT, "How many arguments it has.", \
          CURRENT(MARKER_ARGUMENT_COUNT)) \
    FIELD(marker, locations, "LOCATIONS", UNIT_TEXT, "Where the arguments are at one of its sites, in assembly.", \
          CURRENT(MARKER_LOCATIONS)) \
    FIELD(marker, sites, "SITES", UNIT_COUNT, "In how many places of the code it stands.", \
          CURRENT(MARKER_SITES)) \
    FIELD(marker, file, "FILE", UNIT_TEXT, "The program or library that holds it.", \
          CURRENT(MARKER_FILE), .priority = 1)
// clang-format on

DECLARE_TABLE(marker, MARKER_COLUMNS, MARKER_FIELDS);
