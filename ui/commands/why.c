// usetop why: where a process's time goes, and whom it waits for.
#include "collectors/probes/why/why.h"
#include "tables/probes/why.h"
#include "ui/probes/runner.h"
#include "ui/views/paragraph.h"
#include "ui/views/why.h"

enum { USUAL_ROWS = 10, USUAL_SECONDS = 3 };

static void write_answer(ProbePage *page)
{
    const Readings *answers = sample_table(page->sample, &answer_table);
    for (size_t index = 0; index < answers->count; index++) {
        paragraph_append(page->out, reading_text(&answers->items[index], &answer_text), 0,
                         page->width);
        buffer_append_byte(page->out, '\n');
    }
}

static void append_whereabouts(ProbePage *page, const Layout *layout, const Reading *link)
{
    Buffer words = {};
    why_append_whereabouts(&words, link);
    if (words.length > 0) {
        const size_t indent = layout->columns.items[1].start;
        buffer_append_repeated(page->out, ' ', indent);
        page_finish_line(page, indent, buffer_span(&words));
    }
    buffer_free(&words);
}

static void write_text(ProbePage *page)
{
    for (size_t index = 0; index < page->report->sections.count; index++) {
        Section *section = &page->report->sections.items[index];
        why_trim_columns(&section->fields, page->sample);
        if (section->query.table == &spent_table) {
            section->query.keeps = why_shows_expense;
        }
    }
    page_append_summary(page, why_append_idle);
    page_append_table(page, &spent_table);
    page_append_table_with(page, &chain_table, append_whereabouts);
}

static int run(const Options *options, Error *error)
{
    const ProbeCommand command = {
        .probe = &why_probe,
        .title = WHY_TITLE,
        .needs_target = true,
        .usual_seconds = USUAL_SECONDS,
        .tables = table_bit(&answer_table) | table_bit(&spent_table) | table_bit(&chain_table),
        .ranked = table_bit(&spent_table),
        .usual_top = USUAL_ROWS,
        .write_lead = write_answer,
        .write_text = write_text,
    };
    return probe_command_run(&command, options, error);
}

const Command why_command = {
    .name = "why",
    .usage = "[-t SECS] (-p PID | -- COMMAND)",
    .summary = "Say where a process's time goes, and whom it waits for.",
    .details = "It follows the waiting through sockets, pipes, locks and children to where it "
               "ends. The shares are those of the process's own threads; its children appear in "
               "the chain. With -p and without -t it watches for 3 seconds. An ordinary user sees "
               "their own processes.",
    .groups = {&probe_target_options, &probe_output_options},
    .takes_program = true,
    .run = run,
};
