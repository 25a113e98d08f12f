// A close look at the few processes that Wants has in focus.
#pragma once

#include "schema/schema.h"

// Recordings hold these numbers.
typedef enum LimitUnit {
    LIMIT_IN_THINGS = 0,
    LIMIT_IN_BYTES = 1,
    LIMIT_IN_SECONDS = 2,
    LIMIT_IN_MICROSECONDS = 3,
} LimitUnit;

// clang-format off

// The key is that of the process.
#define DETAIL_COLUMNS(COLUMN) \
    COLUMN(DETAIL_PID,              "pid",              LABEL, RAW_PLAIN) \
    COLUMN(DETAIL_TID,              "tid",              LABEL, RAW_PLAIN) \
    COLUMN(DETAIL_PROPORTIONAL,     "proportional",     GAUGE, RAW_KIB) \
    COLUMN(DETAIL_PRIVATE,          "private",          GAUGE, RAW_KIB) \
    COLUMN(DETAIL_TRANSPARENT_HUGE, "transparent_huge", GAUGE, RAW_KIB) \
    COLUMN(DETAIL_ANONYMOUS,        "anonymous",        GAUGE, RAW_KIB) \
    COLUMN(DETAIL_FILE,             "file",             GAUGE, RAW_KIB) \
    COLUMN(DETAIL_SHARED_MEMORY,    "shared_memory",    GAUGE, RAW_KIB) \
    COLUMN(DETAIL_SWAPPED,          "swapped",          GAUGE, RAW_KIB) \
    COLUMN(DETAIL_HUGETLB,          "hugetlb",          GAUGE, RAW_KIB) \
    COLUMN(DETAIL_PEAK,             "peak",             GAUGE, RAW_KIB) \
    COLUMN(DETAIL_OOM_SCORE,        "oom_score",        LABEL, RAW_PLAIN) \
    COLUMN(DETAIL_DESCRIPTORS,      "descriptors",      GAUGE, RAW_PLAIN) \
    COLUMN(DETAIL_CPU_LIST,         "cpu_list",         TEXT,  RAW_PLAIN) \
    COLUMN(DETAIL_PROGRAM,          "program",          TEXT,  RAW_PLAIN) \
    COLUMN(DETAIL_DIRECTORY,        "directory",        TEXT,  RAW_PLAIN) \
    COLUMN(DETAIL_WAIT_CHANNEL,     "wait_channel",     TEXT,  RAW_PLAIN) \
    COLUMN(DETAIL_KERNEL_STACK,     "kernel_stack",     TEXT,  RAW_PLAIN) \
    COLUMN(DETAIL_MAPPINGS_PROBLEM, "mappings_problem", TEXT,  RAW_PLAIN) \
    COLUMN(DETAIL_FILES_PROBLEM,    "files_problem",    TEXT,  RAW_PLAIN) \
    COLUMN(DETAIL_STACK_PROBLEM,    "stack_problem",    TEXT,  RAW_PLAIN)

#define FROM_MAPPINGS .source = "/proc/PID/smaps_rollup"

