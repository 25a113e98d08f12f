// usetop leaks: which calls allocate the memory that stays.
#include "collectors/probes/leaks/leaks.h"
#include "tables/probes/leak.h"
#include "ui/probes/runner.h"
#include "ui/views/leaks.h"
#include "ui/views/paragraph.h"

enum { USUAL_ROWS = 10, USUAL_SECONDS = 10 };

static void append_stack(ProbePage *page, const Layout *layout, const Reading *leak)
{
    page_append_stack(page, layout, reading_text(leak, &leak_stack));
}

static void write_text(ProbePage *page)
{
    page_append_summary(page, leaks_append_summary);
    page_drop_last_column(page, &leak_stack);
    page_append_table_with(page, &leak_table, append_stack);
}

static int run(const Options *options, Error *error)
{
    const ProbeCommand command = {
        .probe = &leaks_probe,
        .title = LEAKS_TITLE,
        .needs_target = true,
        .usual_seconds = USUAL_SECONDS,
        .tables = table_bit(&heap_table) | table_bit(&leak_table),
        .ranked = table_bit(&leak_table),
        .usual_top = USUAL_ROWS,
        .write_text = write_text,
    };
    return probe_command_run(&command, options, error);
}

const Command leaks_command = {
    .name = "leaks",
    .usage = "[-t SECS] (-p PID | -- COMMAND)",
    .summary = "Show which calls allocate the memory that stays.",
    .details = "It watches malloc, its relatives and mmap in a running process, for 10 seconds "
               "unless -t says otherwise. A busy allocator is watched in short bursts, so that "
               "the target stays fast. Folded stacks weigh bytes per second. It needs root.",
    .groups = {&probe_target_options, &stack_output_options},
    .takes_program = true,
    .run = run,
};
