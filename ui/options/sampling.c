// The options that say when to sample, and from where.
#include "ui/options/groups.h"
#include "ui/options/values.h"

static const double shortest_interval_seconds = 0.01;
static const double longest_interval_seconds = 7 * 86400;

bool option_interval(Options *options, const char *argument, Error *error)
{
    options->has_interval = true;
    return parse_seconds(argument, shortest_interval_seconds, longest_interval_seconds,
                         &options->sampler.interval_seconds, error);
}

bool option_count(Options *options, const char *argument, Error *error)
{
    return parse_integer(span_of(argument), 1, UINT32_MAX, &options->count, error);
}

// clang-format off
static const Option pace[] = {
    {'d', "delay", {"SECS"},
     "Time between samples, 1 by default. 0.5, 250ms and 5m work too.", option_interval},
    {'n', "count", {"COUNT"}, "Stop after so many samples.", option_count},
};
// clang-format on

const OptionGroup pace_options = {"Sampling", OPTIONS(pace)};

static bool option_sysroot(Options *options, const char *argument, Error *)
{
    ARRAY_PUSH(&options->sysroots, argument);
    options->sampler.sysroots = options->sysroots.items;
    options->sampler.sysroot_count = options->sysroots.count;
    return true;
}

static const char *task_reader_choice(size_t index)
{
    static const char *const names[] = {
        [TASK_READER_AUTO] = "auto",
        [TASK_READER_PROC] = "proc",
        [TASK_READER_TASKSTATS] = "taskstats",
        [TASK_READER_BPF] = "bpf",
    };
    return index < LENGTH_OF(names) ? names[index] : NULL;
}

static bool option_task_reader(Options *options, const char *argument, Error *error)
{
    size_t index = 0;
    if (!parse_choice(span_of(argument), "task reader", task_reader_choice, &index, error)) {
        return false;
    }
    options->sampler.task_reader = (TaskReader)index;
    return true;
}

static bool check_source(Options *options, Error *error)
{
    if (options->sysroots.count > 0 && options->wants_delay_accounting) {
        return fail(error, "--delay-accounting is for the running machine, not for a --sysroot");
    }
    if (options->sysroots.count > 0 && options->sampler.task_reader > TASK_READER_PROC) {
        return fail(error, "--task-reader %s is for the running machine, not for a --sysroot",
                    task_reader_choice(options->sampler.task_reader));
    }
    return true;
}

// clang-format off
static const Option source[] = {
    {0, "sysroot", {"DIR", ARGUMENT_DIRECTORY},
     "Read DIR/proc and DIR/sys, and nothing of the running machine. Given several times, each is "
     "one snapshot.", option_sysroot},
    {0, "task-reader", {"NAME", .choices = task_reader_choice, .lists_choices = true},
     "How tasks are read; auto takes the cheapest way that is permitted.", option_task_reader},
    {0, "delay-accounting",
     .help = "Switch on the kernel's accounting of block, swap-in and reclaim delays, and put the "
             "setting back at exit. Needs root.",
     SETS(wants_delay_accounting)},
};
// clang-format on

const OptionGroup source_options = {"Source", OPTIONS(source), check_source};
