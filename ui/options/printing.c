// The options that say what a report holds.
#include "ui/options/groups.h"
#include "ui/options/names.h"
#include "ui/options/values.h"

bool option_tables(Options *options, const char *argument, Error *error)
{
    Span rest = span_of(argument);
    for (Span item; take_list_item(&rest, &item);) {
        const TableType *table = parse_table(item, error);
        if (table == NULL) {
            return false;
        }
        ARRAY_PUSH(&options->tables, table);
    }
    return options->tables.count > 0 || fail(error, "no table is given");
}

// What a bare name means depends on the tables, so the report's plan looks the fields up.
static bool option_fields(Options *options, const char *argument, Error *error)
{
    ARRAY_PUSH(&options->fields, argument);
    Span rest = span_of(argument);
    Span first;
    return take_list_item(&rest, &first) || fail(error, "no field is given");
}

// clang-format off
static const Option tables[] = {
    {0, "tables", {"TABLE", .choices = table_choice, .is_list = true},
     "Print these tables; 'usetop fields' lists them.", option_tables},
    {0, "fields", {"FIELD", .choices = field_choice, .is_list = true},
     "Print these fields: of the tasks, of the --tables, or as TABLE.FIELD.", option_fields},
};
// clang-format on

const OptionGroup table_options = {"Tables", OPTIONS(tables)};

static const Option help[] = {
    {'h', "help", .help = "Print this help.", SETS(wants_help)},
    {'V', "version", .help = "Print the version.", SETS(wants_version)},
};

const OptionGroup help_options = {"Help", OPTIONS(help)};
