// Any text is either refused at a place within it, or gives a filter that can test rows.
// Reaches: parse_filter parse_condition query_run
#include "model/draft.h"
#include "query/query.h"
#include "tables/task.h"
#include "tests/fuzz/target.h"
#include "ui/options/filter_parse.h"

#include <locale.h>
#include <stdlib.h>

// In each table, a row that knows every column and one that knows none.
static const Sample *made_up_sample(void)
{
    Draft *draft = draft_new(NULL, &(Moment){.ticks_per_second = 100, .page_bytes = 4096});
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const TableType *table = all_tables[id];
        draft_row(draft, table, (Key){});
        Row *row = draft_row(draft, table, (Key){1});
        for (ColumnId column = 0; column < table->column_count; column++) {
            if (table->columns[column].kind == TEXT) {
                row_set_string(row, column, "postgres: 日本語 --type=a \xff");
            } else if (table->columns[column].kind != ROWS) {
                row_set(row, column, column);
            }
        }
    }
    return sample_new(draft_finish(draft));
}

static void try_parser(typeof(parse_filter) *parse, const char *text, const Sample *sample)
{
    size_t offset = 0;
    Error error = {};
    Filter *filter = parse(text, &offset, &error);
    if (filter == NULL) {
        assert(offset <= strlen(text) && error.message[0] != '\0');
    } else {
        Selection selection = {};
        query_run(&(Query){filter->table, .filter = filter}, sample, &selection);
        selection_free(&selection);
    }
    filter_free(filter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Sample *sample;
    if (sample == NULL) {
        setlocale(LC_CTYPE, "C.UTF-8");
        sample = made_up_sample();
    }
    char *text = string_of((Span){(const char *)data, size});
    try_parser(parse_filter, text, sample);
    try_parser(parse_condition, text, sample);
    free(text);
    return 0;
}