#define DETAIL_FIELDS(FIELD) \
    FIELD(detail, pid, "PID", UNIT_ID, "The process id.", CURRENT(DETAIL_PID), .priority = 1) \
    FIELD(detail, tid, "TID", UNIT_ID, "The thread whose CPUs, wait channel and stack these are.", \
          CURRENT(DETAIL_TID)) \
    FIELD(detail, pss_bytes, "PSS", UNIT_BYTES, "Its memory in RAM, with each shared page split among its users.", \
          CURRENT(DETAIL_PROPORTIONAL), .priority = 1, FROM_MAPPINGS) \
    FIELD(detail, private_bytes, "PRIVATE", UNIT_BYTES, "Its memory in RAM that no other process maps.", \
          CURRENT(DETAIL_PRIVATE), .priority = 3, .alias = "USS", FROM_MAPPINGS) \
    FIELD(detail, anonymous_bytes, "ANON", UNIT_BYTES, "The part of RES that is heaps and stacks.", \
          CURRENT(DETAIL_ANONYMOUS), .priority = 1) \
    FIELD(detail, file_bytes, "FILE", UNIT_BYTES, "The part of RES that is mapped files.", \
          CURRENT(DETAIL_FILE), .priority = 1) \
    FIELD(detail, shared_memory_bytes, "SHMEM", UNIT_BYTES, "The part of RES that is shared memory or tmpfs.", \
          CURRENT(DETAIL_SHARED_MEMORY), .priority = 3) \
    FIELD(detail, swap_bytes, "SWAP", UNIT_BYTES, "Its heaps and stacks that are in swap.", \
          CURRENT(DETAIL_SWAPPED), .priority = 1) \
    FIELD(detail, transparent_huge_bytes, "THP", UNIT_BYTES, "Its memory in transparent huge pages.", \
          CURRENT(DETAIL_TRANSPARENT_HUGE), .priority = 4, FROM_MAPPINGS) \
    FIELD(detail, hugetlb_bytes, "HUGETLB", UNIT_BYTES, "Its reserved huge pages, which RES leaves out.", \
          CURRENT(DETAIL_HUGETLB), .priority = 4) \
    FIELD(detail, peak_res_bytes, "PEAK", UNIT_BYTES, "The highest that RES has been.", \
          CURRENT(DETAIL_PEAK), .priority = 3) \
    FIELD(detail, oom_score, "OOM", UNIT_ID, "The highest is killed first when memory runs out.", \
          CURRENT(DETAIL_OOM_SCORE), .priority = 5, .source = "/proc/PID/oom_score") \
    FIELD(detail, descriptors, "FILES", UNIT_COUNT, "Its open descriptors, listed or not.", \
          CURRENT(DETAIL_DESCRIPTORS), .priority = 2, .source = "/proc/PID/fd") \
    FIELD(detail, cpu_list, "CPULIST", UNIT_TEXT, "The CPUs that it may run on.", \
          CURRENT(DETAIL_CPU_LIST), .priority = 5) \
    FIELD(detail, program, "PROGRAM", UNIT_TEXT, "The file that it runs.", \
          CURRENT(DETAIL_PROGRAM), .source = "/proc/PID/exe") \
    FIELD(detail, directory, "CWD", UNIT_TEXT, "Its working directory.", \
          CURRENT(DETAIL_DIRECTORY), .source = "/proc/PID/cwd") \
    FIELD(detail, wait_channel, "WCHAN", UNIT_TEXT, "The kernel function in which it sleeps.", \
          CURRENT(DETAIL_WAIT_CHANNEL), .priority = 2, .source = "/proc/PID/task/TID/wchan") \
    FIELD(detail, kernel_stack, "STACK", UNIT_TEXT, "Its kernel functions, innermost first, with spaces between.", \
          CURRENT(DETAIL_KERNEL_STACK), .source = "/proc/PID/task/TID/stack") \
    FIELD(detail, mappings_problem, "NO-PSS", UNIT_TEXT, "Why its mappings are unknown.", \
          CURRENT(DETAIL_MAPPINGS_PROBLEM), FROM_MAPPINGS) \
    FIELD(detail, files_problem, "NO-FILES", UNIT_TEXT, "Why its descriptors are unknown.", \
          CURRENT(DETAIL_FILES_PROBLEM), .source = "/proc/PID/fd") \
    FIELD(detail, stack_problem, "NO-STACK", UNIT_TEXT, "Why its kernel stack is unknown.", \
          CURRENT(DETAIL_STACK_PROBLEM), .source = "/proc/PID/task/TID/stack")

// The key is {pid, the limit's line}.
#define RLIMIT_COLUMNS(COLUMN) \
    COLUMN(RLIMIT_ROW_PID,       "pid",       LABEL, RAW_PLAIN) \
    COLUMN(RLIMIT_ROW_NAME,      "name",      TEXT,  RAW_PLAIN) \
    COLUMN(RLIMIT_ROW_UNIT,      "unit",      LABEL, RAW_PLAIN) \
    COLUMN(RLIMIT_ROW_USED,      "used",      LABEL, RAW_PLAIN) \
    /* Unknown where there is no limit. */ \
    COLUMN(RLIMIT_ROW_SOFT,      "soft",      LABEL, RAW_PLAIN) \
    COLUMN(RLIMIT_ROW_HARD,      "hard",      LABEL, RAW_PLAIN)

