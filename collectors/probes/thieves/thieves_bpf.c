#include "collectors/probes/thieves/thieves.h"

#include "base/clock.h"
#include "collectors/probes/bpf/histogram.h"
#include "collectors/probes/bpf/interrupt_names.h"
#include "collectors/probes/bpf/losses.h"
#include "collectors/probes/ranking.h"
#include "collectors/probes/thieves/layout.h"
#include "collectors/probes/thieves/thieves.skel.h"
#include "tables/probes/thief.h"

#include <bpf/bpf.h>

// Below this, an idle CPU's time is only that of waking up.
static const uint64_t notable_idle_nanoseconds = NANOSECONDS_PER_MILLISECOND;

typedef struct ThiefRows {
    RankedRows rows;
    uint64_t stolen_nanoseconds;
    Theft idle;
    uint64_t throttled_nanoseconds;
    Histogram spells[SPELL_KINDS];
    uint64_t now;
} ThiefRows;

static void stop(void *state)
{
    thieves_bpf__destroy(state);
}

static void *start(const ProbeTarget *target, const void *, Error *error)
{
    if (!bpf_check(error)) {
        return NULL;
    }
    struct thieves_bpf *program = allocation_checked(thieves_bpf__open());
    bpf_map__set_max_entries(program->maps.cpus, (uint32_t)libbpf_num_possible_cpus());
    if (bpf_probe_start(program->skeleton, target, error)) {
        program->bss->is_armed = true;
        if (bpf_iterator_run(program->links.find_runnable, error)) {
            return program;
        }
    }
    stop(program);
    return NULL;
}

static void name_thief(Row *row, const ThiefKey *key)
{
    const bool is_named = key->name[0] != '\0';
    row_set(row, THIEF_KIND, key->kind);
    row_set_text(row, THIEF_NAME, (Span){key->name, sizeof key->name});
    if (key->kind == THIEF_IS_SOFTIRQ && softirq_name(key->number) != NULL) {
        row_set_string(row, THIEF_NAME, softirq_name(key->number));
    } else if (key->kind == THIEF_IS_IRQ && !is_named && vector_name(key->number) != NULL) {
        row_set_string(row, THIEF_NAME, vector_name(key->number));
    } else if (key->kind == THIEF_IS_IRQ) {
        row_set(row, THIEF_IRQ, key->number);
    } else if (key->number == IDLE_NUMBER) {
        row_set_string(row, THIEF_NAME, "[idle]");
    } else if (key->number == THROTTLED_NUMBER) {
        row_set_string(row, THIEF_NAME, "[cgroup limit]");
    } else if (key->number == UNREPORTED_NUMBER) {
        row_set_string(row, THIEF_NAME, "[unreported]");
    } else if (key->kind == THIEF_IS_TASK && key->number != NO_NUMBER) {
        row_set(row, THIEF_PID, key->number);
    }
}

static void gather_thief(const void *key, const void *value, void *context)
{
    const ThiefKey *thief = key;
    const Theft *theft = value;
    ThiefRows *gathering = context;
    Row *row = row_new(&thief_table, (Key){span_hash((Span){key, sizeof *thief})});
    name_thief(row, thief);
    row_set(row, THIEF_COUNT, theft->count);
    row_set(row, THIEF_STOLEN, theft->nanoseconds);
    ARRAY_PUSH(&gathering->rows, row);
    gathering->stolen_nanoseconds += theft->nanoseconds;
    if (thief->number == IDLE_NUMBER) {
        gathering->idle = *theft;
    } else if (thief->number == THROTTLED_NUMBER) {
        gathering->throttled_nanoseconds = theft->nanoseconds;
    }
}

// A spell that is still going on counts with its length so far.
static void gather_open_spells(const void *, const void *value, void *context)
{
    const Victim *victim = value;
    ThiefRows *gathering = context;
    for (size_t kind = 0; kind < SPELL_KINDS; kind++) {
        if (victim->since[kind] != 0 && victim->since[kind] < gathering->now) {
            histogram_add(&gathering->spells[kind], gathering->now - victim->since[kind]);
        }
    }
}

static void add_spells(const struct thieves_bpf *program, ThiefRows *gathering,
                       ProbeResults *results)
{
    memcpy(gathering->spells, program->bss->spells, sizeof gathering->spells);
    gathering->now = (uint64_t)clock_monotonic_nanoseconds();
    bpf_map_visit(program->maps.victims, gather_open_spells, gathering);
    Table *table = probe_results_table(results, &spell_table);
    for (size_t kind = 0; kind < SPELL_KINDS; kind++) {
        Row *row = table_append(table);
        row_set(row, SPELL_STATE, kind);
        histogram_fill_row(&gathering->spells[kind], row, SPELL_COUNT);
    }
}

static void add_notes(const struct thieves_bpf *program, const ThiefRows *gathering,
                      ProbeResults *results)
{
    const Theft *idle = &gathering->idle;
    if (histogram_count(&gathering->spells[SPELL_ON_CPU]) == 0 &&
        gathering->stolen_nanoseconds == 0) {
        probe_results_note(results, "The target never wanted a CPU.");
    }
    if (idle->nanoseconds > idle->count * notable_idle_nanoseconds &&
        idle->nanoseconds * 10 > gathering->stolen_nanoseconds) {
        probe_results_note(results, "The target waited while its CPU was idle: a limit on "
                                    "real-time tasks or a hypervisor holds it back.");
    }
    if (gathering->throttled_nanoseconds * 10 > gathering->stolen_nanoseconds) {
        probe_results_note(results, "A cgroup's CPU limit holds the target back.");
    }
    if (program->bss->unlisted.nanoseconds > 0) {
        probe_results_note(
            results, "The table of thieves is full: later ones are in the total, but in no row.");
    }
    note_lost_events(results, program->bss->crowded_out, "the table of threads was full");
    note_lost_events(results, program->bss->unseen_wakeups, "the kernel did not report a wake-up");
    note_missed_events(results, program->obj);
}

static void add_results(void *state, ProbeResults *results)
{
    const struct thieves_bpf *program = state;
    ThiefRows gathering = {.stolen_nanoseconds = program->bss->unlisted.nanoseconds};
    bpf_map_visit(program->maps.thieves, gather_thief, &gathering);
    for (size_t index = 0; index < gathering.rows.count; index++) {
        row_set(gathering.rows.items[index], THIEF_ALL_STOLEN, gathering.stolen_nanoseconds);
    }
    ranking_results(&gathering.rows, &thief_table, THIEF_STOLEN, results);
    add_spells(program, &gathering, results);

    Row *victim = table_append(probe_results_table(results, &victim_table));
    row_set(victim, VICTIM_ON_CPU, gathering.spells[SPELL_ON_CPU].total_nanoseconds);
    row_set(victim, VICTIM_STOLEN, gathering.stolen_nanoseconds);
    row_set(victim, VICTIM_PREEMPTIONS, program->bss->preemptions);
    row_set(victim, VICTIM_MIGRATIONS, program->bss->migrations);
    add_notes(program, &gathering, results);
}

const Probe thieves_probe = {
    .name = "thieves",
    .tables = {&victim_table, &thief_table, &spell_table},
    .start = start,
    .results = add_results,
    .stop = stop,
};
