// How a table is declared. Each header in src/tables lists one table's columns and fields.
//
// A *column* is a raw kernel value: collectors fill it, and recordings store it by name.
// A *field* is what people and programs see: the evaluator derives it from columns.
// Screens, formats, sorting, filters and the manual all walk these declarations.
#pragma once

#include "base/allocate.h"
#include "schema/column_set.h"
#include "schema/table_list.h"

#include <stdint.h>

typedef struct Field Field;
typedef struct Moment Moment;
typedef struct Reading Reading;
typedef struct Row Row;
typedef struct Table Table;
typedef struct TableType TableType;

enum { MAX_OPERANDS = 8 };

// What a column holds, which decides how it changes over time and how it sums over rows.
typedef enum ColumnKind {
    COUNTER,   // only rises; deltas add up
    COUNTER32, // the same, but wraps at 2^32
    GAUGE,     // an unsigned level; adds up
    LABEL,     // a signed number that does not add up: an id, a limit, a temperature
    REAL,      // a finished floating-point value; adds up
    TEXT,      // outside text: any bytes but NUL
    ROWS,      // a child table of finished values; not recorded
} ColumnKind;

constexpr int BYTES_PER_KIB = 1024;

// The unit in which the kernel counts. The evaluator turns it into bytes, seconds and the like.
typedef enum RawUnit {
    RAW_PLAIN,
    RAW_HUNDREDTHS,
    RAW_THOUSANDTHS,
    RAW_MILLIONTHS,
    RAW_THOUSANDS,
    RAW_BYTES,
    RAW_SECTORS,
    RAW_KIB,
    RAW_PAGES,
    RAW_MEGABITS, // becomes bytes
    RAW_SECONDS,
    RAW_TICKS,
    RAW_MILLISECONDS,
    RAW_MICROSECONDS,
    RAW_NANOSECONDS,
} RawUnit;

typedef struct Column {
    const char *name; // recordings hold it, so it never changes
    ColumnKind kind;
    RawUnit unit;
} Column;

// A field's unit. Its name ends accordingly.
typedef enum Unit {
    UNIT_TEXT,
    UNIT_LETTER, // text of one ASCII character, kept in a LABEL column
    UNIT_ROWS,
    UNIT_BOOLEAN,
    UNIT_ID,               // an integer that is never abbreviated
    UNIT_COUNT,            // an integer
    UNIT_NUMBER,           // may have a fraction
    UNIT_PERCENT,          // _pct; derived as a fraction, which the evaluator multiplies by 100
    UNIT_PER_SECOND,       // _per_s
    UNIT_BYTES,            // _bytes
    UNIT_BYTES_PER_SECOND, // _bytes_per_s
    UNIT_SECONDS,          // _seconds, shown as 38ms or 4h12m
    UNIT_CPU_TIME,         // _seconds, shown as top shows TIME
    UNIT_HERTZ,            // _hertz
    UNIT_CELSIUS,          // _celsius
    UNIT_WATTS,            // _watts
} Unit;

typedef enum Derivation {
    DERIVE_CURRENT,
    DERIVE_DELTA,
    DERIVE_RATE,
    DERIVE_RATIO,
    DERIVE_TOTAL,
    DERIVE_PEAK,
    DERIVE_FORMULA,
} Derivation;

// Columns to add up. The first must be known; the rest count where this kernel has them.
typedef struct Operands {
    uint8_t count;
    ColumnId columns[MAX_OPERANDS];
} Operands;

typedef enum UseRole { USE_NONE, USE_UTILIZATION, USE_SATURATION, USE_ERRORS } UseRole;

// Readings that are too expensive to take unless somebody wants them.
typedef enum Detail {
    DETAIL_NONE = 0,
    DETAIL_SWITCH_KINDS = 1 << 0,       // voluntary and forced context switches of tasks
    DETAIL_OPEN_FILES = 1 << 1,         // every process's descriptor count and limit, afresh
    DETAIL_SOCKET_OWNERS = 1 << 2,      // which process holds which socket
    DETAIL_FILE_OWNERS = 1 << 3,        // which process writes to which filesystem
    DETAIL_TASK_TRAFFIC = 1 << 4,       // the TCP bytes of each process
    DETAIL_PROCESSES = 1 << 5,          // all processes, for a field of another table
    DETAIL_TASK_SWAP = 1 << 6,          // what each process has in swap, also one at rest
    DETAIL_MAPPED_FILES = 1 << 7,       // files that processes hold through a mapping
    DETAIL_FRESH_CGROUPS = 1 << 8,      // the cgroups of the tasks on screen, every time
    DETAIL_FRESH_COMMANDS = 1 << 9,     // and their command lines
    DETAIL_BUSY_SWITCH_KINDS = 1 << 10, // the kinds of switch of busy threads alone
    DETAIL_WAITS_FOR = 1 << 11,         // what the tasks on screen wait for
    DETAIL_HARDWARE_COUNTERS = 1 << 12, // each CPU's cycles, instructions and misses
    DETAIL_ALL_WAITS = 1 << 13,         // a look at every sleeping thread, for what holds it up
    DETAIL_SHOWN_SWAP = 1 << 14,        // what the tasks on screen have in swap
    DETAIL_SHOWN_PSS = 1 << 15,         // and their PSS
    DETAIL_TASK_PSS = 1 << 16,          // the PSS of every process
    DETAIL_ALL_USER_IDS = 1 << 17,      // the real, saved and filesystem user of each process
} Detail;

