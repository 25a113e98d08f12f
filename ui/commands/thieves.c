// usetop thieves: who takes the CPU from a task.
#include "collectors/probes/thieves/thieves.h"
#include "tables/probes/thief.h"
#include "ui/probes/runner.h"
#include "ui/views/histogram.h"
#include "ui/views/paragraph.h"
#include "ui/views/waits.h"

enum { USUAL_THIEVES = 15 };

static void write_text(ProbePage *page)
{
    page_append_summary(page, thieves_append_summary);
    page_append_table(page, &thief_table);
    Buffer words = {};
    const Readings *spells = sample_table(page->sample, &spell_table);
    for (const Reading *spell = spells->items; spell < spells->items + spells->count; spell++) {
        if (reading_number(spell, &spell_count) > 0) {
            words.length = 0;
            thieves_append_spell(&words, spell);
            buffer_append_byte(page->out, '\n');
            paragraph_append(page->out, buffer_string(&words), 0, page->width);
            histogram_append(page->out, spell, &spell_histogram, page->width);
        }
    }
    buffer_free(&words);
}

static int run(const Options *options, Error *error)
{
    const ProbeCommand command = {
        .probe = &thieves_probe,
        .title = THIEVES_TITLE,
        .tables = table_bit(&victim_table) | table_bit(&spell_table) | table_bit(&thief_table),
        .ranked = table_bit(&thief_table),
        .usual_top = USUAL_THIEVES,
        .write_text = write_text,
    };
    return probe_command_run(&command, options, error);
}

const Command thieves_command = {
    .name = "thieves",
    .usage = PROBE_USAGE,
    .summary = "Show who takes the CPU from a task.",
    .details = "It lists the tasks, interrupts and softirqs that ran on the target's CPU while it "
               "wanted to, with its migrations and histograms of its time on and off the CPU. "
               "Without a target, every task is one. It needs root.",
    .groups = {&probe_target_options, &probe_output_options},
    .takes_program = true,
    .run = run,
};
