// /proc/PID/limits, in columns of fixed width, and what /proc/PID/status says is in use.
#include "collectors/inspection/look.h"

enum { NAME_COLUMNS = 26 };

static const struct {
    const char *limit;
    const char *status_line;
    uint64_t scale;
} uses[] = {
    {"data size", "VmData:", BYTES_PER_KIB},
    {"stack size", "VmStk:", BYTES_PER_KIB},
    {"address space", "VmSize:", BYTES_PER_KIB},
    {"locked memory", "VmLck:", BYTES_PER_KIB},
    {"pending signals", "SigQ:", 1},
};

static LimitUnit unit_named(Span word)
{
    if (span_equals(word, "bytes")) {
        return LIMIT_IN_BYTES;
    }
    if (span_equals(word, "seconds")) {
        return LIMIT_IN_SECONDS;
    }
    return span_equals(word, "us") ? LIMIT_IN_MICROSECONDS : LIMIT_IN_THINGS;
}

static void take_limit(Span *line, Row *row, ColumnId column)
{
    Span word;
    int64_t limit = 0;
    if (span_take_word(line, &word) && span_take_signed(&word, &limit)) {
        row_set_signed(row, column, limit);
    }
}

static void add_limit(InspectionRead *look, Span line, uint64_t place)
{
    Span name = span_trim((Span){line.bytes, NAME_COLUMNS});
    Span rest = {line.bytes + NAME_COLUMNS, line.length - NAME_COLUMNS};
    if (span_take_prefix(&name, "Max ")) {
        Row *row = look_add_row(look, &rlimit_table, place);
        row_set_signed(row, RLIMIT_ROW_PID, look->pid);
        row_set_text(row, RLIMIT_ROW_NAME, name);
        take_limit(&rest, row, RLIMIT_ROW_SOFT);
        take_limit(&rest, row, RLIMIT_ROW_HARD);
        row_set(row, RLIMIT_ROW_UNIT, unit_named(span_trim(rest)));
    }
}

static void add_use(const InspectionRead *look, Row *row, Span status)
{
    const char *name = row_text(row, RLIMIT_ROW_NAME);
    if (strcmp(name, "open files") == 0 && row_knows(look->detail, DETAIL_DESCRIPTORS)) {
        row_set(row, RLIMIT_ROW_USED, row_number(look->detail, DETAIL_DESCRIPTORS));
    }
    for (size_t index = 0; index < LENGTH_OF(uses); index++) {
        uint64_t used = 0;
        if (strcmp(name, uses[index].limit) == 0 &&
            span_find_number(status, uses[index].status_line, &used)) {
            row_set(row, RLIMIT_ROW_USED, used * uses[index].scale);
        }
    }
}

void look_at_limits(InspectionRead *look)
{
    const size_t first = look->rows.count;
    Span text;
    if (!kernel_read(look->files, &text, "proc/%d/limits", look->pid)) {
        return;
    }
    for (Span line; span_take_line(&text, &line);) {
        if (line.length > NAME_COLUMNS) {
            add_limit(look, line, look->rows.count - first);
        }
    }
    if (!kernel_read(look->files, &text, "proc/%d/status", look->living_id)) {
        text = span_of("");
    }
    for (size_t index = first; index < look->rows.count; index++) {
        add_use(look, look->rows.items[index], text);
    }
}
