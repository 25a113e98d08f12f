#include "ui/report/metrics/families.h"

#include "query/group.h"
#include "tables/cgroup.h"
#include "tables/checklist.h"
#include "tables/collector.h"
#include "tables/finding.h"
#include "tables/flow.h"
#include "tables/io.h"
#include "tables/irq.h"
#include "tables/limit.h"
#include "tables/net.h"
#include "tables/netns.h"
#include "tables/nfs.h"
#include "tables/socket.h"
#include "tables/system.h"
#include "tables/task.h"
#include "ui/report/plain.h"

#include <stdlib.h>

// Elsewhere, the ids and texts that every screen shows tell the rows apart.
static const struct {
    const TableType *table;
    const Field *labels[7];
} identities[] = {
    {&process_table, {&task_pid, &task_name, &task_container, &task_pod, &task_pod_namespace}},
    {&thread_table,
     {&task_pid, &task_tid, &task_name, &task_container, &task_pod, &task_pod_namespace}},
    {&cgroup_table, {&cgroup_path, &cgroup_container, &cgroup_pod, &cgroup_pod_namespace}},
    {&netns_table, {&netns_name, &netns_namespace}},
    {&netns_link_table, {&netns_link_netns, &netns_link_namespace, &netns_link_name}},
    {&socket_table, {&socket_local, &socket_peer, &socket_name, &socket_netns}},
    {&limit_table, {&limit_name, &limit_setting, &limit_subject, &limit_pid, &limit_netns}},
    {&irq_table, {&irq_name}},
    {&collector_table, {&collector_name}},
    {&step_table, {&step_name}},
    {&io_table, {&io_pid, &io_name, &io_disk, &io_partition, &io_passed_on, &io_file}},
    {&nfs_table, {&nfs_mount, &nfs_server, &nfs_export, &nfs_seen_by_pid}},
    {&flow_table,
     {&flow_pid, &flow_name, &flow_protocol, &flow_namespace, &flow_interface, &flow_peer}},
};

static bool is_describing(const Field *field)
{
    return field->unit == UNIT_TEXT || field->unit == UNIT_LETTER || field->unit == UNIT_ID;
}

static FieldList labels_of(const Query *query)
{
    FieldList labels = {};
    const TableType *table = query->table;
    if (query->group_by != NULL) {
        for (const Field *label = query->group_by; label != NULL; label = group_qualifier(label)) {
            ARRAY_PUSH(&labels, label);
        }
        return labels;
    }
    for (size_t index = 0; index < LENGTH_OF(identities); index++) {
        if (identities[index].table == table) {
            for (const Field *const *label = identities[index].labels; *label != NULL; label++) {
                ARRAY_PUSH(&labels, *label);
            }
            return labels;
        }
    }
    for (size_t index = 0; table->shape != TABLE_OF_ONE && index < table->field_count; index++) {
        if (table->fields[index]->priority == 1 && is_describing(table->fields[index])) {
            ARRAY_PUSH(&labels, table->fields[index]);
        }
    }
    return labels;
}

static bool is_listed(const FieldList *fields, const Field *field)
{
    for (size_t index = 0; index < fields->count; index++) {
        if (fields->items[index] == field) {
            return true;
        }
    }
    return false;
}

static bool has_operand(const Operands *operands, ColumnId column)
{
    return memchr(operands->columns, column, operands->count) != NULL;
}

static const char *unit_of_column(const Column *column)
{
    if (column->unit >= RAW_SECONDS) {
        return "seconds";
    }
    return column->unit >= RAW_BYTES ? "bytes" : NULL;
}

static char *help_of_counter(const TableType *table, ColumnId column)
{
    const Field *nearest = NULL;
    for (size_t index = 0; index < table->field_count; index++) {
        const Field *field = table->fields[index];
        if ((has_operand(&field->of, column) || has_operand(&field->per, column)) &&
            (nearest == NULL || field->of.count < nearest->of.count)) {
            nearest = field;
        }
    }
    return nearest != NULL ? format_string("A raw counter behind %s.%s: %s", table->name,
                                           nearest->name, nearest->help)
                           : format_string("A raw counter from %s.", table->source);
}

static Family counter_family(const TableType *table, ColumnId id)
{
    const Column *column = &table->columns[id];
    const char *unit = unit_of_column(column);
    char *name = format_string("usetop_%s_%s%s%s", table->name, column->name,
                               unit != NULL ? "_" : "", unit != NULL ? unit : "");
    return (Family){name, help_of_counter(table, id), unit, FAMILY_OF_COUNTER, id};
}

static Family gauge_family(const TableType *table, const Field *field)
{
    static const struct {
        const char *ending;
        const char *unit;
    } endings[] = {
        {"_pct", "ratio"},   {"_per_s", "per_second"}, {"_bytes", "bytes"}, {"_seconds", "seconds"},
        {"_hertz", "hertz"}, {"_celsius", "celsius"},  {"_watts", "watts"},
    };
    Family family = {.source = FAMILY_OF_FIELD, .field = field};
    Span stem = span_of(field->name);
    for (size_t index = 0; family.unit == NULL && index < LENGTH_OF(endings); index++) {
        if (span_ends_with(stem, endings[index].ending)) {
            stem.length -= strlen(endings[index].ending);
            family.unit = endings[index].unit;
        }
    }
    family.name =
        format_string("usetop_%s_%.*s%s%s", table->name, (int)stem.length, stem.bytes,
                      family.unit != NULL ? "_" : "", family.unit != NULL ? family.unit : "");
    family.help = format_string("%s%s", field->help,
                                field->unit == UNIT_PERCENT ? " As a ratio: 1 is 100%." : "");
    return family;
}

