#include "ui/settings/keys.h"

#include "tables/task.h"
#include "ui/options/alerts.h"
#include "ui/options/groups.h"
#include "ui/options/names.h"
#include "ui/options/values.h"
#include "ui/views/screens.h"

#include <stdlib.h>

static const double longest_seconds = 366 * 86400;
static const double highest_percent = 100;

static bool parse_switch(const char *text, void *value, Error *error)
{
    return parse_yes_or_no(text, value, error);
}

static void append_switch(Buffer *out, const void *value)
{
    buffer_append_string(out, *(const bool *)value ? "yes" : "no");
}

static bool parse_theme(const char *text, void *value, Error *error)
{
    size_t index = 0;
    const bool is_known = parse_choice(span_of(text), "theme", theme_choice, &index, error);
    *(const Theme **)value = is_known ? &all_themes[index] : NULL;
    return is_known;
}

static void append_theme(Buffer *out, const void *value)
{
    buffer_append_string(out, (*(const Theme *const *)value)->name);
}

static bool parse_screen(const char *text, void *value, Error *error)
{
    size_t index = 0;
    const bool is_known = parse_choice(span_of(text), "screen", screen_choice, &index, error);
    *(const Screen **)value = all_screens[index];
    return is_known;
}

static void append_screen(Buffer *out, const void *value)
{
    buffer_append_string(out, (*(const Screen *const *)value)->name);
}

static const Field *parse_task_field(Span word, Error *error)
{
    const TableType *table = NULL;
    const Field *field = parse_field(word, table_bit(&process_table), &table, error);
    if (field != NULL && !field_belongs_to(field, &process_table)) {
        fail(error, "'%.*s' is not a field of tasks", SHOWN(word));
        return NULL;
    }
    return field;
}

static bool parse_columns(const char *text, void *value, Error *error)
{
    ColumnChoice *columns = value;
    columns->count = 0;
    Span rest = span_of(text);
    for (Span item, word; take_list_item(&rest, &item);) {
        while (span_take_word(&item, &word)) {
            const Field *field = parse_task_field(word, error);
            if (field == NULL) {
                return false;
            }
            if (columns->count < MAX_CHOSEN_COLUMNS && !column_choice_holds(columns, field)) {
                columns->fields[columns->count++] = field;
            }
        }
    }
    return true;
}

static void append_columns(Buffer *out, const void *value)
{
    const ColumnChoice *columns = value;
    for (size_t index = 0; index < columns->count; index++) {
        buffer_printf(out, "%s%s", index > 0 ? ", " : "", columns->fields[index]->name);
    }
}

static bool parse_sort(const char *text, void *value, Error *error)
{
    Order *order = value;
    *order = (Order){};
    return *text == '\0' || (parse_order(text, order, error) &&
                             (field_belongs_to(order->field, &process_table) ||
                              fail(error, "'%.*s' is not a field of tasks", SHOWN(span_of(text)))));
}

static void append_sort(Buffer *out, const void *value)
{
    const Order *order = value;
    if (order->field != NULL) {
        const bool is_natural = order->ascending == natural_order(order->field).ascending;
        const char *sign = order->ascending ? "-" : "+";
        buffer_printf(out, "%s%s", is_natural ? "" : sign, order->field->name);
    }
}

static bool parse_interval(const char *text, void *value, Error *error)
{
    Options parsed = {};
    const bool is_valid = check_comma(text, error) && option_interval(&parsed, text, error);
    *(double *)value = parsed.sampler.interval_seconds;
    return is_valid;
}

static bool parse_duration(const char *text, void *value, Error *error)
{
    return check_comma(text, error) && parse_seconds(text, 0, longest_seconds, value, error);
}

static bool parse_size(const char *text, void *value, Error *error)
{
    const Span whole = span_of(text);
    char *size =
        format_string("%.*s", (int)whole.length - (span_ends_with(whole, "/s") ? 2 : 0), text);
    uint64_t bytes = 0;
    const bool is_valid = check_comma(text, error) && parse_bytes(size, &bytes, error);
    *(double *)value = (double)bytes;
    free(size);
    return is_valid;
}

static bool parse_number_before(const char *text, const char *unit, double *number, Error *error)
{
    if (!check_comma(text, error)) {
        return false;
    }
    char *plain = copy_string(text);
    char *comma = strchr(plain, ',');
    if (comma != NULL) {
        *comma = '.';
    }
    char *end = plain;
    *number = strtod(plain, &end);
    const Span rest = span_trim(span_of(end));
    const bool is_valid = end != plain && isfinite(*number) && *number >= 0 &&
                          (rest.length == 0 || span_equals(rest, unit));
    free(plain);
    return is_valid ||
           fail(error, "'%.*s' is not a number such as 2000 or 0.5", SHOWN(span_of(text)));
}

static bool parse_number(const char *text, void *value, Error *error)
{
    return parse_number_before(text, "/s", value, error);
}

static bool parse_percent(const char *text, void *value, Error *error)
{
    return (parse_number_before(text, "%", value, error) && *(double *)value <= highest_percent) ||
           fail(error, "'%.*s' is not a percentage from 0 to 100", SHOWN(span_of(text)));
}

