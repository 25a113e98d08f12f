// The kernel's tables that can fill up for the whole machine.
#pragma once

#include "schema/schema.h"

// clang-format off
#define LIMITS_COLUMNS(COLUMN) \
    COLUMN(LIMITS_FILES,         "files",         GAUGE, RAW_PLAIN) \
    COLUMN(LIMITS_FILES_MAX,     "files_max",     GAUGE, RAW_PLAIN) \
    COLUMN(LIMITS_TASKS,         "tasks",         GAUGE, RAW_PLAIN) \
    COLUMN(LIMITS_PID_MAX,       "pid_max",       GAUGE, RAW_PLAIN) \
    COLUMN(LIMITS_THREADS_MAX,   "threads_max",   GAUGE, RAW_PLAIN) \
    COLUMN(LIMITS_CONNTRACK,     "conntrack",     GAUGE, RAW_PLAIN) \
    COLUMN(LIMITS_CONNTRACK_MAX, "conntrack_max", GAUGE, RAW_PLAIN)

#define LIMITS_FIELDS(FIELD) \
    FIELD(limits, files, "FILES", UNIT_COUNT, "Open files of all processes.", \
          CURRENT(LIMITS_FILES), .priority = 2, .alias = "file-nr", .source = "/proc/sys/fs/file-nr") \
    FIELD(limits, files_limit, "MAXFILES", UNIT_COUNT, "The most that may be open: fs.file-max.", \
          CURRENT(LIMITS_FILES_MAX), .priority = 3, .source = "/proc/sys/fs/file-nr") \
    FIELD(limits, files_pct, "FILES%", UNIT_PERCENT, "Open files as a share of that limit.", \
          RATIO(LIMITS_FILES), PER(LIMITS_FILES_MAX), .priority = 1, .role = USE_UTILIZATION, \
          .source = "/proc/sys/fs/file-nr") \
    FIELD(limits, pids, "PIDS", UNIT_COUNT, "Processes and threads, each of which takes a pid.", \
          CURRENT(LIMITS_TASKS), .priority = 2, .source = "/proc/loadavg") \
    FIELD(limits, pids_limit, "MAXPIDS", UNIT_COUNT, "The lower of kernel.pid_max and kernel.threads-max.", \
          FORMULA(most_tasks), .priority = 3) \
    FIELD(limits, pids_pct, "PIDS%", UNIT_PERCENT, "Processes and threads as a share of that limit.", \
          FORMULA(task_share), .priority = 1, .role = USE_UTILIZATION) \
    FIELD(limits, pid_max, "PIDMAX", UNIT_COUNT, "kernel.pid_max.", CURRENT(LIMITS_PID_MAX)) \
    FIELD(limits, threads_max, "THRMAX", UNIT_COUNT, "kernel.threads-max.", CURRENT(LIMITS_THREADS_MAX)) \
    FIELD(limits, conntrack, "CONNTRACK", UNIT_COUNT, "Connections that the firewall tracks in this network namespace.", \
          CURRENT(LIMITS_CONNTRACK), .priority = 2) \
    FIELD(limits, conntrack_limit, "MAXCONN", UNIT_COUNT, "The most that it may track: net.netfilter.nf_conntrack_max.", \
          CURRENT(LIMITS_CONNTRACK_MAX), .priority = 3) \
    FIELD(limits, conntrack_pct, "CONN%", UNIT_PERCENT, "Tracked connections as a share of that limit.", \
          RATIO(LIMITS_CONNTRACK), PER(LIMITS_CONNTRACK_MAX), .priority = 1, .role = USE_UTILIZATION)
// clang-format on

DECLARE_TABLE(limits, LIMITS_COLUMNS, LIMITS_FIELDS);