// Prometheus works the others out from counters, and over any stretch of time.
static bool is_level(const Field *field)
{
    if (field->over != NULL || field_follows_activity(field)) {
        return false;
    }
    return field->of.count == 0 || !column_is_counter(&field->table->columns[field->of.columns[0]]);
}

// Each change of a text or id makes a new series. A task's change all the time, and its command
// line can hold secrets.
static bool is_steady(const Field *field)
{
    return field->table != &task_table && field->formula == NULL;
}

// The kernel's sums of interrupts fall whenever one of their 32-bit parts wraps, which Prometheus
// would show as a spike. The irq table has the parts.
static bool only_rises(const TableType *table, ColumnId column)
{
    return column_is_counter(&table->columns[column]) &&
           !(table == &system_table && (column == SYSTEM_INTERRUPTS || column == SYSTEM_SOFTIRQS));
}

static void add_own(Families *families, const char *name, const char *help)
{
    ARRAY_PUSH(&families->all, (Family){copy_string(name), copy_string(help), NULL, FAMILY_OF_OWN});
}

static void add_findings(Families *families)
{
    add_own(families, "usetop_finding_severity",
            "The gravest finding of each kind: 0 none, 1 note, 2 warning, 3 critical.");
    add_own(families, "usetop_finding", "1 for each finding that stands.");
}

static void add_table(Families *families, FamilyGroup *group)
{
    const Section *section = group->section;
    const TableType *table = section->query.table;
    group->labels = labels_of(&section->query);
    // A sum of tasks falls when a member ends, so it is no counter.
    group->gives_rates = section->has_named_fields || query_is_arranged(&section->query);
    for (ColumnId column = 0; !group->gives_rates && column < table->column_count; column++) {
        if (only_rises(table, column)) {
            ARRAY_PUSH(&families->all, counter_family(table, column));
        }
    }
    for (size_t index = 0; index < section->fields.count; index++) {
        const Field *field = section->fields.items[index].field;
        if (field->unit == UNIT_ROWS || is_listed(&group->labels, field)) {
            continue;
        }
        if (!is_describing(field) && (group->gives_rates || is_level(field))) {
            ARRAY_PUSH(&families->all, gauge_family(table, field));
        } else if (is_describing(field) && (section->has_named_fields || is_steady(field))) {
            ARRAY_PUSH(&group->texts, field);
        }
    }
    if (group->texts.count > 0 || families->all.count == group->first) {
        ARRAY_PUSH(&families->all,
                   (Family){format_string("usetop_%s_info", table->name),
                            format_string("%s Always 1.", table->help), NULL, FAMILY_OF_TEXTS});
    }
}

Families families_of(const Report *report)
{
    Families families = {};
    for (size_t index = 0; index < report->sections.count; index++) {
        FamilyGroup group = {&report->sections.items[index], .first = families.all.count};
        if (group.section->query.table == &finding_table) {
            add_findings(&families);
        } else {
            add_table(&families, &group);
        }
        group.count = families.all.count - group.first;
        ARRAY_PUSH(&families.groups, group);
    }
    return families;
}

void families_free(Families *families)
{
    for (size_t index = 0; index < families->all.count; index++) {
        free(families->all.items[index].name);
        free(families->all.items[index].help);
    }
    for (size_t index = 0; index < families->groups.count; index++) {
        free(families->groups.items[index].labels.items);
        free(families->groups.items[index].texts.items);
    }
    free(families->all.items);
    free(families->groups.items);
}

static void append_escaped(Buffer *out, const char *text, bool escapes_quotes)
{
    for (Span rest = span_of(text); plain_copy_ordinary(out, &rest), rest.length > 0;) {
        const char *start = rest.bytes;
        const uint32_t character = plain_take_character(&rest);
        if (character == '\\' || (character == '"' && escapes_quotes)) {
            buffer_append(out, (char[]){'\\', *start}, 2);
        } else if (character == '\n') {
            buffer_append_string(out, "\\n");
        } else if (character == REPLACEMENT_CHARACTER || plain_is_control(character)) {
            buffer_append_string(out, "\xef\xbf\xbd");
        } else {
            buffer_append(out, start, (size_t)(rest.bytes - start));
        }
    }
}

void family_append_heading(Buffer *out, const Family *family, Dialect dialect)
{
    const bool is_counter = family->source == FAMILY_OF_COUNTER;
    const char *ending = is_counter && dialect == DIALECT_TEXTFILE ? "_total" : "";
    buffer_printf(out, "# HELP %s%s ", family->name, ending);
    append_escaped(out, family->help, dialect == DIALECT_OPENMETRICS);
    buffer_printf(out, "\n# TYPE %s%s %s\n", family->name, ending,
                  is_counter ? "counter" : "gauge");
    if (family->unit != NULL && dialect == DIALECT_OPENMETRICS) {
        buffer_printf(out, "# UNIT %s %s\n", family->name, family->unit);
    }
}

void family_append_series(Buffer *out, const Family *family, Span labels)
{
    buffer_append_string(out, family->name);
    buffer_append_string(out, family->source == FAMILY_OF_COUNTER ? "_total" : "");
    if (labels.length > 0) {
        buffer_append_byte(out, '{');
        buffer_append(out, labels.bytes, labels.length);
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ' ');
}

void labels_add(Buffer *labels, const char *name, const char *value)
{
    if (value != NULL && *value != '\0') {
        buffer_append(labels, ",", labels->length > 0);
        buffer_append_string(labels, name);
        buffer_append_string(labels, "=\"");
        append_escaped(labels, value, true);
        buffer_append_byte(labels, '"');
    }
}