struct Field {
    const TableType *table;
    const char *name;
    const char *title; // heads its column
    Unit unit;
    const char *help;

    Derivation derivation;
    Operands of;
    Operands less; // subtracted from `of`, down to 0
    Operands per;
    const Field *over; // the field of another table that TOTAL_OF and PEAK_OF fold
    double (*formula)(const Reading *, const Field *);           // NAN for unknown
    const char *(*text_formula)(const Reading *, const Field *); // NULL for unknown

    double cap;       // the most that one row can show; 0 for no limit
    uint8_t priority; // 1 is the last column that a narrow screen drops; 0 is shown on request
    UseRole role;
    Detail needs;
    const char *alias;  // what top, iostat or sar calls it
    const char *source; // where it differs from the table's
};

// clang-format off
#define OPERANDS(...) {sizeof((ColumnId[]){__VA_ARGS__}), {__VA_ARGS__}}

// The value now, also of a counter or a text.
#define CURRENT(...) .derivation = DERIVE_CURRENT, .of = OPERANDS(__VA_ARGS__)
// The rise of counters over the interval.
#define DELTA(...)   .derivation = DERIVE_DELTA, .of = OPERANDS(__VA_ARGS__)
// The rise per second. Of a time, in UNIT_PERCENT, that is its share of the interval.
#define RATE(...)    .derivation = DERIVE_RATE, .of = OPERANDS(__VA_ARGS__)
// RATIO(a), PER(b): counters count with their rise and gauges with their value.
#define RATIO(...)   .derivation = DERIVE_RATIO, .of = OPERANDS(__VA_ARGS__)
#define PER(...)     .per = OPERANDS(__VA_ARGS__)
#define LESS(...)    .less = OPERANDS(__VA_ARGS__)
// A field of another table: for the sum of its rows, or its highest value.
#define TOTAL_OF(field) .derivation = DERIVE_TOTAL, .over = &(field)
#define PEAK_OF(field)  .derivation = DERIVE_PEAK, .over = &(field)
// A static function in the table's .c file, which may read the field's OF(...).
#define FORMULA(function)      .derivation = DERIVE_FORMULA, .formula = (function)
#define TEXT_FORMULA(function) .derivation = DERIVE_FORMULA, .text_formula = (function)
#define OF(...)      .of = OPERANDS(__VA_ARGS__)
// clang-format on

typedef enum TableShape {
    TABLE_OF_ROWS,
    TABLE_OF_ONE,      // a single row with the zero key: an object in JSON
    TABLE_OF_FINISHED, // results that need no earlier snapshot; the key is the rank
} TableShape;

struct TableType {
    const char *name;
    uint8_t id; // its place in the catalog
    const Column *columns;
    ColumnId column_count;
    ColumnSet counters;   // those that are a COUNTER or COUNTER32
    ColumnSet gauges;     // those that are a GAUGE
    ColumnSet references; // those that are TEXT or ROWS
    const Field *const *fields;
    size_t field_count;

    const char *help;
    const char *source;
    TableShape shape;
    bool expensive;         // collected only while somebody asks for it by name
    bool from_probe;        // a probe's result, which a snapshot holds only on request
    bool totalled;          // its rows have a total, which each sample holds
    bool sparse;            // only rows that moved are listed
    bool is_child;          // appears only inside a ROWS column
    bool falls_when_remade; // a COUNTER that falls means a new object, not jitter

    // Whether a row adds to the total (a partition does not). NULL for all.
    bool (*counts_in_total)(const Row *row);
    // Whether its counters can really have moved so; if not, it has no rates. NULL for always.
    bool (*is_possible)(const Reading *reading);
    // Whether a row that the table lacked `before` began at zero since. NULL for never.
    bool (*starts_from_zero)(const Row *row, const Table *before, const Moment *moment);

    // The table whose columns it begins with, and whose fields can therefore read its rows too.
    const TableType *extends;

    // Threads hold only the leading columns; the rest are read from their process.
    const TableType *owner;
    uint64_t (*owner_major_key)(const Row *row);
};

static inline bool field_belongs_to(const Field *field, const TableType *table)
{
    return field->table->fields == table->fields;
}

static inline bool field_is_number(const Field *field)
{
    return field->unit != UNIT_TEXT && field->unit != UNIT_LETTER && field->unit != UNIT_ROWS;
}

// The other finished tables are made again from those that are recorded.
static inline bool table_is_recorded(const TableType *table)
{
    return table->shape != TABLE_OF_FINISHED || (table->from_probe && !table->is_child);
}

typedef unsigned _BitInt(TABLE_COUNT) TableSet;

static inline TableSet table_bit(const TableType *table)
{
    return (TableSet)1 << table->id;
}

// In a table's header: `DISK_READS` for each column, `disk_reads_per_s` for each field, and
// `disk_table`. The lists are macros that apply their argument to every line:
//   COLUMN(ID, "name", kind, raw unit)
//   FIELD(table, name, "TITLE", unit, "help", derivation, optional members...)
#define DECLARE_TABLE(table, COLUMNS, FIELDS) \
    enum { COLUMNS(SCHEMA_COLUMN_ID) };       \
    DECLARE_FIELDS(table, FIELDS)

// The same for a table that extends another, whose columns have their names already.
#define DECLARE_FIELDS(table, FIELDS) \
    FIELDS(SCHEMA_FIELD_DECLARATION)  \
    extern const TableType table##_table

#define SCHEMA_COLUMN_ID(id, ...) id,
#define SCHEMA_FIELD_DECLARATION(table, name, ...) extern const Field table##_##name;
