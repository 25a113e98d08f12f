// The arithmetic of hardware counters, on made-up reads.
#include "collectors/probes/counters/summary.h"
#include "collectors/system/cpu_counters.h"
#include "tables/cpu.h"
#include "tables/probes/note.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Canned {
    const char *event;
    CounterRead read;
} Canned;

// Of a run of 2 s.
static Sample *summarise(const Canned canned[], size_t count)
{
    CounterEvents known = {};
    counter_events_list(&known, "/nonexistent");
    CounterEvent events[ROLE_COUNT];
    CounterTotal totals[ROLE_COUNT];
    for (size_t index = 0; index < count; index++) {
        assert_true(counter_event_find(&known, span_of(canned[index].event), &events[index]));
        totals[index] = (CounterTotal){&events[index], COUNTER_COUNTED, canned[index].read};
    }
    ProbeResults results = {snapshot_new(&(Moment){.ticks_per_second = 100}), .seconds = 2};
    results.notes = probe_results_table(&results, &note_table);
    counters_summarise(totals, count, &(ProbeTarget){getpid()}, &results);
    Sample *sample = sample_new(results.snapshot);
    snapshot_release(results.snapshot);
    free(known.items);
    return sample;
}

static bool says(const Sample *sample, const char *words)
{
    const Readings *notes = sample_table(sample, &note_table);
    bool is_said = false;
    for (size_t index = 0; index < notes->count; index++) {
        is_said |= strstr(reading_text(&notes->items[index], &note_text), words) != NULL;
    }
    return is_said;
}

TEST(multiplexed_counts_are_scaled_before_they_are_divided)
{
    const Canned canned[] = {
        {"task-clock", {1500000000, 100, 100}},  {"cycles", {1500000000, 100, 50}},
        {"instructions", {1500000000, 100, 25}}, {"branches", {1000000, 100, 100}},
        {"branch-misses", {4000, 100, 20}},      {"cache-references", {800, 100, 80}},
        {"cache-misses", {125, 100, 50}},        {"dTLB-load-misses", {600000, 100, 100}},
    };
    Sample *sample = summarise(canned, LENGTH_OF(canned));
    assert_number(number_at(sample, 1, &counter_count), 3e9);
    assert_number(number_at(sample, 1, &counter_count_per_s), 1.5e9);
    assert_number(number_at(sample, 2, &counter_running_pct), 25);
    assert_number(sample_number(sample, &efficiency_cpu_pct), 75);
    assert_number(sample_number(sample, &efficiency_frequency_hertz), 2e9);
    assert_number(sample_number(sample, &efficiency_ipc), 2);
    assert_number(sample_number(sample, &efficiency_branch_miss_pct), 2);
    assert_number(sample_number(sample, &efficiency_cache_miss_pct), 25);
    assert_number(sample_number(sample, &efficiency_tlb_mpki), 0.1);
    assert_true(says(sample, "runs well"));
    assert_int_equal(sample_table(sample, &note_table)->count, 1);
    sample_free(sample);
}

TEST(an_event_that_never_had_its_turn_is_unknown)
{
    const Canned canned[] = {
        {"cycles", {0, 100, 0}}, {"instructions", {5, 100, 100}}, {"faults", {0, 0, 0}}};
    Sample *sample = summarise(canned, LENGTH_OF(canned));
    assert_unknown(number_at(sample, 0, &counter_count));
    assert_string_equal(reading_text(sample_find_major(sample, &counter_table, 0), &counter_state),
                        "not counted");
    assert_unknown(sample_number(sample, &efficiency_ipc));
    assert_number(number_at(sample, 2, &counter_count), 0);
    sample_free(sample);
}

TEST(stalls_and_misses_are_interpreted)
{
    const Canned canned[] = {
        {"cycles", {4000000, 1, 1}},     {"instructions", {1000000, 1, 1}},
        {"cache-misses", {20000, 1, 1}}, {"dTLB-load-misses", {9000, 1, 1}},
        {"branches", {1000, 1, 1}},      {"branch-misses", {200, 1, 1}},
    };
    Sample *sample = summarise(canned, LENGTH_OF(canned));
    assert_true(
        says(sample, "At 0.25 instructions a cycle the processor mostly stalls, likely on memory"));
    assert_true(says(sample, "huge pages"));
    assert_true(says(sample, "mispredicted"));
    sample_free(sample);
}

