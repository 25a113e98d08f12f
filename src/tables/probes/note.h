// What the reader of a probe's results must know: what was lost, left out or stands out.
#pragma once

#include "schema/schema.h"

// clang-format off
#define NOTE_COLUMNS(COLUMN) \
    COLUMN(NOTE_TEXT, "text", TEXT, RAW_PLAIN)

#define NOTE_FIELDS(FIELD) \
    FIELD(note, text, "NOTE", UNIT_TEXT, "A sentence about the results.", CURRENT(NOTE_TEXT), .priority = 1)
// clang-format on

DECLARE_TABLE(note, NOTE_COLUMNS, NOTE_FIELDS);
