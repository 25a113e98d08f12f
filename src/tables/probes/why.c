#include "tables/probes/why.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *activity_name(const Reading *reading, const Field *field)
{
    return reading_choice(reading, field->of.columns[0], activity_names, ACTIVITIES);
}

static const char *basis_name(const Reading *reading, const Field *field)
{
    static const char *const names[] = {"measured", "inferred"};
    return reading_choice(reading, field->of.columns[0], names, LENGTH_OF(names));
}

DEFINE_TABLE(answer, ANSWER_COLUMNS, ANSWER_FIELDS, .help = "Why a process is slow, in a sentence.",
             .source = "usetop why", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(spent, SPENT_COLUMNS, SPENT_FIELDS,
             .help = "Where the wall-clock time of a process went, the most first.",
             .source = "usetop why", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(chain, CHAIN_COLUMNS, CHAIN_FIELDS,
             .help = "Who waits for whom, from the target to where the waiting ends.",
             .source = "usetop why", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);
