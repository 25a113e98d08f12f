// Each GPU, and the processes that use it. A GPU's key is {its PCI address}, and that of a user is
// {the GPU's address, the pid}.
#pragma once

#include "base/span.h"
#include "schema/schema.h"

// What holds a GPU's clock back, the gravest last. Recordings hold these numbers.
typedef enum GpuThrottle {
    GPU_THROTTLE_NONE = 0,
    GPU_THROTTLE_POWER_CAP = 1,
    GPU_THROTTLE_HARDWARE = 2, // a signal from the power supply or the board
    GPU_THROTTLE_HEAT = 3,
} GpuThrottle;

// clang-format off
#define GPU_COLUMNS(COLUMN) \
    COLUMN(GPU_NAME,               "name",               TEXT,    RAW_PLAIN) \
    COLUMN(GPU_MODEL,              "model",              TEXT,    RAW_PLAIN) \
    COLUMN(GPU_DRIVER,             "driver",             TEXT,    RAW_PLAIN) \
    COLUMN(GPU_ADDRESS,            "address",            TEXT,    RAW_PLAIN) \
    COLUMN(GPU_ASLEEP,             "asleep",             LABEL,   RAW_PLAIN) \
    /* Drivers tell a recent share of the time. The two counters let it average over periods. */ \
    COLUMN(GPU_BUSY,               "busy",               LABEL,   RAW_MILLIONTHS) \
    COLUMN(GPU_BUSY_TIME,          "busy_time",          COUNTER, RAW_MICROSECONDS) \
    COLUMN(GPU_WATCHED_TIME,       "watched_time",       COUNTER, RAW_MICROSECONDS) \
    COLUMN(GPU_MEMORY_USED,        "memory_used",        GAUGE,   RAW_BYTES) \
    COLUMN(GPU_MEMORY_TOTAL,       "memory_total",       GAUGE,   RAW_BYTES) \
    COLUMN(GPU_TEMPERATURE,        "temperature",        LABEL,   RAW_THOUSANDTHS) \
    COLUMN(GPU_TEMPERATURE_LIMIT,  "temperature_limit",  LABEL,   RAW_THOUSANDTHS) \
    COLUMN(GPU_POWER,              "power",              LABEL,   RAW_MILLIONTHS) \
    COLUMN(GPU_ENERGY,             "energy",             COUNTER, RAW_MILLIONTHS) \
    COLUMN(GPU_POWER_LIMIT,        "power_limit",        LABEL,   RAW_MILLIONTHS) \
    COLUMN(GPU_CLOCK,              "clock",              LABEL,   RAW_THOUSANDS) \
    COLUMN(GPU_MAX_CLOCK,          "max_clock",          LABEL,   RAW_THOUSANDS) \
    COLUMN(GPU_THROTTLE,           "throttle",           LABEL,   RAW_PLAIN) \
    COLUMN(GPU_CORRECTED_ERRORS,   "corrected_errors",   COUNTER, RAW_PLAIN) \
    COLUMN(GPU_UNCORRECTED_ERRORS, "uncorrected_errors", COUNTER, RAW_PLAIN) \
    COLUMN(GPU_XID_ERRORS,         "xid_errors",         COUNTER, RAW_PLAIN) \
    COLUMN(GPU_LAST_XID,           "last_xid",           LABEL,   RAW_PLAIN) \
    COLUMN(GPU_LOST,               "lost",               LABEL,   RAW_PLAIN) \
    /* The uptime at which its driver was asked, while that has not answered. */ \
    COLUMN(GPU_SILENT_SINCE,       "silent_since",       LABEL,   RAW_MILLISECONDS) \
    /* Whether gpu_user lists all who use it. */ \
    COLUMN(GPU_KNOWS_USERS,        "knows_users",        LABEL,   RAW_PLAIN)

