// What usetop leaks found: how it watched, and which code allocates the memory that stays.
#pragma once

#include "schema/schema.h"

// clang-format off
#define HEAP_COLUMNS(COLUMN) \
    COLUMN(HEAP_GROWTH,      "growth",      REAL,  RAW_PLAIN) \
    COLUMN(HEAP_ALLOCATIONS, "allocations", GAUGE, RAW_PLAIN) \
    COLUMN(HEAP_WATCHED,     "watched",     REAL,  RAW_PLAIN) \
    COLUMN(HEAP_COST,        "cost",        REAL,  RAW_PLAIN) \
    COLUMN(HEAP_ALLOCATOR,   "allocator",   TEXT,  RAW_PLAIN) \
    COLUMN(HEAP_COLLECTED,   "collected",   TEXT,  RAW_PLAIN)

#define HEAP_FIELDS(FIELD) \
    FIELD(heap, growth_bytes_per_s, "GROWTH/s", UNIT_BYTES_PER_SECOND, "The steady rise of the target's own memory, in RAM and in swap; 0 without one.", \
          CURRENT(HEAP_GROWTH), .priority = 1) \
    FIELD(heap, allocations, "SEEN", UNIT_COUNT, "The allocations and mappings that were seen.", \
          CURRENT(HEAP_ALLOCATIONS), .priority = 1) \
    FIELD(heap, watched_pct, "WATCHED%", UNIT_PERCENT, "The share of the time in which the allocator was watched.", \
          CURRENT(HEAP_WATCHED), .priority = 1) \
    FIELD(heap, cost_pct, "COST%", UNIT_PERCENT, "Roughly what watching the allocator cost the target, as a share of one CPU.", \
          CURRENT(HEAP_COST), .priority = 1) \
    FIELD(heap, allocator, "ALLOCATOR", UNIT_TEXT, "The file that holds the allocator.", \
          CURRENT(HEAP_ALLOCATOR), .priority = 2) \
    FIELD(heap, collected, "COLLECTED", UNIT_TEXT, "The runtime whose garbage collector has a heap in the target, if any.", \
          CURRENT(HEAP_COLLECTED), .priority = 2)

#define LEAK_COLUMNS(COLUMN) \
    COLUMN(LEAK_BYTES,        "bytes_per_s",  GAUGE, RAW_BYTES) \
    COLUMN(LEAK_BLOCKS,       "blocks_per_s", REAL,  RAW_PLAIN) \
    COLUMN(LEAK_IS_ESTIMATED, "is_estimated", LABEL, RAW_PLAIN) \
    COLUMN(LEAK_PID,          "pid",          LABEL, RAW_PLAIN) \
    COLUMN(LEAK_CALL,         "call",         TEXT,  RAW_PLAIN) \
    COLUMN(LEAK_OBJECT,       "object",       TEXT,  RAW_PLAIN) \
    COLUMN(LEAK_SYMBOL,       "symbol",       TEXT,  RAW_PLAIN) \
    COLUMN(LEAK_STACK,        "stack",        TEXT,  RAW_PLAIN)

#define LEAK_FIELDS(FIELD) \
    FIELD(leak, bytes_per_s, "STAYS/s", UNIT_BYTES_PER_SECOND, "How fast the memory grows that it allocated and that was not freed.", \
          CURRENT(LEAK_BYTES), .priority = 1) \
    FIELD(leak, blocks_per_s, "BLOCKS/s", UNIT_PER_SECOND, "The same in blocks, or in enlargements of blocks.", \
          CURRENT(LEAK_BLOCKS), .priority = 2) \
    FIELD(leak, basis, "BASIS", UNIT_TEXT, "Either measured, from every call, or inferred, from bursts and the target's growth.", \
          TEXT_FORMULA(basis_name), OF(LEAK_IS_ESTIMATED), .priority = 2) \
    FIELD(leak, pid, "PID", UNIT_ID, "Its process; unknown for several.", \
          CURRENT(LEAK_PID), .priority = 3) \
    FIELD(leak, call, "CALL", UNIT_TEXT, "What it calls to allocate, such as malloc, strdup or mmap.", \
          CURRENT(LEAK_CALL), .priority = 3) \
    FIELD(leak, object, "OBJECT", UNIT_TEXT, "The program or library that holds it.", \
          CURRENT(LEAK_OBJECT), .priority = 3) \
    FIELD(leak, symbol, "SYMBOL", UNIT_TEXT, "The function that calls the allocator, or OBJECT+ADDRESS where it has no name.", \
          CURRENT(LEAK_SYMBOL), .priority = 1) \
    FIELD(leak, stack, "STACK", UNIT_TEXT, "The heaviest of its stacks, from it outwards.", \
          CURRENT(LEAK_STACK))
// clang-format on

DECLARE_TABLE(heap, HEAP_COLUMNS, HEAP_FIELDS);
DECLARE_TABLE(leak, LEAK_COLUMNS, LEAK_FIELDS);
