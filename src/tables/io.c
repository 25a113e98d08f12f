#include "tables/io.h"

#include "tables/birth.h"
#include "tables/define.h"

DEFINE_TABLE(io, IO_COLUMNS, IO_FIELDS,
             .help = "Reads, writes and syncs by process, disk and file.", .source = "BPF",
             .expensive = true, .sparse = true, .falls_when_remade = true,
             .starts_from_zero = is_always_born_at_zero);
