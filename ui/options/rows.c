// The options that choose rows and put them in order.
#include "base/users.h"
#include "collectors/containers/host.h"
#include "query/group.h"
#include "tables/task.h"
#include "ui/options/everyday_names.h"
#include "ui/options/filter_parse.h"
#include "ui/options/filter_sense.h"
#include "ui/options/groups.h"
#include "ui/options/names.h"
#include "ui/options/values.h"

#include <strings.h>

bool option_pids(Options *options, const char *argument, Error *error)
{
    const size_t earlier = options->pids.count;
    Span rest = span_of(argument);
    for (Span item; take_list_item(&rest, &item);) {
        // pidof and pgrep put blanks between theirs.
        for (Span word; span_take_word(&item, &word);) {
            uint64_t pid = 0;
            if (!parse_integer(word, 1, INT32_MAX, &pid, error)) {
                return false;
            }
            ARRAY_PUSH(&options->pids, (int32_t)pid);
        }
    }
    return options->pids.count > earlier || fail(error, "no process id is given");
}

static bool option_user(Options *options, const char *argument, Error *error)
{
    const bool is_excluded = argument[0] == '!';
    options->user = (UserChoice){argument + is_excluded, NAN, is_excluded};
    return options->user.name[0] != '\0' || fail(error, "no user is given");
}

static bool option_any_user(Options *options, const char *argument, Error *error)
{
    const bool is_given = option_user(options, argument, error);
    options->user.is_any_user = true;
    return is_given;
}

static bool look_up_user(Options *options, Error *error)
{
    UserChoice *user = &options->user;
    if (user->name == NULL) {
        return true;
    }
    uint64_t uid = 0;
    Error not_a_number;
    if (strcmp(user->name, "root") == 0 ||
        parse_integer(span_of(user->name), 0, UINT32_MAX, &uid, &not_a_number)) {
        user->uid = (double)uid;
        return true;
    }
    if (options->sysroots.count > 0) {
        return fail(error, "a sysroot has no user names: give the user id of '%.*s'",
                    SHOWN(span_of(user->name)));
    }
    if (host_is_visited()) {
        return true; // The container has other users, so tasks are matched by the name.
    }
    uint32_t named_uid = 0;
    if (!user_id_of(user->name, &named_uid)) {
        return fail_unknown_user(user->name, error);
    }
    user->uid = named_uid;
    return true;
}

bool parse_order(const char *text, Order *order, Error *error)
{
    Span word = span_trim(span_of(text));
    const bool falls = span_take_prefix(&word, "+");
    const bool rises = !falls && span_take_prefix(&word, "-");
    const TableType *table = NULL;
    const Field *field = field_meant_by(&process_table, word, NULL);
    field = field != NULL ? field : parse_field(word, table_bit(&process_table), &table, error);
    if (field == NULL) {
        return false;
    }
    if (field->unit == UNIT_ROWS) {
        fail(error, "'%s' holds rows, which have no order", field->name);
        return false;
    }
    *order = falls || rises ? (Order){field, rises} : natural_order(field);
    return true;
}

static bool option_order(Options *options, const char *argument, Error *error)
{
    Order order;
    if (!parse_order(argument, &order, error)) {
        return false;
    }
    options->orders[order.field->table->id] = order;
    return true;
}

bool option_top(Options *options, const char *argument, Error *error)
{
    uint64_t top = 0;
    if (!parse_integer(span_of(argument), 1, INT32_MAX, &top, error)) {
        return false;
    }
    options->top = (size_t)top;
    return true;
}

bool option_filter(Options *options, const char *argument, Error *error)
{
    size_t offset = 0;
    Error cause;
    Filter *filter = parse_filter(argument, &offset, &cause);
    if (filter == NULL) {
        return fail_at_place(error, argument, offset, &cause);
    }
    Filter **kept = &options->filters[filter->table->id];
    *kept = filter_both(*kept, filter);
    return true;
}

static bool option_group_by(Options *options, const char *argument, Error *error)
{
    const Span word = span_trim(span_of(argument));
    const TableType *table = NULL;
    const Field *field = strcasecmp(argument, "cpu") == 0
                             ? &task_last_cpu
                             : parse_field(word, table_bit(&process_table), &table, error);
    options->group_by = field;
    if (field != NULL && !field_makes_groups(field)) {
        return fail(error,
                    "'%.*s' is not a text or label of tasks, as program, user, cgroup "
                    "and cpu are",
                    SHOWN(word));
    }
    return field != NULL;
}

static bool finish(Options *options, Error *error)
{
    options->shows_tree |= options->shows_tree_totals;
    if (options->shows_tree && options->group_by != NULL) {
        return fail(error, "groups have no parents: choose --group-by or --tree");
    }
    return look_up_user(options, error) && check_filters(options, error);
}

// clang-format off
static const Option rows[] = {
    {'H', "threads", .help = "List threads.", SETS(shows_threads)},
    {'i', "hide-idle", .help = "Leave out tasks that neither ran nor wait to.",
     SETS(hides_idle_tasks)},
    {'c', "command-line", .help = "Show command lines in place of names.",
     SETS(shows_command_line)},
    {'p', "pid", {"PID", ARGUMENT_PID, .is_list = true}, "Only these processes; in a tree, with their descendants.", option_pids},
    {'u', "user", {"USER", ARGUMENT_USER},
     "Only the tasks of this user, by name or id; with !USER, everybody else's.", option_user},
    {'U', "any-user", {"USER", ARGUMENT_USER},
     "The same, where the real, saved or filesystem user counts too.", option_any_user},
    {'S', "cumulative", .help = "Show CPU time with that of the children that a process has reaped.",
     SETS(shows_cumulative_time)},
    {'o', "sort", {"FIELD", .choices = field_choice},
     "Sort tasks by a field's name or title, or another table by TABLE.FIELD. As in top, +FIELD "
     "puts the highest first and -FIELD the lowest.", option_order},
    {0, "filter", {"EXPR"},
     "Only the tasks that hold a text, or meet a condition such as 'cpu > 5 and user = "
     "postgres'. TABLE.FIELD filters another table.", option_filter},
    {0, "group-by", {"FIELD", .choices = field_choice},
     "Sum tasks by program, user, cgroup, container, pod, cpu, or any other text or label.", option_group_by},
    {0, "tree", .help = "Put each task below its parent.", SETS(shows_tree)},
    {0, "tree-totals", .help = "The same, with the sums of its subtree on each row.",
     SETS(shows_tree_totals)},
    {0, "top", {"N"}, "Only the first N tasks, or rows of the table that -o names.", option_top},
    {0, "all", .help = "Show idle devices too.", SETS(shows_idle_devices)},
};
// clang-format on

const OptionGroup row_options = {"Rows", OPTIONS(rows), finish};
