// The 60-second checklist, and what could not be checked. Both are worked out on demand.
#pragma once

#include "schema/schema.h"

typedef enum Verdict {
    VERDICT_OK,
    VERDICT_UNKNOWN,
    VERDICT_NOTE,
    VERDICT_WARNING,
    VERDICT_CRITICAL
} Verdict;

// clang-format off
#define STEP_COLUMNS(COLUMN) \
    COLUMN(STEP_NAME,        "name",        TEXT,  RAW_PLAIN) \
    COLUMN(STEP_COMMAND,     "command",     TEXT,  RAW_PLAIN) \
    COLUMN(STEP_VERDICT,     "verdict",     LABEL, RAW_PLAIN) \
    COLUMN(STEP_FIGURES,     "figures",     TEXT,  RAW_PLAIN) \
    COLUMN(STEP_TREND_FIELD, "trend_field", TEXT,  RAW_PLAIN) \
    COLUMN(STEP_TREND,       "trend",       TEXT,  RAW_PLAIN)

#define STEP_FIELDS(FIELD) \
    FIELD(step, name, "STEP", UNIT_TEXT, "What the step looks at.", \
          CURRENT(STEP_NAME), .priority = 1) \
    FIELD(step, command, "LIKE", UNIT_TEXT, "The classic command that it stands for.", \
          CURRENT(STEP_COMMAND), .priority = 2) \
    FIELD(step, verdict, "VERDICT", UNIT_TEXT, "One of ok, unknown, note, warning and critical.", \
          TEXT_FORMULA(verdict_name), .priority = 1) \
    FIELD(step, trend_field, "TREND OF", UNIT_TEXT, "The field whose trend it follows, as TABLE.FIELD.", \
          CURRENT(STEP_TREND_FIELD)) \
    FIELD(step, trend, "TREND", UNIT_TEXT, "Whether that field is rising, falling or steady.", \
          CURRENT(STEP_TREND), .priority = 3) \
    FIELD(step, figures, "FIGURES", UNIT_TEXT, "Its key figures over the period.", \
          CURRENT(STEP_FIGURES), .priority = 1)

#define BLIND_SPOT_COLUMNS(COLUMN) \
    COLUMN(BLIND_SPOT_SUBJECT, "subject", TEXT, RAW_PLAIN) \
    COLUMN(BLIND_SPOT_REASON,  "reason",  TEXT, RAW_PLAIN) \
    COLUMN(BLIND_SPOT_ADVICE,  "advice",  TEXT, RAW_PLAIN) \
    /* Whether it hides the very thing that the check was asked about. */ \
    COLUMN(BLIND_SPOT_IS_VITAL, "is_vital", LABEL, RAW_PLAIN)

#define BLIND_SPOT_FIELDS(FIELD) \
    FIELD(blind_spot, subject, "NOT CHECKED", UNIT_TEXT, "What could not be checked, in whole or in part.", \
          CURRENT(BLIND_SPOT_SUBJECT), .priority = 1) \
    FIELD(blind_spot, reason, "REASON", UNIT_TEXT, "Why not.", \
          CURRENT(BLIND_SPOT_REASON), .priority = 1) \
    FIELD(blind_spot, advice, "TO SEE MORE", UNIT_TEXT, "The privilege or setting that would allow it.", \
          CURRENT(BLIND_SPOT_ADVICE), .priority = 2)
// clang-format on

DECLARE_TABLE(step, STEP_COLUMNS, STEP_FIELDS);
DECLARE_TABLE(blind_spot, BLIND_SPOT_COLUMNS, BLIND_SPOT_FIELDS);
