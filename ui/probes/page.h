// A probe's results as text for people.
#pragma once

#include "ui/report/report.h"
#include "ui/views/layout.h"

typedef struct ProbePage {
    Report *report;
    const Sample *sample;
    Buffer *out;
    size_t width;
} ProbePage;

// A blank line, titles and rows, for a table that the command lists. Nothing if it has no rows.
void page_append_table(ProbePage *page, const TableType *table);
// The same, with `after_row` called at the start of the line after each row.
void page_append_table_with(ProbePage *page, const TableType *table,
                            void (*after_row)(ProbePage *, const Layout *, const Reading *row));

// A paragraph of what `append_words` says about the results. Nothing if that is nothing.
void page_append_summary(ProbePage *page, void (*append_words)(Buffer *, const Sample *));

// Ends a line with outside text, which is cut where the page has an edge.
void page_finish_line(ProbePage *page, size_t used_columns, Span text);

// For the tables of stacks, where all frames are native.
void page_drop_unknown_lines(ProbePage *page);
// A stack is too long for a column, so it gives that up and has the line below its row.
void page_drop_last_column(ProbePage *page, const Field *stack);
void page_append_stack(ProbePage *page, const Layout *layout, const char *stack);

// `write_lead` if there is one, the heading, `write_body` or else every table, and the notes.
void page_write(Report *report, const Sample *sample, const char *heading,
                void (*write_lead)(ProbePage *), void (*write_body)(ProbePage *));
