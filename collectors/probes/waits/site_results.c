#include "collectors/probes/waits/sites.h"

#include "collectors/probes/ranking.h"
#include "collectors/probes/stacks/call_tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

void wait_row_add(Row *row, ColumnId first, const WaitSum *sum, uint64_t blocked_now)
{
    row_add(row, first + WAITING_COUNT, sum->count);
    row_add(row, first + WAITING_TIME, sum->nanoseconds);
    row_set(row, first + WAITING_LONGEST,
            MAX(row_number(row, first + WAITING_LONGEST), sum->longest_nanoseconds));
    row_add(row, first + WAITING_NOW, blocked_now);
}

static WaitSum sum_of(const Site *site)
{
    WaitSum sum = site->ended;
    wait_sum_add(&sum, &site->open);
    return sum;
}

// Sites that differ only in the kernel's frames share a row.
static void add_to_row(const Site *site, KeyMap *by_stack, RankedRows *rows)
{
    Buffer stack = {};
    site_append_stack(site, &stack);
    const Key key = {span_hash(buffer_span(&stack)) + (uintptr_t)site->task,
                     span_hash(span_of(site->cause.reason)) + site->cause.class +
                         (uintptr_t)site->place};
    Row *row = key_map_get(by_stack, key);
    if (row == NULL) {
        row = row_new(&wait_table, key);
        row_set(row, PLACE_CLASS, site->cause.class);
        row_set_string(row, PLACE_REASON, site->cause.reason);
        row_set_string(row, PLACE_NAME, site->task->symbol);
        row_set_text(row, PLACE_STACK, buffer_span(&stack));
        char *place = function_place(site->place);
        row_set_string(row, PLACE_LINE, place);
        free(place);
        row_set_signed(row, PLACE_PID, site->pid);
        key_map_put(by_stack, key, row);
        ARRAY_PUSH(rows, row);
    }
    if (site->pid <= 0 || site->pid != row_signed(row, PLACE_PID)) {
        row_forget(row, PLACE_PID);
    }
    const WaitSum sum = sum_of(site);
    wait_row_add(row, PLACE_COUNT, &sum, site->open.count);
    row_add(row, PLACE_WHOLE_RUN, site->whole_run);
    buffer_free(&stack);
}

static void add_to_tree(const Site *site, Symbolizer *symbolizer, CallTree *tree)
{
    Stack stack;
    stack.count = site->count;
    memcpy(stack.frames, site->frames, site->count * sizeof(const Function *));
    char label[16];
    snprintf(label, sizeof label, "[%s]", wait_class_names[site->cause.class]);
    stack_add(&stack, symbolizer_label(symbolizer, FRAME_OF_LABEL, label));
    stack_add(&stack, site->task);
    call_tree_add(tree, &stack, sum_of(site).nanoseconds);
}

static void note_poor_stacks(const Sites *sites, uint64_t cut, uint64_t all, ProbeResults *results)
{
    if (all == 0) {
        probe_results_note(results, "No thread was blocked.");
    }
    if (cut > all / 20) {
        probe_results_note(results,
                           "%.0f%% of the time is in cut stacks: they are very deep, pass through "
                           "code that cannot be unwound, or their process exited too soon.",
                           100.0 * (double)cut / (double)all);
    }
    if (sites->unknown->ended.nanoseconds > all / 1000) {
        probe_results_note(results, "Waits under [lost stack] came when there were too many "
                                    "different stacks, or too many new ones at once.");
    }
}

typedef struct WaitRows {
    Row *classes[WAIT_CLASSES];
    KeyMap by_stack;
    RankedRows rows;
    CallTree tree;
    uint64_t nanoseconds;
    uint64_t cut_nanoseconds;
} WaitRows;

static void add_classes(WaitRows *gathering, ProbeResults *results)
{
    Table *table = probe_results_table(results, &wait_class_table);
    for (size_t index = 0; index < WAIT_CLASSES; index++) {
        gathering->classes[index] = table_append(table);
        row_set(gathering->classes[index], CLASSED_CLASS, index);
        wait_row_add(gathering->classes[index], CLASSED_COUNT, &(WaitSum){}, 0);
    }
}

static void gather_site(const Site *site, Symbolizer *symbolizer, WaitRows *gathering,
                        const ProbeResults *results)
{
    const WaitSum sum = sum_of(site);
    wait_row_add(gathering->classes[site->cause.class], CLASSED_COUNT, &sum, site->open.count);
    if (probe_results_want(results, &wait_table)) {
        add_to_row(site, &gathering->by_stack, &gathering->rows);
    }
    if (probe_results_want(results, &frame_table)) {
        add_to_tree(site, symbolizer, &gathering->tree);
    }
    gathering->nanoseconds += sum.nanoseconds;
    if (site->count > 0 && site->frames[site->count - 1] == stack_cut_label(symbolizer)) {
        gathering->cut_nanoseconds += sum.nanoseconds;
    }
}

void sites_results(Sites *sites, ProbeResults *results)
{
    WaitRows gathering = {};
    add_classes(&gathering, results);
    size_t cursor = 0;
    for (Site *site; (site = key_map_next(&sites->by_frames, &cursor)) != NULL;) {
        if (sum_of(site).count > 0) {
            gather_site(site, sites->symbolizer, &gathering, results);
        }
        site->open = (WaitSum){};
        site->whole_run = 0;
    }
    ranking_results(&gathering.rows, &wait_table, PLACE_TIME, results);
    call_tree_results(&gathering.tree, results);
    note_poor_stacks(sites, gathering.cut_nanoseconds, gathering.nanoseconds, results);
    call_tree_free(&gathering.tree);
    key_map_free(&gathering.by_stack, NULL);
}
