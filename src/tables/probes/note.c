#include "tables/probes/note.h"

#include "tables/define.h"

DEFINE_TABLE(note, NOTE_COLUMNS, NOTE_FIELDS, .help = "Remarks on a probe's results.",
             .source = "every probe", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);
