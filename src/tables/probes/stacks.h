// Stacks, weighed by samples, waiting time or growth: flat by function, and as a tree of frames.
#pragma once

#include "schema/schema.h"

typedef enum FunctionKind {
    FRAME_OF_USER,
    FRAME_OF_KERNEL,
    FRAME_OF_TASK,  // the name of a command or thread, at the root of its stacks
    FRAME_OF_LABEL, // anything else that is not code: "all", "[cut stack]"
} FunctionKind;

// clang-format off
#define FUNCTION_COLUMNS(COLUMN) \
    COLUMN(FUNCTION_SELF_SHARE,  "self_share",  REAL,  RAW_PLAIN) \
    COLUMN(FUNCTION_TOTAL_SHARE, "total_share", REAL,  RAW_PLAIN) \
    COLUMN(FUNCTION_SAMPLES,     "samples",     GAUGE, RAW_PLAIN) \
    COLUMN(FUNCTION_SELF_TIME,   "self_time",   GAUGE, RAW_NANOSECONDS) \
    COLUMN(FUNCTION_COMMAND,     "command",     TEXT,  RAW_PLAIN) \
    COLUMN(FUNCTION_OBJECT,      "object",      TEXT,  RAW_PLAIN) \
    COLUMN(FUNCTION_KIND,        "kind",        LABEL, RAW_PLAIN) \
    COLUMN(FUNCTION_SYMBOL,      "symbol",      TEXT,  RAW_PLAIN) \
    COLUMN(FUNCTION_LINE,        "line",        LABEL, RAW_PLAIN) \
    COLUMN(FUNCTION_SOURCE,      "source",      TEXT,  RAW_PLAIN) \
    COLUMN(FUNCTION_CALLERS,     "callers",     ROWS,  RAW_PLAIN) \
    COLUMN(FUNCTION_CALLEES,     "callees",     ROWS,  RAW_PLAIN)

#define FUNCTION_FIELDS(FIELD) \
    FIELD(function, self_pct, "SELF%", UNIT_PERCENT, "The share of the profile in the function's own code.", \
          CURRENT(FUNCTION_SELF_SHARE), .priority = 1) \
    FIELD(function, total_pct, "TOTAL%", UNIT_PERCENT, "The share in the function and all that it calls.", \
          CURRENT(FUNCTION_TOTAL_SHARE), .priority = 1) \
    FIELD(function, samples, "SAMPLES", UNIT_COUNT, "The samples in its own code.", \
          CURRENT(FUNCTION_SAMPLES), .priority = 4) \
    FIELD(function, self_seconds, "TIME", UNIT_SECONDS, "The time in its own code.", \
          CURRENT(FUNCTION_SELF_TIME)) \
    FIELD(function, command, "COMMAND", UNIT_TEXT, "The name of the threads that ran it.", \
          CURRENT(FUNCTION_COMMAND), .priority = 2) \
    FIELD(function, object, "OBJECT", UNIT_TEXT, "The program, library, kernel module or source file that holds it.", \
          CURRENT(FUNCTION_OBJECT), .priority = 2) \
    FIELD(function, line, "LINE", UNIT_ID, "The line of its source file on which most of its total share fell.", \
          CURRENT(FUNCTION_LINE), .priority = 3) \
    FIELD(function, source, "SOURCE", UNIT_TEXT, "The path of that file, as its runtime knows it.", \
          CURRENT(FUNCTION_SOURCE)) \
    FIELD(function, kind, "KIND", UNIT_TEXT, "Either user or kernel.", \
          TEXT_FORMULA(kind_name), OF(FUNCTION_KIND), .priority = 3) \
    FIELD(function, symbol, "SYMBOL", UNIT_TEXT, "Its name, or OBJECT+ADDRESS where it has none.", \
          CURRENT(FUNCTION_SYMBOL), .priority = 1) \
    FIELD(function, callers, "CALLERS", UNIT_ROWS, "The functions that call it, heaviest first.", \
          CURRENT(FUNCTION_CALLERS)) \
    FIELD(function, callees, "CALLEES", UNIT_ROWS, "The functions that it calls, heaviest first.", \
          CURRENT(FUNCTION_CALLEES))

#define CALL_COLUMNS(COLUMN) \
    COLUMN(CALL_SHARE,  "share",  REAL, RAW_PLAIN) \
    COLUMN(CALL_OBJECT, "object", TEXT, RAW_PLAIN) \
    COLUMN(CALL_SYMBOL, "symbol", TEXT, RAW_PLAIN)

