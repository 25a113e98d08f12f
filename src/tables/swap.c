#include "tables/swap.h"

#include "tables/define.h"

DEFINE_TABLE(swap, SWAP_COLUMNS, SWAP_FIELDS, .help = "Each swap device or file.",
             .source = "/proc/swaps");
