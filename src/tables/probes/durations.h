// A distribution of durations: the columns and fields that any table with one shares, and the
// rows of its histogram.
#pragma once

#include "schema/schema.h"

// clang-format off
#define DURATION_COLUMNS(COLUMN, PREFIX) \
    COLUMN(PREFIX##_COUNT,     "count",     GAUGE, RAW_PLAIN) \
    COLUMN(PREFIX##_TOTAL,     "total",     GAUGE, RAW_NANOSECONDS) \
    COLUMN(PREFIX##_MIN,       "min",       LABEL, RAW_NANOSECONDS) \
    COLUMN(PREFIX##_P50,       "p50",       LABEL, RAW_NANOSECONDS) \
    COLUMN(PREFIX##_P99,       "p99",       LABEL, RAW_NANOSECONDS) \
    COLUMN(PREFIX##_MAX,       "max",       LABEL, RAW_NANOSECONDS) \
    COLUMN(PREFIX##_HISTOGRAM, "histogram", ROWS,  RAW_PLAIN)

#define DURATION_FIELDS(FIELD, table, PREFIX) \
    FIELD(table, count, "COUNT", UNIT_COUNT, "The events that were timed.", \
          CURRENT(PREFIX##_COUNT), .priority = 1) \
    FIELD(table, min_seconds, "MIN", UNIT_SECONDS, "The shortest.", \
          CURRENT(PREFIX##_MIN), .priority = 3) \
    FIELD(table, mean_seconds, "MEAN", UNIT_SECONDS, "Their mean.", \
          RATIO(PREFIX##_TOTAL), PER(PREFIX##_COUNT), .priority = 2) \
    FIELD(table, p50_seconds, "P50", UNIT_SECONDS, "Their median, within about 3%.", \
          CURRENT(PREFIX##_P50), .priority = 1) \
    FIELD(table, p99_seconds, "P99", UNIT_SECONDS, "Their 99th percentile, within about 3%.", \
          CURRENT(PREFIX##_P99), .priority = 1) \
    FIELD(table, max_seconds, "MAX", UNIT_SECONDS, "The longest.", \
          CURRENT(PREFIX##_MAX), .priority = 1) \
    FIELD(table, total_seconds, "TOTAL", UNIT_SECONDS, "Their sum.", \
          CURRENT(PREFIX##_TOTAL), .priority = 2) \
    FIELD(table, histogram, "HISTOGRAM", UNIT_ROWS, "How many fell into each power of two of microseconds.", \
          CURRENT(PREFIX##_HISTOGRAM))

#define BUCKET_COLUMNS(COLUMN) \
    COLUMN(BUCKET_FROM,  "from",  LABEL, RAW_NANOSECONDS) \
    COLUMN(BUCKET_TO,    "to",    LABEL, RAW_NANOSECONDS) \
    COLUMN(BUCKET_COUNT, "count", GAUGE, RAW_PLAIN)

#define BUCKET_FIELDS(FIELD) \
    FIELD(bucket, from_seconds, "FROM", UNIT_SECONDS, "The shortest duration that belongs here.", \
          CURRENT(BUCKET_FROM), .priority = 1) \
    FIELD(bucket, to_seconds, "TO", UNIT_SECONDS, "Where the next bucket begins.", \
          CURRENT(BUCKET_TO), .priority = 1) \
    FIELD(bucket, count, "COUNT", UNIT_COUNT, "The events in between.", \
          CURRENT(BUCKET_COUNT), .priority = 1)
// clang-format on

// The places of those columns, from the first.
enum { DURATION_COLUMNS(SCHEMA_COLUMN_ID, DURATION) };

DECLARE_TABLE(bucket, BUCKET_COLUMNS, BUCKET_FIELDS);