#define CALL_FIELDS(FIELD) \
    FIELD(call, total_pct, "TOTAL%", UNIT_PERCENT, "The share of the profile whose stacks hold this call.", \
          CURRENT(CALL_SHARE), .priority = 1) \
    FIELD(call, object, "OBJECT", UNIT_TEXT, "The file that holds the other function.", \
          CURRENT(CALL_OBJECT), .priority = 2) \
    FIELD(call, symbol, "SYMBOL", UNIT_TEXT, "The other function's name.", \
          CURRENT(CALL_SYMBOL), .priority = 1)

// The first row is the root, "all". Each frame is followed by its callees, in the order of their
// names, and each of those by its own.
#define FRAME_COLUMNS(COLUMN) \
    COLUMN(FRAME_DEPTH,         "depth",         LABEL, RAW_PLAIN) \
    COLUMN(FRAME_SYMBOL,        "symbol",        TEXT,  RAW_PLAIN) \
    COLUMN(FRAME_OBJECT,        "object",        TEXT,  RAW_PLAIN) \
    COLUMN(FRAME_LINE,          "line",          LABEL, RAW_PLAIN) \
    COLUMN(FRAME_KIND,          "kind",          LABEL, RAW_PLAIN) \
    COLUMN(FRAME_SELF_TIME,     "self_time",     GAUGE, RAW_NANOSECONDS) \
    COLUMN(FRAME_TOTAL_TIME,    "total_time",    GAUGE, RAW_NANOSECONDS) \
    /* Unknown where stacks are weighed by time alone. */ \
    COLUMN(FRAME_SELF_SAMPLES,  "self_samples",  GAUGE, RAW_PLAIN) \
    COLUMN(FRAME_TOTAL_SAMPLES, "total_samples", GAUGE, RAW_PLAIN) \
    /* Bytes per second. Where stacks are weighed by these, the times are unknown. */ \
    COLUMN(FRAME_SELF_GROWTH,   "self_growth",   GAUGE, RAW_BYTES) \
    COLUMN(FRAME_TOTAL_GROWTH,  "total_growth",  GAUGE, RAW_BYTES)

#define FRAME_FIELDS(FIELD) \
    FIELD(frame, depth, "DEPTH", UNIT_ID, "How many frames lie between it and the root.", \
          CURRENT(FRAME_DEPTH), .priority = 1) \
    FIELD(frame, total_seconds, "TOTAL", UNIT_SECONDS, "The time in this frame and its callees.", \
          CURRENT(FRAME_TOTAL_TIME), .priority = 1) \
    FIELD(frame, self_seconds, "SELF", UNIT_SECONDS, "The time in this frame alone.", \
          CURRENT(FRAME_SELF_TIME), .priority = 1) \
    FIELD(frame, total_samples, "SAMPLES", UNIT_COUNT, "The samples in this frame and its callees.", \
          CURRENT(FRAME_TOTAL_SAMPLES)) \
    FIELD(frame, self_samples, "OWN", UNIT_COUNT, "The samples in this frame alone.", \
          CURRENT(FRAME_SELF_SAMPLES)) \
    FIELD(frame, total_bytes_per_s, "STAYS/s", UNIT_BYTES_PER_SECOND, "The memory that stays, from this frame and its callees.", \
          CURRENT(FRAME_TOTAL_GROWTH)) \
    FIELD(frame, self_bytes_per_s, "OWN/s", UNIT_BYTES_PER_SECOND, "The memory that stays, from this frame alone.", \
          CURRENT(FRAME_SELF_GROWTH)) \
    FIELD(frame, kind, "KIND", UNIT_TEXT, "One of user, kernel, task and label.", \
          TEXT_FORMULA(kind_name), OF(FRAME_KIND), .priority = 3) \
    FIELD(frame, object, "OBJECT", UNIT_TEXT, "The file that holds the function.", \
          CURRENT(FRAME_OBJECT), .priority = 2) \
    FIELD(frame, line, "LINE", UNIT_ID, "The line of a source file on which most of its weight fell.", \
          CURRENT(FRAME_LINE)) \
    FIELD(frame, symbol, "SYMBOL", UNIT_TEXT, "The name of the function, task or label.", \
          CURRENT(FRAME_SYMBOL), .priority = 1)
// clang-format on

DECLARE_TABLE(function, FUNCTION_COLUMNS, FUNCTION_FIELDS);
DECLARE_TABLE(call, CALL_COLUMNS, CALL_FIELDS);
DECLARE_TABLE(frame, FRAME_COLUMNS, FRAME_FIELDS);
