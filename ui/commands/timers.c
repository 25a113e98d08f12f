// usetop timers: what runs periodically.
#include "collectors/probes/timers/timers.h"
#include "tables/probes/timer.h"
#include "ui/probes/runner.h"
#include "ui/views/waits.h"

enum { USUAL_TIMERS = 60 };

static int run(const Options *options, Error *error)
{
    const ProbeCommand command = {
        .probe = &timers_probe,
        .title = TIMERS_TITLE,
        .tables = table_bit(&timer_table),
        .ranked = table_bit(&timer_table),
        .usual_top = USUAL_TIMERS,
    };
    return probe_command_run(&command, options, error);
}

const Command timers_command = {
    .name = "timers",
    .usage = PROBE_USAGE,
    .summary = "Show what runs periodically, and how regularly.",
    .details = "It counts kernel timers, high-resolution timers and delayed work by function and "
               "owner, the longest period first. With a target, only its own. It can run for "
               "hours in constant memory, and needs root.",
    .groups = {&probe_target_options, &probe_output_options},
    .takes_program = true,
    .run = run,
};
