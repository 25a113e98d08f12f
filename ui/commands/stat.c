// usetop stat: counts of software and hardware events, and what they mean.
#include "base/clock.h"
#include "collectors/probes/counters/counters.h"
#include "model/format.h"
#include "tables/probes/counter.h"
#include "ui/options/values.h"
#include "ui/probes/choices.h"
#include "ui/probes/runner.h"
#include "ui/report/data/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    MAX_EVENTS = 64,
    COUNT_COLUMNS = 17,
    RATE_COLUMNS = 10,
    LISTED_NAME_COLUMNS = 25,
};

static Words event_lists;
static bool lists_events;

// What is said beside an event's count.
static const struct {
    const char *event;
    const Field *ratio;
    const char *words;
} remarks[] = {
    {"task-clock", &efficiency_cpu_pct, "of one CPU"},
    {"cycles", &efficiency_frequency_hertz, "while running"},
    {"instructions", &efficiency_ipc, "a cycle (IPC)"},
    {"branch-misses", &efficiency_branch_miss_pct, "of branches"},
    {"cache-misses", &efficiency_cache_miss_pct, "of references"},
    {"dTLB-load-misses", &efficiency_tlb_mpki, "per 1,000 instructions"},
};

static void append_remarks(ProbePage *page, const Reading *counter)
{
    for (size_t index = 0; index < LENGTH_OF(remarks); index++) {
        const double ratio = sample_number(page->sample, remarks[index].ratio);
        if (!isnan(ratio) &&
            strcmp(reading_text(counter, &counter_event), remarks[index].event) == 0) {
            buffer_printf(page->out, "  %s %s",
                          format_quantity(remarks[index].ratio->unit, ratio).text,
                          remarks[index].words);
        }
    }
    const double running = reading_number(counter, &counter_running_pct);
    if (running < 99.5) {
        buffer_printf(page->out, "  (scaled from %.0f%% of the time)", running);
    }
}

static void append_counter(ProbePage *page, const Reading *counter, int name_columns)
{
    const double count = reading_number(counter, &counter_count);
    buffer_printf(page->out, "%-*s", name_columns, reading_text(counter, &counter_event));
    if (isnan(count)) {
        buffer_printf(page->out, "%*s", COUNT_COLUMNS, reading_text(counter, &counter_state));
    } else if (row_number(counter->now, COUNTER_IS_TIME) != 0) {
        buffer_printf(page->out, "%*.3f ms", COUNT_COLUMNS - 3,
                      count / NANOSECONDS_PER_MILLISECOND);
        if (!isnan(sample_number(page->sample, &efficiency_cpu_pct))) {
            buffer_printf(page->out, "  %*s", RATE_COLUMNS, "-");
        }
    } else {
        buffer_printf(
            page->out, "%*s  %*s", COUNT_COLUMNS, format_quantity(UNIT_COUNT, count).text,
            RATE_COLUMNS,
            format_number(UNIT_PER_SECOND, reading_number(counter, &counter_count_per_s)).text);
    }
    append_remarks(page, counter);
    buffer_append_byte(page->out, '\n');
}

static void write_text(ProbePage *page)
{
    const Readings *counters = sample_table(page->sample, &counter_table);
    size_t longest = strlen(counter_event.title);
    for (size_t index = 0; index < counters->count; index++) {
        longest = MAX(longest, strlen(reading_text(&counters->items[index], &counter_event)));
    }
    const int name_columns = (int)longest + 2;
    buffer_printf(page->out, "\n%-*s%*s  %*s\n", name_columns, counter_event.title, COUNT_COLUMNS,
                  counter_count.title, RATE_COLUMNS, counter_count_per_s.title);
    for (size_t index = 0; index < counters->count; index++) {
        append_counter(page, &counters->items[index], name_columns);
    }
}

static void append_listed(Buffer *out, const CounterEvent *event)
{
    if (probe_choices()->format == PROBE_JSON) {
        buffer_append_string(out, "{\"event\":");
        json_append_string(out, event->name);
        buffer_append_string(out, ",\"meaning\":");
        json_append_string(out, event->help);
        buffer_append_string(out, "}\n");
    } else if (event->help != NULL) {
        buffer_printf(out, "%-*s%s\n", LISTED_NAME_COLUMNS, event->name, event->help);
    } else {
        buffer_printf(out, "%s\n", event->name);
    }
}

// Where they cannot be read, they cannot be counted either.
static void append_tracepoints(Buffer *out)
{
    Buffer names = {};
    counter_tracepoints_read(&names, &(Error){});
    Span rest = buffer_span(&names);
    for (Span name; span_take_line(&rest, &name);) {
        CounterEvent event = {};
        snprintf(event.name, sizeof event.name, "%.*s", (int)name.length, name.bytes);
        append_listed(out, &event);
    }
    buffer_free(&names);
}

