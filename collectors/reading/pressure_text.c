#include "collectors/reading/pressure_text.h"

// "some avg10=0.00 avg60=0.00 avg300=0.00 total=12345"
void read_stall_total(Row *row, ColumnId column, Span text, const char *kind)
{
    Span line;
    if (!span_find_line(text, kind, &line)) {
        return;
    }
    for (Span word; span_take_word(&line, &word);) {
        uint64_t microseconds = 0;
        if (span_take_prefix(&word, "total=") && span_take_unsigned(&word, &microseconds)) {
            row_set(row, column, microseconds);
        }
    }
}