#define GPU_FIELDS(FIELD) \
    FIELD(gpu, name, "GPU", UNIT_TEXT, "The kernel's name for the card, or nvidia and its number in nvidia-smi.", \
          CURRENT(GPU_NAME), .priority = 1) \
    FIELD(gpu, busy_pct, "BUSY%", UNIT_PERCENT, "Time in which it had work, in its busiest engine.", \
          FORMULA(busy_share), .cap = 100, .priority = 1, .role = USE_UTILIZATION) \
    FIELD(gpu, memory_used_bytes, "USED", UNIT_BYTES, "Its own memory that is in use.", \
          CURRENT(GPU_MEMORY_USED), .priority = 1) \
    FIELD(gpu, memory_total_bytes, "TOTAL", UNIT_BYTES, "All its own memory.", \
          CURRENT(GPU_MEMORY_TOTAL), .priority = 2) \
    FIELD(gpu, memory_pct, "MEM%", UNIT_PERCENT, "The share of that memory in use.", \
          RATIO(GPU_MEMORY_USED), PER(GPU_MEMORY_TOTAL), .priority = 4, .role = USE_UTILIZATION) \
    FIELD(gpu, temperature_celsius, "TEMP", UNIT_CELSIUS, "Its temperature, at the sensor that is nearest to its limit.", \
          CURRENT(GPU_TEMPERATURE), .priority = 2) \
    FIELD(gpu, temperature_limit_celsius, "MAXTEMP", UNIT_CELSIUS, "The temperature at which it slows down.", \
          CURRENT(GPU_TEMPERATURE_LIMIT)) \
    FIELD(gpu, power_watts, "POWER", UNIT_WATTS, "The power that it draws.", \
          FORMULA(power_drawn), OF(GPU_POWER, GPU_ENERGY), .priority = 2) \
    FIELD(gpu, power_limit_watts, "CAP", UNIT_WATTS, "The most power that it is allowed.", \
          CURRENT(GPU_POWER_LIMIT), .priority = 5) \
    FIELD(gpu, clock_hertz, "CLOCK", UNIT_HERTZ, "The clock of its cores.", \
          CURRENT(GPU_CLOCK), .priority = 4) \
    FIELD(gpu, max_clock_hertz, "MAXCLOCK", UNIT_HERTZ, "Their highest clock.", \
          CURRENT(GPU_MAX_CLOCK)) \
    FIELD(gpu, throttle, "THROTTLE", UNIT_TEXT, "What holds that clock back: none, power, hardware or heat.", \
          TEXT_FORMULA(throttle_name), .priority = 3, .role = USE_SATURATION) \
    FIELD(gpu, errors, "ERRORS", UNIT_COUNT, "ECC and Xid errors in this interval.", \
          FORMULA(all_errors), .priority = 3, .role = USE_ERRORS) \
    FIELD(gpu, corrected_errors, "CORRECTED", UNIT_COUNT, "Memory errors that ECC corrected in this interval.", \
          DELTA(GPU_CORRECTED_ERRORS), .role = USE_ERRORS) \
    FIELD(gpu, uncorrected_errors, "UNCORRECTED", UNIT_COUNT, "Those that it could not correct.", \
          DELTA(GPU_UNCORRECTED_ERRORS), .role = USE_ERRORS) \
    FIELD(gpu, uncorrected_errors_ever, "UNCORREVER", UNIT_COUNT, "The same since its driver was loaded.", \
          CURRENT(GPU_UNCORRECTED_ERRORS)) \
    FIELD(gpu, xid_errors, "XIDS", UNIT_COUNT, "Faults that NVIDIA's driver reported in this interval.", \
          DELTA(GPU_XID_ERRORS), .role = USE_ERRORS) \
    FIELD(gpu, last_xid, "XID", UNIT_ID, "The code of the latest such fault.", \
          CURRENT(GPU_LAST_XID)) \
    FIELD(gpu, asleep, "ASLEEP", UNIT_BOOLEAN, "Whether it is powered down, and so is not asked anything.", \
          CURRENT(GPU_ASLEEP)) \
    FIELD(gpu, lost, "LOST", UNIT_BOOLEAN, "Whether its driver can no longer reach it.", \
          CURRENT(GPU_LOST)) \
    FIELD(gpu, stale_seconds, "STALE", UNIT_SECONDS, "How long its driver has not answered.", \
          FORMULA(time_since), OF(GPU_SILENT_SINCE)) \
    FIELD(gpu, driver, "DRIVER", UNIT_TEXT, "The kernel's driver.", \
          CURRENT(GPU_DRIVER), .priority = 6) \
    FIELD(gpu, address, "ADDRESS", UNIT_TEXT, "Its place on the PCI bus.", \
          CURRENT(GPU_ADDRESS)) \
    FIELD(gpu, model, "MODEL", UNIT_TEXT, "The product's name, where the driver tells it.", \
          CURRENT(GPU_MODEL), .priority = 5)

#define GPU_USER_COLUMNS(COLUMN) \
    COLUMN(GPU_USER_GPU,        "gpu",        TEXT,    RAW_PLAIN) \
    COLUMN(GPU_USER_PID,        "pid",        LABEL,   RAW_PLAIN) \
    COLUMN(GPU_USER_START_TIME, "start_time", LABEL,   RAW_TICKS) \
    COLUMN(GPU_USER_NAME,       "name",       TEXT,    RAW_PLAIN) \
    COLUMN(GPU_USER_BUSY_TIME,  "busy_time",  COUNTER, RAW_MICROSECONDS) \
    COLUMN(GPU_USER_MEMORY,     "memory",     GAUGE,   RAW_BYTES)

#define GPU_USER_FIELDS(FIELD) \
    FIELD(gpu_user, gpu, "GPU", UNIT_TEXT, "The GPU's name.", \
          CURRENT(GPU_USER_GPU), .priority = 1) \
    FIELD(gpu_user, pid, "PID", UNIT_ID, "The process that uses it.", \
          CURRENT(GPU_USER_PID), .priority = 1) \
    FIELD(gpu_user, busy_pct, "GPU%", UNIT_PERCENT, "Time in which the GPU worked for it.", \
          RATE(GPU_USER_BUSY_TIME), .cap = 100, .priority = 1, .role = USE_UTILIZATION) \
    FIELD(gpu_user, memory_bytes, "GPUMEM", UNIT_BYTES, "The memory that it holds there.", \
          CURRENT(GPU_USER_MEMORY), .priority = 1) \
    FIELD(gpu_user, name, "NAME", UNIT_TEXT, "That process's name.", \
          CURRENT(GPU_USER_NAME), .priority = 1)
// clang-format on

DECLARE_TABLE(gpu, GPU_COLUMNS, GPU_FIELDS);
DECLARE_TABLE(gpu_user, GPU_USER_COLUMNS, GPU_USER_FIELDS);

// The major keys from here on are those of GPUs that are not on a PCI bus.
constexpr uint64_t FIRST_GPU_WITHOUT_ADDRESS = (uint64_t)1 << 48;

// Takes "0000:3b:00.0" as a major key. NVIDIA's messages leave the function out.
bool take_pci_address(Span *rest, uint64_t *address);
