// The kernel's latest warnings and worse, oldest first. The key is {the sequence number}.
#pragma once

#include "schema/schema.h"

// clang-format off
#define KERNEL_MESSAGE_COLUMNS(COLUMN) \
    COLUMN(KERNEL_MESSAGE_TIME,        "time",        LABEL, RAW_MICROSECONDS) \
    /* As in syslog.h: from LOG_EMERG (0) to LOG_WARNING (4). */ \
    COLUMN(KERNEL_MESSAGE_LEVEL,       "level",       LABEL, RAW_PLAIN) \
    COLUMN(KERNEL_MESSAGE_TEXT,        "text",        TEXT,  RAW_PLAIN) \
    COLUMN(KERNEL_MESSAGE_VICTIM_PID,  "victim_pid",  LABEL, RAW_PLAIN) \
    COLUMN(KERNEL_MESSAGE_VICTIM_NAME, "victim_name", TEXT,  RAW_PLAIN) \
    COLUMN(KERNEL_MESSAGE_OOM_CGROUP,  "oom_cgroup",  TEXT,  RAW_PLAIN) \
    COLUMN(KERNEL_MESSAGE_OOM_REPORT,  "oom_report",  LABEL, RAW_PLAIN)

#define KERNEL_MESSAGE_FIELDS(FIELD) \
    FIELD(kernel_message, age_seconds, "AGE", UNIT_SECONDS, "Time since it was logged.", \
          FORMULA(time_since), OF(KERNEL_MESSAGE_TIME), .priority = 1) \
    FIELD(kernel_message, level, "LEVEL", UNIT_TEXT, "One of emerg, alert, crit, err and warn.", \
          TEXT_FORMULA(level_name), .priority = 2) \
    FIELD(kernel_message, victim_pid, "VICTIM", UNIT_ID, "The process killed, if it tells of an OOM kill.", \
          CURRENT(KERNEL_MESSAGE_VICTIM_PID)) \
    FIELD(kernel_message, victim_name, "NAME", UNIT_TEXT, "That process's name.", \
          CURRENT(KERNEL_MESSAGE_VICTIM_NAME)) \
    FIELD(kernel_message, oom_cgroup, "CGROUP", UNIT_TEXT, "The cgroup whose limit led to that kill.", \
          CURRENT(KERNEL_MESSAGE_OOM_CGROUP)) \
    FIELD(kernel_message, oom_report, "OOM", UNIT_BOOLEAN, "Whether it is a line of the OOM killer's report.", \
          CURRENT(KERNEL_MESSAGE_OOM_REPORT)) \
    FIELD(kernel_message, text, "MESSAGE", UNIT_TEXT, "What the kernel said.", \
          CURRENT(KERNEL_MESSAGE_TEXT), .priority = 1)
// clang-format on

// As in "I/O error, dev sda, sector 4660" and "device-mapper: multipath: Failing path 8:16."
#define FAILED_REQUEST_MARKER " error, dev "
#define MULTIPATH_PREFIX "device-mapper: multipath: "

DECLARE_TABLE(kernel_message, KERNEL_MESSAGE_COLUMNS, KERNEL_MESSAGE_FIELDS);