#define RLIMIT_FIELDS(FIELD) \
    FIELD(rlimit, pid, "PID", UNIT_ID, "The process id.", CURRENT(RLIMIT_ROW_PID), .priority = 1) \
    FIELD(rlimit, name, "LIMIT", UNIT_TEXT, "What is limited.", CURRENT(RLIMIT_ROW_NAME), .priority = 1) \
    FIELD(rlimit, used, "USED", UNIT_COUNT, "How much is in use, where the kernel tells.", \
          CURRENT(RLIMIT_ROW_USED), .priority = 1, .source = "/proc/PID/status") \
    FIELD(rlimit, soft_limit, "SOFT", UNIT_COUNT, "The limit in force; none where it is unlimited.", \
          CURRENT(RLIMIT_ROW_SOFT), .priority = 1) \
    FIELD(rlimit, hard_limit, "HARD", UNIT_COUNT, "How far the process may raise that; none where it is unlimited.", \
          CURRENT(RLIMIT_ROW_HARD), .priority = 2) \
    FIELD(rlimit, used_pct, "USED%", UNIT_PERCENT, "The use as a share of the limit in force.", \
          RATIO(RLIMIT_ROW_USED), PER(RLIMIT_ROW_SOFT), .priority = 1, .role = USE_UTILIZATION) \
    FIELD(rlimit, unit, "UNIT", UNIT_TEXT, "One of count, bytes, seconds and microseconds.", \
          TEXT_FORMULA(limit_unit_name), .priority = 2)

// The key is {pid, the descriptor's number}.
#define DESCRIPTOR_COLUMNS(COLUMN) \
    COLUMN(DESCRIPTOR_PID,    "pid",    LABEL, RAW_PLAIN) \
    COLUMN(DESCRIPTOR_NUMBER, "number", LABEL, RAW_PLAIN) \
    COLUMN(DESCRIPTOR_MODE,   "mode",   TEXT,  RAW_PLAIN) \
    COLUMN(DESCRIPTOR_TYPE,   "type",   TEXT,  RAW_PLAIN) \
    COLUMN(DESCRIPTOR_TARGET, "target", TEXT,  RAW_PLAIN)

#define DESCRIPTOR_FIELDS(FIELD) \
    FIELD(descriptor, pid, "PID", UNIT_ID, "The process id.", CURRENT(DESCRIPTOR_PID), .priority = 1) \
    FIELD(descriptor, fd, "FD", UNIT_ID, "The descriptor's number.", CURRENT(DESCRIPTOR_NUMBER), .priority = 1) \
    FIELD(descriptor, mode, "MODE", UNIT_TEXT, "Open for reading (r), writing (w) or both (rw).", \
          CURRENT(DESCRIPTOR_MODE), .priority = 2) \
    FIELD(descriptor, type, "TYPE", UNIT_TEXT, "Such as file, pipe, tcp, udp, unix, socket or anon_inode.", \
          CURRENT(DESCRIPTOR_TYPE), .priority = 1) \
    FIELD(descriptor, target, "TARGET", UNIT_TEXT, "A path, a socket's addresses, or the kernel's name for it.", \
          CURRENT(DESCRIPTOR_TARGET), .priority = 1, .source = "/proc/PID/fd, /proc/PID/net")
// clang-format on

DECLARE_TABLE(detail, DETAIL_COLUMNS, DETAIL_FIELDS);
DECLARE_TABLE(rlimit, RLIMIT_COLUMNS, RLIMIT_FIELDS);
DECLARE_TABLE(descriptor, DESCRIPTOR_COLUMNS, DESCRIPTOR_FIELDS);

// Whether the table has rows only for the processes in focus.
static inline bool is_inspection_table(const TableType *table)
{
    return table == &detail_table || table == &rlimit_table || table == &descriptor_table;
}
