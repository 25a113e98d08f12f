#include "ui/commands/check_alerting.h"

#include "tables/task.h"
#include "ui/options/alerts.h"
#include "ui/options/filter_sense.h"
#include "ui/options/groups.h"
#include "ui/options/names.h"
#include "ui/settings/settings.h"

static Alerting given;

static bool option_ignore(Options *, const char *argument, Error *error)
{
    return parse_ignores(argument, &given, error);
}

static bool option_warning(Options *, const char *argument, Error *error)
{
    return parse_warning(argument, &given, error);
}

static bool option_critical(Options *, const char *argument, Error *error)
{
    return parse_critical(argument, &given, error);
}

static bool check_scope(Options *options, Error *error)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (options->filters[id] != NULL && id != process_table.id) {
            return fail(error,
                        "--filter: it picks processes here, not rows of %s; --ignore leaves out "
                        "other subjects",
                        all_tables[id]->name);
        }
    }
    for (size_t index = 0; index < given.conditions.count; index++) {
        const Condition *condition = &given.conditions.items[index];
        const char *option = condition->severity == SEVERITY_CRITICAL ? "--critical" : "--warning";
        if (!check_sense(condition->filter, options, option, error)) {
            return false;
        }
    }
    return check_filters(options, error);
}

// clang-format off
static const Option alerts[] = {
    {0, "ignore", {"ID[:SUBJECT]", .choices = finding_id_choice, .is_list = true},
     "Leave out these findings, or only those about one subject. Both parts take wildcards, as in "
     "'fs.*:/mnt/*'. May be repeated.", option_ignore},
    {0, "warning", {"EXPR", .choices = field_choice},
     "Warn of each row that meets a condition, such as 'filesystem.used_pct > 80' or 'name == "
     "postgres and cpu_pct > 90'. May be repeated.", option_warning},
    {0, "critical", {"EXPR", .choices = field_choice},
     "The same, as a critical finding.", option_critical},
    {'p', "pid", {"PID", ARGUMENT_PID, .is_list = true},
     "Only the findings in which these processes are culprits or victims.", option_pids},
    {0, "filter", {"EXPR"},
     "The same for the processes that hold a text, or meet a condition such as 'user == postgres'.",
     option_filter},
};
// clang-format on

const OptionGroup alerting_options = {"Alerting", OPTIONS(alerts), check_scope};

static bool check_inspections(const Alerting *alerting, const Options *options, Error *error)
{
    for (size_t index = 0; index < alerting->conditions.count; index++) {
        const TableType *table = alerting->conditions.items[index].filter->table;
        if (options_lack_focus(options, table)) {
            return fail(error, "a condition on the table %s needs -p with 1 to %d processes",
                        table->name, MAX_FOCUSED_TASKS);
        }
    }
    return true;
}

bool alerting_load(Alerting *alerting, const Options *options, Error *error)
{
    *alerting = given;
    given = (Alerting){};
    alerting->scope =
        (TaskScope){options->pids.items, options->pids.count, options->filters[process_table.id]};
    return settings_load_for_check(alerting, error) && check_inspections(alerting, options, error);
}