static void store(Scene *scene, uint64_t cpu, ColumnId first, const uint64_t read[3])
{
    cpu_counters_store(scene_row(scene, &cpu_table, cpu), first,
                       (Span){(const char *)read, (size_t)(1 + read[0]) * sizeof read[0]});
}

TEST(the_cpu_columns_are_ratios_of_rises)
{
    Scene scene = {};
    scene_begin(&scene, 1);
    store(&scene, 0, CPU_CYCLES, (uint64_t[]){2, 1000, 9000});
    store(&scene, 0, CPU_BRANCHES, (uint64_t[]){2, 100, 50});
    store(&scene, 0, CPU_CACHE_REFERENCES, (uint64_t[]){2, 70, 7});
    store(&scene, 1, CPU_CYCLES, (uint64_t[]){1, 1000, 0});
    scene_end(&scene);
    scene_begin(&scene, 1);
    store(&scene, 0, CPU_CYCLES, (uint64_t[]){2, 3000, 12000});
    store(&scene, 0, CPU_BRANCHES, (uint64_t[]){2, 300, 56});
    store(&scene, 1, CPU_CYCLES, (uint64_t[]){1, 2000, 0});
    const Sample *sample = scene_end(&scene);
    assert_number(number_at(sample, 0, &cpu_ipc), 1.5);
    assert_number(number_at(sample, 0, &cpu_branch_miss_pct), 3);
    assert_unknown(number_at(sample, 0, &cpu_cache_miss_pct));
    assert_unknown(number_at(sample, 1, &cpu_ipc));
    scene_free(&scene);
}

// A processor with two kinds of core, and a memory controller. Folders have no content.
static const char *const sysfs[][2] = {
    {"big"},
    {"big/type", "4\n"},
    {"big/cpus", "0-3\n"},
    {"big/format"},
    {"big/format/event", "config:0-7,32-35\n"},
    {"big/format/umask", "config:8-15\n"},
    {"big/format/inv", "config:23\n"},
    {"big/format/ldlat", "config1:0-15\n"},
    {"big/events"},
    {"big/events/loads", "event=0x1cd,umask=0x2,inv,ldlat=30\n"},
    {"big/events/loads.unit", "x\n"},
    {"big/events/open", "event=?\n"},
    {"little"},
    {"little/type", "8\n"},
    {"little/cpus", "4-7\n"},
    {"memory"},
    {"memory/type", "9\n"},
    {"memory/cpumask", "0\n"},
    {"memory/events"},
    {"memory/events/reads", "\n"},
};

TEST(events_are_encoded_as_sysfs_describes_them)
{
    char folder[] = "/tmp/usetop-sources-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    for (size_t index = 0; index < LENGTH_OF(sysfs); index++) {
        if (sysfs[index][1] == NULL) {
            mkdir(sysfs[index][0], 0700);
        } else {
            FILE *file = fopen(sysfs[index][0], "we");
            assert_non_null(file);
            fputs(sysfs[index][1], file);
            fclose(file);
        }
    }
    CounterEvents known = {};
    counter_events_list(&known, folder);
    const CoreKinds kinds = core_kinds_read(folder);
    for (size_t index = LENGTH_OF(sysfs); index-- > 0;) {
        remove(sysfs[index][0]);
    }
    rmdir(folder);

    CounterEvent event;
    assert_true(counter_event_find(&known, span_of("big/loads/"), &event));
    assert_int_equal(event.type, 4);
    assert_int_equal(event.config[0], 0x1008002cd);
    assert_int_equal(event.config[1], 30);
    assert_false(counter_event_find(&known, span_of("big/open/"), &event));
    assert_false(counter_event_find(&known, span_of("memory/reads/"), &event));
    assert_true(counter_event_find(&known, span_of("r01c2"), &event));
    assert_int_equal(event.config[0], 0x1c2);
    assert_int_equal(kinds.count, 2);
    assert_int_equal(kinds.config_bits[0] + kinds.config_bits[1], UINT64_C(12) << 32);
    free(known.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multiplexed_counts_are_scaled_before_they_are_divided),
        cmocka_unit_test(an_event_that_never_had_its_turn_is_unknown),
        cmocka_unit_test(stalls_and_misses_are_interpreted),
        cmocka_unit_test(the_cpu_columns_are_ratios_of_rises),
        cmocka_unit_test(events_are_encoded_as_sysfs_describes_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
