#include "tables/probes/stacks.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *kind_name(const Reading *reading, const Field *field)
{
    static const char *const names[] = {
        [FRAME_OF_USER] = "user",
        [FRAME_OF_KERNEL] = "kernel",
        [FRAME_OF_TASK] = "task",
        [FRAME_OF_LABEL] = "label",
    };
    return reading_choice(reading, field->of.columns[0], names, LENGTH_OF(names));
}

DEFINE_TABLE(function, FUNCTION_COLUMNS, FUNCTION_FIELDS,
             .help = "Where the time went, by function, the highest own share first.",
             .source = "usetop profile", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(call, CALL_COLUMNS, CALL_FIELDS, .help = "A caller or a callee of a function.",
             .source = "usetop profile", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true, .is_child = true);

DEFINE_TABLE(frame, FRAME_COLUMNS, FRAME_FIELDS,
             .help = "The frames of a flame graph, each followed by its callees.",
             .source = "usetop profile", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);