static void append_number(Buffer *out, const void *value)
{
    buffer_printf(out, "%.15g", *(const double *)value);
}

static void append_size(Buffer *out, const void *value)
{
    static const char *const prefixes[] = {"", "K", "M", "G", "T"};
    double number = *(const double *)value;
    size_t prefix = 0;
    while (number > 0 && fmod(number, KIB) == 0 && prefix + 1 < LENGTH_OF(prefixes)) {
        number /= KIB;
        prefix++;
    }
    buffer_printf(out, "%.0f%s", number, prefixes[prefix]);
}

static bool add_line(SettingLines *lines, const char *text,
                     bool (*parse)(const char *, Alerting *, Error *), Error *error)
{
    if (*text == '\0') {
        return true;
    }
    Alerting trial = {};
    const bool is_valid = parse(text, &trial, error);
    alerting_free(&trial);
    if (is_valid) {
        ARRAY_PUSH(lines, copy_string(text));
    }
    return is_valid;
}

static bool add_ignores(const char *text, void *value, Error *error)
{
    return add_line(value, text, parse_ignores, error);
}

static bool add_condition(const char *text, void *value, Error *error)
{
    return add_line(value, text, parse_warning, error);
}

static const ValueType ignores_type = {add_ignores};
static const ValueType condition_type = {add_condition};
static const ValueType switch_type = {parse_switch, append_switch};
static const ValueType theme_type = {parse_theme, append_theme};
static const ValueType screen_type = {parse_screen, append_screen};
static const ValueType columns_type = {parse_columns, append_columns};
static const ValueType sort_type = {parse_sort, append_sort};
static const ValueType interval_type = {parse_interval, append_number};
static const ValueType duration_type = {parse_duration, append_number};
static const ValueType size_type = {parse_size, append_size};
static const ValueType number_type = {parse_number, append_number};
static const ValueType percent_type = {parse_percent, append_number};

static const ValueType *type_of_unit(Unit unit)
{
    switch (unit) {
    case UNIT_SECONDS:
        return &duration_type;
    case UNIT_BYTES:
    case UNIT_BYTES_PER_SECOND:
        return &size_type;
    case UNIT_PERCENT:
        return &percent_type;
    default:
        return &number_type;
    }
}

#define OF_DASHBOARD(name, type, member, help) \
    {DASHBOARD_SECTION, name, help, &(type), offsetof(Settings, member)}

static const SettingKey dashboard_keys[] = {
    OF_DASHBOARD("theme", theme_type, theme, "The colours, as for --theme."),
    OF_DASHBOARD("interval", interval_type, interval_seconds, "Seconds between samples."),
    OF_DASHBOARD("screen", screen_type, screen, "The screen to start on."),
    OF_DASHBOARD("mouse", switch_type, uses_mouse, "Take clicks and the wheel."),
    OF_DASHBOARD("threads", switch_type, shows_threads, "List threads."),
    OF_DASHBOARD("hide_idle", switch_type, hides_idle_tasks, "Leave out idle tasks."),
    OF_DASHBOARD("hide_kernel", switch_type, hides_kernel_threads, "Leave out kernel threads."),
    OF_DASHBOARD("command_line", switch_type, shows_command_line, "Show command lines."),
    OF_DASHBOARD("tree", switch_type, shows_tree, "Show tasks as a tree."),
};

#define OF_CHECK(name, type, member, help) \
    {CHECK_SECTION, name, help, &(type), offsetof(Settings, check.member)}

static const SettingKey check_keys[] = {
    OF_CHECK("ignore", ignores_type, ignores,
             "Findings to leave out, as for --ignore. May be repeated."),
    OF_CHECK("warning", condition_type, warnings,
             "A condition, as for --warning. May be repeated."),
    OF_CHECK("critical", condition_type, criticals,
             "A condition, as for --critical. May be repeated."),
};

SettingKeys all_setting_keys(void)
{
    SettingKeys keys = {};
    for (size_t index = 0; index < LENGTH_OF(dashboard_keys); index++) {
        ARRAY_PUSH(&keys, dashboard_keys[index]);
    }
    for (size_t index = 0; all_screens[index] != NULL; index++) {
        const size_t start = offsetof(Settings, screens) + index * sizeof(ScreenSettings);
        const char *section = all_screens[index]->name;
        if (all_screens[index]->task_order != NULL) {
            ARRAY_PUSH(&keys,
                       (SettingKey){section, "columns", "Fields of tasks; none for the usual.",
                                    &columns_type, start + offsetof(ScreenSettings, columns)});
            ARRAY_PUSH(&keys, (SettingKey){section, "sort", "The order of tasks, as for -o.",
                                           &sort_type, start + offsetof(ScreenSettings, order)});
        }
    }
    for (size_t index = 0; index < LENGTH_OF(check_keys); index++) {
        ARRAY_PUSH(&keys, check_keys[index]);
    }
    for (size_t index = 0; index < all_thresholds_count; index++) {
        const ThresholdInfo *info = &all_thresholds[index];
        ARRAY_PUSH(&keys, (SettingKey){THRESHOLDS_SECTION, info->name, info->help,
                                       type_of_unit(info->unit),
                                       offsetof(Settings, thresholds) + info->offset});
    }
    return keys;
}
