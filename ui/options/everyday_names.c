#include "ui/options/everyday_names.h"

#include "tables/catalog.h"
#include "tables/task.h"
#include "ui/options/filter_values.h"
#include "ui/options/values.h"

#include <ctype.h>
#include <stdlib.h>

typedef ARRAY_OF(const Field *) FieldCandidates;

// The words of ps, top and everyday speech.
static const struct {
    const Field *field;
    const char *words;
} synonyms[] = {
    {&task_cpu_pct, "pcpu"},
    {&task_memory_pct, "ram pmem"},
    {&task_res_bytes, "mem memory ram resident"},
    {&task_virt_bytes, "vsize virtual"},
    {&task_open_files, "fd fds descriptors"},
    {&task_open_files_pct, "fd fds"},
    {&task_threads, "thread nlwp"},
    {&task_state, "stat status"},
    {&task_user, "username owner"},
    {&task_uid, "euid"},
    {&task_ppid, "parent"},
    {&task_priority, "pri prio"},
    {&task_last_cpu, "psr core"},
    {&task_age_seconds, "etime uptime"},
    {&task_cpu_time_seconds, "cputime"},
    {&task_io_bytes_per_s, "disk"},
    {&task_program, "process"},
    {&task_command, "args cmdline"},
};

// Whether it is a field's name or title, but for the unit.
static bool is_stem_of(const char *word, const char *spelling)
{
    static const char units[] = "% /s _pct _bytes _bytes_per_s _per_s _seconds _celsius _watts";
    if (spelling == NULL) {
        return false;
    }
    const size_t length = strlen(word);
    if (spelling[0] == '%') {
        return strcasecmp(word, spelling + 1) == 0;
    }
    return strncasecmp(word, spelling, length) == 0 &&
           span_lists(span_of(units), ' ', spelling + length);
}

// The likeliest come first.
static FieldCandidates candidates_for(const TableType *table, Span typed)
{
    FieldCandidates fields = {};
    char word[32];
    if (!span_copy(typed, word, sizeof word)) {
        return fields;
    }
    for (char *letter = word; *letter != '\0'; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    for (size_t index = 0; index < table->field_count; index++) {
        const Field *field = table->fields[index];
        if (is_stem_of(word, field->name) || is_stem_of(word, field->title) ||
            is_stem_of(word, field->alias)) {
            ARRAY_PUSH(&fields, field);
        }
    }
    for (size_t index = 0; index < LENGTH_OF(synonyms); index++) {
        if (field_belongs_to(synonyms[index].field, table) &&
            span_lists(span_of(synonyms[index].words), ' ', word)) {
            ARRAY_PUSH(&fields, synonyms[index].field);
        }
    }
    return fields;
}

static bool can_compare(const Field *field, const char *value)
{
    double number = 0;
    return value == NULL || !field_is_number(field) ||
           parse_amount(value, field, &number, &(Error){});
}

// "mem > 5" is a percentage, as in top, and "mem > 500000000" is not.
static bool suits(const Field *field, const char *value)
{
    constexpr double TOO_MANY_PERCENT = 1'000'000;
    Span rest = span_of(value != NULL ? value : "");
    return can_compare(field, value) &&
           !(field->unit == UNIT_PERCENT && take_decimal(&rest) >= TOO_MANY_PERCENT);
}

const Field *field_meant_by(const TableType *table, Span word, const char *value)
{
    const Field *named = field_called(table, word);
    if (named != NULL && can_compare(named, value)) {
        return named;
    }
    FieldCandidates candidates = candidates_for(table, word);
    const Field *meant = NULL;
    for (size_t index = 0; meant == NULL && index < candidates.count; index++) {
        meant = suits(candidates.items[index], value) ? candidates.items[index] : NULL;
    }
    // Beside a number it is the value that is wrong, and beside a text more likely the name.
    const bool is_amount = value != NULL && (*value == '\0' || isdigit((unsigned char)*value));
    if (meant == NULL) {
        meant = named == NULL && is_amount && candidates.count > 0 ? candidates.items[0] : named;
    }
    free(candidates.items);
    return meant;
}
