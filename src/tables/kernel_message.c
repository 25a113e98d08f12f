#include "tables/kernel_message.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *level_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {"emerg", "alert", "crit", "err", "warn"};
    return reading_choice(reading, KERNEL_MESSAGE_LEVEL, names, LENGTH_OF(names));
}

DEFINE_TABLE(kernel_message, KERNEL_MESSAGE_COLUMNS, KERNEL_MESSAGE_FIELDS,
             .help = "The kernel's latest warnings and errors, oldest first.",
             .source = "/dev/kmsg");
