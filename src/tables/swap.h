// Swap devices and files. The key is {the hash of the path}.
#pragma once

#include "schema/schema.h"

// clang-format off
#define SWAP_COLUMNS(COLUMN) \
    COLUMN(SWAP_NAME,        "name",        TEXT,  RAW_PLAIN) \
    COLUMN(SWAP_TYPE,        "type",        TEXT,  RAW_PLAIN) \
    COLUMN(SWAP_SIZE,        "size",        GAUGE, RAW_KIB) \
    COLUMN(SWAP_USED,        "used",        GAUGE, RAW_KIB) \
    COLUMN(SWAP_PRIORITY,    "priority",    LABEL, RAW_PLAIN) \
    COLUMN(SWAP_ZRAM_STORED, "zram_stored", GAUGE, RAW_BYTES) \
    COLUMN(SWAP_ZRAM_MEMORY, "zram_memory", GAUGE, RAW_BYTES)

#define SWAP_FIELDS(FIELD) \
    FIELD(swap, name, "SWAP", UNIT_TEXT, "The path of the device or file.", CURRENT(SWAP_NAME), .priority = 1) \
    FIELD(swap, type, "TYPE", UNIT_TEXT, "One of partition, file and zram.", CURRENT(SWAP_TYPE), .priority = 3) \
    FIELD(swap, size_bytes, "SIZE", UNIT_BYTES, "Its size.", CURRENT(SWAP_SIZE), .priority = 1) \
    FIELD(swap, used_bytes, "USED", UNIT_BYTES, "The space in use.", CURRENT(SWAP_USED), .priority = 1) \
    FIELD(swap, used_pct, "USED%", UNIT_PERCENT, "That as a share of its size.", \
          RATIO(SWAP_USED), PER(SWAP_SIZE), .priority = 2, .role = USE_UTILIZATION) \
    FIELD(swap, priority, "PRIO", UNIT_ID, "Higher ones are used first.", CURRENT(SWAP_PRIORITY), .priority = 4) \
    FIELD(swap, zram_memory_bytes, "RAM", UNIT_BYTES, "The memory that a zram device takes.", \
          CURRENT(SWAP_ZRAM_MEMORY), .priority = 2, .source = ZRAM_SOURCE) \
    FIELD(swap, zram_ratio, "RATIO", UNIT_NUMBER, "The data that it holds for each byte of that memory.", \
          RATIO(SWAP_ZRAM_STORED), PER(SWAP_ZRAM_MEMORY), .priority = 3, .source = ZRAM_SOURCE)
// clang-format on

#define ZRAM_SOURCE "/sys/block/zramN/mm_stat"

DECLARE_TABLE(swap, SWAP_COLUMNS, SWAP_FIELDS);
