#include "tables/ecc.h"

#include "tables/define.h"

DEFINE_TABLE(ecc, ECC_COLUMNS, ECC_FIELDS, .help = "Memory errors, where the machine has ECC.",
             .source = "/sys/devices/system/edac", .falls_when_remade = true);
