#include "tables/probes/wait.h"

#include "model/evaluate.h"
#include "tables/define.h"

const char *const wait_class_names[WAIT_CLASSES] = {
    [WAIT_ON_LOCK] = "lock",   [WAIT_ON_DISK] = "disk",   [WAIT_ON_NETWORK] = "network",
    [WAIT_ON_SLEEP] = "sleep", [WAIT_ON_OTHER] = "other",
};

static const char *class_name(const Reading *reading, const Field *field)
{
    return reading_choice(reading, field->of.columns[0], wait_class_names, WAIT_CLASSES);
}

DEFINE_TABLE(wait_class, CLASSED_COLUMNS, CLASSED_FIELDS, .help = "The waits of each class.",
             .source = "usetop waits", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(wait, PLACE_COLUMNS, PLACE_FIELDS,
             .help = "Where threads blocked, by name and stack, the longest first.",
             .source = "usetop waits", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(lock, CONTENDED_COLUMNS, CONTENDED_FIELDS,
             .help = "The locks that threads waited for, the longest first.",
             .source = "usetop waits", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(waiter, WAITER_COLUMNS, WAITER_FIELDS, .help = "A thread that waited for a lock.",
             .source = "usetop waits", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true, .is_child = true);