static int list_events(const CounterEvents *known, const Options *options, Error *error)
{
    Output output;
    // Every machine has the first one.
    const bool can_count =
        counter_is_supported(&known->items[0]) || perf_explain_failure(&(ProbeTarget){}, error);
    if (!can_count || !output_open(&output, options->output_path, error)) {
        return COMMAND_FAILED;
    }
    for (size_t index = 0; index < known->count; index++) {
        if (counter_is_supported(&known->items[index])) {
            append_listed(&output.buffer, &known->items[index]);
        }
    }
    append_tracepoints(&output.buffer);
    return output_close(&output, error) ? 0 : COMMAND_FAILED;
}

static bool fail_unknown_tracepoint(Span wanted, Error *error)
{
    Buffer names = {};
    if (counter_tracepoints_read(&names, error)) {
        Nearest nearest = nearest_to(wanted);
        Span rest = buffer_span(&names);
        for (Span line; span_take_line(&rest, &line);) {
            char *name = format_string("%.*s", (int)line.length, line.bytes);
            nearest_offer(&nearest, name, "%s", name);
            free(name);
        }
        fail_unknown(error, "tracepoint", wanted, &nearest);
    }
    buffer_free(&names);
    return false;
}

static bool fail_unknown_event(const CounterEvents *known, Span name, Error *error)
{
    Nearest nearest = nearest_to(name);
    Span before_colon;
    Span rest = name;
    span_take_until(&rest, ':', &before_colon);
    if (rest.length > 0 && !counter_event_find(known, before_colon, &(CounterEvent){})) {
        return fail_unknown_tracepoint(name, error);
    }
    if (rest.length > 0) {
        return fail(error, "events take no modifiers, as in '%.*s'", SHOWN(name));
    }
    for (size_t index = 0; index < known->count; index++) {
        nearest_offer(&nearest, known->items[index].name, "%s", known->items[index].name);
    }
    return fail_unknown(error, "event", name, &nearest);
}

static bool choose_events(const CounterEvents *known, bool has_target, CounterEvents *chosen,
                          Error *error)
{
    for (size_t index = 0; event_lists.count == 0 && index < known->count; index++) {
        const CounterRole role = known->items[index].role;
        if (role != ROLE_NONE && (has_target || role != ROLE_TASK_CLOCK)) {
            ARRAY_PUSH(chosen, known->items[index]);
        }
    }
    for (size_t index = 0; index < event_lists.count; index++) {
        Span rest = span_of(event_lists.items[index]);
        for (Span name; take_list_item(&rest, &name);) {
            CounterEvent event;
            if (!counter_event_find(known, name, &event)) {
                return fail_unknown_event(known, name, error);
            }
            if (chosen->count == MAX_EVENTS) {
                return fail(error, "at most %d events can be counted at once", MAX_EVENTS);
            }
            ARRAY_PUSH(chosen, event);
        }
    }
    return chosen->count > 0 || fail(error, "no event is given");
}

static int count_events(const CounterEvents *known, const Options *options, Error *error)
{
    CounterEvents chosen = {};
    int status = COMMAND_FAILED;
    if (choose_events(known, options->pids.count > 0 || options->program != NULL, &chosen, error)) {
        const ProbeCommand command = {
            .probe = &counters_probe,
            .settings = &(CounterSettings){chosen.items, chosen.count},
            .title = "Counters",
            .tables = table_bit(&counter_table) | table_bit(&efficiency_table),
            .write_text = write_text,
        };
        status = probe_command_run(&command, options, error);
    }
    free(chosen.items);
    return status;
}

static int run(const Options *options, Error *error)
{
    CounterEvents known = {};
    counter_events_list(&known, EVENT_SOURCES);
    const int status = (lists_events ? list_events : count_events)(&known, options, error);
    free(known.items);
    return status;
}

static bool option_events(Options *, const char *argument, Error *)
{
    ARRAY_PUSH(&event_lists, argument);
    return true;
}

static bool option_list(Options *, const char *, Error *)
{
    lists_events = true;
    return true;
}

static const Option counting[] = {
    {'e',
     "events",
     {"EVENT", .is_list = true},
     "Count these: names from --list, raw codes such as r01c2, or tracepoints such as "
     "sched:sched_wakeup.",
     option_events},
    {0, "list", .help = "List the events that this machine can count.", .parse = option_list},
};

static const OptionGroup counting_options = {"Events", OPTIONS(counting)};

const Command stat_command = {
    .name = "stat",
    .usage = PROBE_USAGE,
    .summary = "Count cycles, misses, faults and switches.",
    .details = "It counts events of a process with its threads and children, of a command, or of "
               "the whole machine, and says what stands out.",
    .groups = {&probe_target_options, &counting_options, &unranked_output_options},
    .takes_program = true,
    .run = run,
};
