// What usetop why found: the answer, where the time went, and who waits for whom.
#pragma once

#include "schema/schema.h"
#include "tables/activity.h"

// clang-format off
#define ANSWER_COLUMNS(COLUMN) \
    COLUMN(ANSWER_TEXT, "text", TEXT, RAW_PLAIN)

#define ANSWER_FIELDS(FIELD) \
    FIELD(answer, text, "ANSWER", UNIT_TEXT, "What the target mostly waits for, and where that ends.", \
          CURRENT(ANSWER_TEXT), .priority = 1)

#define SPENT_COLUMNS(COLUMN) \
    COLUMN(SPENT_TIME,    "time",    GAUGE, RAW_NANOSECONDS) \
    COLUMN(SPENT_SHARE,   "share",   REAL,  RAW_PLAIN) \
    COLUMN(SPENT_ACTIVE,  "active",  REAL,  RAW_PLAIN) \
    COLUMN(SPENT_THREADS, "threads", GAUGE, RAW_PLAIN) \
    COLUMN(SPENT_KIND,    "kind",    LABEL, RAW_PLAIN) \
    COLUMN(SPENT_HOLDER,  "holder",  TEXT,  RAW_PLAIN) \
    COLUMN(SPENT_OBJECT,  "object",  TEXT,  RAW_PLAIN)

#define SPENT_FIELDS(FIELD) \
    FIELD(spent, share_pct, "SHARE%", UNIT_PERCENT, "Its share of the wall-clock time of all threads. The shares add up to 100.", \
          CURRENT(SPENT_SHARE), .priority = 1) \
    FIELD(spent, active_pct, "ACTIVE%", UNIT_PERCENT, "Its share of the time that is not idle.", \
          CURRENT(SPENT_ACTIVE), .priority = 2) \
    FIELD(spent, total_seconds, "TIME", UNIT_SECONDS, "The time, summed over threads.", \
          CURRENT(SPENT_TIME), .priority = 4) \
    FIELD(spent, threads, "THREADS", UNIT_COUNT, "How many different threads spent time so.", \
          CURRENT(SPENT_THREADS), .priority = 3) \
    FIELD(spent, kind, "KIND", UNIT_TEXT, ACTIVITY_HELP, \
          TEXT_FORMULA(activity_name), OF(SPENT_KIND), .priority = 1) \
    FIELD(spent, holder, "HOLDER", UNIT_TEXT, "The task that mostly held the object, or was at its other end.", \
          CURRENT(SPENT_HOLDER), .priority = 2) \
    FIELD(spent, object, "OBJECT", UNIT_TEXT, "Which file, lock, pipe, peer or cgroup.", \
          CURRENT(SPENT_OBJECT), .priority = 1)

#define CHAIN_COLUMNS(COLUMN) \
    COLUMN(CHAIN_PID,      "pid",      LABEL, RAW_PLAIN) \
    COLUMN(CHAIN_TID,      "tid",      LABEL, RAW_PLAIN) \
    COLUMN(CHAIN_NAME,     "name",     TEXT,  RAW_PLAIN) \
    COLUMN(CHAIN_THREADS,  "threads",  GAUGE, RAW_PLAIN) \
    COLUMN(CHAIN_KIND,     "kind",     LABEL, RAW_PLAIN) \
    COLUMN(CHAIN_OBJECT,   "object",   TEXT,  RAW_PLAIN) \
    COLUMN(CHAIN_INFERRED, "inferred", LABEL, RAW_PLAIN) \
    COLUMN(CHAIN_TITLE,    "title",    TEXT,  RAW_PLAIN) \
    COLUMN(CHAIN_FRAME,    "frame",    TEXT,  RAW_PLAIN) \
    COLUMN(CHAIN_PLACE,    "place",    TEXT,  RAW_PLAIN)

#define CHAIN_FIELDS(FIELD) \
    FIELD(chain, pid, "PID", UNIT_ID, "The process.", \
          CURRENT(CHAIN_PID), .priority = 1) \
    FIELD(chain, tid, "TID", UNIT_ID, "Its thread.", \
          CURRENT(CHAIN_TID), .priority = 3) \
    FIELD(chain, name, "NAME", UNIT_TEXT, "The short name of the process.", \
          CURRENT(CHAIN_NAME), .priority = 1) \
    FIELD(chain, threads, "THREADS", UNIT_COUNT, "How many threads, also of other processes, were seen in this place.", \
          CURRENT(CHAIN_THREADS), .priority = 4) \
    FIELD(chain, basis, "BASIS", UNIT_TEXT, "Whether it was measured or inferred that the row above waits for this one.", \
          TEXT_FORMULA(basis_name), OF(CHAIN_INFERRED), .priority = 2) \
    FIELD(chain, kind, "KIND", UNIT_TEXT, ACTIVITY_HELP, \
          TEXT_FORMULA(activity_name), OF(CHAIN_KIND), .priority = 1) \
    FIELD(chain, object, "OBJECT", UNIT_TEXT, "What it waits for, which the next row holds.", \
          CURRENT(CHAIN_OBJECT), .priority = 1) \
    FIELD(chain, title, "TITLE", UNIT_TEXT, "The command line at that time, in which servers say what they do.", \
          CURRENT(CHAIN_TITLE), .priority = 5) \
    FIELD(chain, frame, "FRAME", UNIT_TEXT, "The function in its stack that tells most.", \
          CURRENT(CHAIN_FRAME), .priority = 5) \
    FIELD(chain, place, "PLACE", UNIT_TEXT, "That function's source file and line, in Python, Ruby and Java.", \
          CURRENT(CHAIN_PLACE))
// clang-format on

DECLARE_TABLE(answer, ANSWER_COLUMNS, ANSWER_FIELDS);
DECLARE_TABLE(spent, SPENT_COLUMNS, SPENT_FIELDS);
DECLARE_TABLE(chain, CHAIN_COLUMNS, CHAIN_FIELDS);
