#include "tables/probes/leak.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *basis_name(const Reading *reading, const Field *field)
{
    static const char *const names[] = {"measured", "inferred"};
    return reading_choice(reading, field->of.columns[0], names, LENGTH_OF(names));
}

DEFINE_TABLE(heap, HEAP_COLUMNS, HEAP_FIELDS,
             .help = "How the target's memory grew, and how its allocator was watched.",
             .source = "usetop leaks", .shape = TABLE_OF_ONE, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(leak, LEAK_COLUMNS, LEAK_FIELDS,
             .help = "The functions that allocate the memory that stays, the largest first.",
             .source = "usetop leaks", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);
