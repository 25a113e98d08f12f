// usetop timeline: who ran on which CPU and when, who waited, and who woke whom.
#include "collectors/probes/timeline/timeline.h"
#include "tables/probes/timeline.h"
#include "ui/probes/choices.h"
#include "ui/probes/runner.h"
#include "ui/report/timeline/timeline.h"
#include "ui/report/timeline/words.h"
#include "ui/views/paragraph.h"

enum { USUAL_WAITS_FOR_PEOPLE = 10, USUAL_SECONDS = 3 };

static void append_story(ProbePage *page, const Layout *layout, const Reading *wait)
{
    const size_t indent = layout->columns.items[0].start + layout->columns.items[0].width + 2;
    Buffer words = {};
    timeline_append_story(&words, wait);
    buffer_append_repeated(page->out, ' ', indent);
    paragraph_append(page->out, buffer_string(&words), indent, page->width);
    buffer_free(&words);
}

static void write_text(ProbePage *page)
{
    page_append_summary(page, timeline_append_summary);
    page_append_table_with(page, &cpu_wait_table, append_story);
}

static void write_picture(const void *settings, Output *output, const Sample *sample,
                          const char *title)
{
    const Schedule *schedule = ((const TimelineSettings *)settings)->schedule;
    if (probe_choices()->format == PROBE_SVG) {
        timeline_write_svg(output, schedule, sample, title);
    } else {
        timeline_write_trace(output, schedule, sample, title);
    }
}

static int run(const Options *options, Error *error)
{
    const size_t usual_waits =
        probe_choices()->format == PROBE_JSON ? USUAL_LISTED_WAITS : USUAL_WAITS_FOR_PEOPLE;
    Schedule schedule = {};
    const TimelineSettings settings = {options->top != 0 ? options->top : usual_waits, &schedule};
    const ProbeCommand command = {
        .probe = &timeline_probe,
        .settings = &settings,
        .title = "Timeline",
        .usual_seconds = USUAL_SECONDS,
        .tables = table_bit(&timeline_table) | table_bit(&cpu_wait_table),
        .write_text = write_text,
        .write_picture = write_picture,
    };
    const int status = probe_command_run(&command, options, error);
    schedule_free(&schedule);
    return status;
}

const Command timeline_command = {
    .name = "timeline",
    .usage = PROBE_USAGE,
    .summary = "Show who ran on which CPU, who waited, and who woke whom.",
    .details = "It records the scheduler for three seconds, or for as long as a command runs. Text "
               "and JSON list the longest waits for a CPU, each with what ran meanwhile or the "
               "quota that caused it. Without a target, every task is one. It needs root.",
    .groups = {&probe_target_options, &timeline_output_options},
    .takes_program = true,
    .run = run,
};
