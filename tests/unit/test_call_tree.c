#include "collectors/probes/stacks/call_tree.h"
#include "tables/probes/note.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/scene.h"
#include "ui/report/flame/flame.h"
#include "ui/views/flame.h"

#include <stdlib.h>

typedef struct Grove {
    FunctionSet functions;
    CallTree tree;
    Sample *sample;
} Grove;

// `names` run from the innermost frame to the task.
static void add(Grove *grove, const char *names, uint64_t weight)
{
    Stack stack = {};
    for (Span rest = span_of(names), name; span_take_word(&rest, &name);) {
        const FunctionKind kind = rest.length == 0 ? FRAME_OF_TASK : FRAME_OF_USER;
        stack_add(&stack, function_named(&grove->functions, kind, NULL, name));
    }
    call_tree_add(&grove->tree, &stack, weight);
}

static const Sample *results_of(Grove *grove, TableSet wanted)
{
    ProbeResults results = {snapshot_new(&(Moment){.ticks_per_second = 100}), wanted};
    results.notes = probe_results_table(&results, &note_table);
    call_tree_results(&grove->tree, &results);
    grove->sample = sample_new(results.snapshot);
    snapshot_release(results.snapshot);
    return grove->sample;
}

static void fell(Grove *grove)
{
    sample_free(grove->sample);
    call_tree_free(&grove->tree);
    function_set_free(&grove->functions);
}

TEST(recursion_counts_a_stack_once)
{
    Grove grove = {.tree.nanoseconds_per_sample = 1000000};
    add(&grove, "walk walk walk main app", 6);
    add(&grove, "leaf walk main app", 3);
    add(&grove, "leaf other", 1);
    const Sample *sample = results_of(&grove, table_bit(&function_table) | table_bit(&call_table));
    const Readings *rows = sample_table(sample, &function_table);
    assert_int_equal(rows->count, 4);
    const Reading *walk = &rows->items[0];
    assert_number(reading_number(walk, &function_self_pct), 60);
    assert_number(reading_number(walk, &function_total_pct), 90);
    assert_number(reading_number(walk, &function_self_seconds), 0.006);
    const Reading itself = reading_child(walk, &function_callers, 1);
    assert_string_equal(reading_text(&itself, &call_symbol), "walk");
    assert_number(reading_number(&itself, &call_total_pct), 60);
    assert_string_equal(reading_text(&rows->items[2], &function_command), "other");
    fell(&grove);
}

TEST(waiting_time_is_folded_as_microseconds)
{
    Grove grove = {};
    add(&grove, "read main app", 2000000);
    add(&grove, "lock main app", 5000);
    add(&grove, "main app", 1000);
    Output output = {};
    flame_write_folded(&output, results_of(&grove, table_bit(&frame_table)));
    assert_string_equal(buffer_string(&output.buffer),
                        "app;main 1\napp;main;lock 5\napp;main;read 2000\n");
    buffer_free(&output.buffer);
    fell(&grove);
}

TEST(frames_stand_side_by_side_on_their_callers)
{
    Grove grove = {};
    add(&grove, "d b app", 30);
    add(&grove, "c a app", 19);
    add(&grove, "tiny a app", 1);
    add(&grove, "e b app", 50);
    const Sample *sample = results_of(&grove, table_bit(&frame_table));
    FlameFrames frames = {};
    flame_place(&frames, snapshot_table(sample_snapshot(sample), &frame_table), 0.05);
    assert_int_equal(frames.count, 7); // all app a c b d e
    assert_int_equal(frames.items[2].past, 4);
    assert_int_equal(frames.items[6].parent, 4);
    assert_number(frames.items[4].start, 0.2);
    assert_number(frames.items[6].start, 0.5);
    assert_number(frames.items[6].share, 0.5);
    free(frames.items);
    fell(&grove);
}

TEST(a_full_tree_stops_growing_and_keeps_self_shares)
{
    Grove grove = {.tree.nanoseconds_per_sample = 1};
    uint64_t seed = 1;
    for (int count = 0; count < 40000; count++) {
        Buffer names = {};
        buffer_append_string(&names, count % 4 == 0 ? "rare" : "usual");
        for (int depth = 0; depth < 20; depth++) {
            buffer_printf(&names, " f%d", (int)roll(&seed, 8));
        }
        buffer_append_string(&names, " app");
        add(&grove, buffer_string(&names), 1);
        buffer_free(&names);
    }
    assert_in_range(grove.tree.nodes.count, 250000, 250030);
    const Sample *sample = results_of(&grove, table_bit(&function_table));
    assert_number(number_at(sample, 0, &function_self_pct), 75);
    assert_int_equal(sample_table(sample, &note_table)->count, 1);
    fell(&grove);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_counts_a_stack_once),
        cmocka_unit_test(waiting_time_is_folded_as_microseconds),
        cmocka_unit_test(frames_stand_side_by_side_on_their_callers),
        cmocka_unit_test(a_full_tree_stops_growing_and_keeps_self_shares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
