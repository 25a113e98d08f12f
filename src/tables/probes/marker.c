#include "tables/probes/marker.h"

#include "tables/define.h"

DEFINE_TABLE(marker, MARKER_COLUMNS, MARKER_FIELDS,
             .help = "The markers of a program and its libraries.", .source = "usetop markers",
             .shape = TABLE_OF_FINISHED, .expensive = true, .from_probe = true);
