// usetop waits: where threads block.
#include "collectors/probes/waits/waits.h"
#include "model/format.h"
#include "tables/probes/wait.h"
#include "ui/probes/runner.h"
#include "ui/views/paragraph.h"
#include "ui/views/waits.h"

#include <sys/param.h>

enum {
    USUAL_ROWS = 10,
    WAITERS_SHOWN = 4,
};

static void append_stack(ProbePage *page, const Layout *layout, const Reading *wait)
{
    page_append_stack(page, layout, reading_text(wait, &wait_stack));
}

// Times stand under the lock's own.
static void append_waiters(ProbePage *page, const Layout *layout, const Reading *lock)
{
    const LayoutColumn *time = &layout->columns.items[0];
    const size_t used = time->start + time->width + strlen("  by ");
    const size_t count = reading_child_count(lock, &lock_waiters);
    Buffer words = {};
    for (size_t index = 0; index < MIN(count, WAITERS_SHOWN); index++) {
        const Reading waiter = reading_child(lock, &lock_waiters, index);
        const double seconds = reading_number(&waiter, &waiter_total_seconds);
        buffer_printf(page->out, "%*s  by ", (int)(time->start + time->width),
                      format_number(UNIT_SECONDS, seconds).text);
        words.length = 0;
        waits_append_waiter(&words, &waiter);
        page_finish_line(page, used, buffer_span(&words));
    }
    buffer_free(&words);
}

static void write_text(ProbePage *page)
{
    page_append_summary(page, waits_append_summary);
    page_drop_unknown_lines(page);
    page_drop_last_column(page, &wait_stack);
    page_append_table_with(page, &wait_table, append_stack);
    page_append_table_with(page, &lock_table, append_waiters);
}

static int run(const Options *options, Error *error)
{
    const TableSet ranked = table_bit(&wait_table) | table_bit(&lock_table);
    const ProbeCommand command = {
        .probe = &waits_probe,
        .title = WAITS_TITLE,
        .tables = table_bit(&wait_class_table) | ranked,
        .ranked = ranked,
        .usual_top = USUAL_ROWS,
        .write_text = write_text,
    };
    return probe_command_run(&command, options, error);
}

const Command waits_command = {
    .name = "waits",
    .usage = PROBE_USAGE,
    .summary = "Show where threads block, and on which locks.",
    .details = "Waits are summed by stack, and classed as lock, disk, network, sleep or other. "
               "Threads that stay blocked throughout are included, and stacks are whole without "
               "frame pointers. Folded stacks weigh microseconds. It needs root.",
    .groups = {&probe_target_options, &stack_output_options},
    .takes_program = true,
    .run = run,
};
