#include "collectors/probes/stacks/call_tree.h"

#include "collectors/probes/stacks/function_table.h"

#include <stdlib.h>

enum {
    MAX_NODES = 250000,
    // No screen is wide enough to show a smaller part of the whole, unless it zooms far in.
    PREVIEW_PARTS = 5000,
    PREVIEW_FUNCTIONS = 100,
};

void call_tree_free(CallTree *tree)
{
    free(tree->nodes.items);
    line_tally_free(&tree->node_lines);
    line_tally_free(&tree->function_lines);
}

uint64_t call_tree_weight(const CallTree *tree)
{
    return tree->nodes.count > 0 ? tree->nodes.items[0].total : 0;
}

// 0 when there is none. What is found moves to the front, where the next stack will look first.
static uint32_t find_child(CallNode nodes[], uint32_t parent, const Function *function)
{
    uint32_t *link = &nodes[parent].first_child;
    while (*link != 0 && nodes[*link].function != function) {
        link = &nodes[*link].next_sibling;
    }
    const uint32_t child = *link;
    if (child != 0) {
        *link = nodes[child].next_sibling;
        nodes[child].next_sibling = nodes[parent].first_child;
        nodes[parent].first_child = child;
    }
    return child;
}

static uint32_t enter(CallTree *tree, uint32_t parent, const Function *function, uint64_t weight)
{
    uint32_t child = find_child(tree->nodes.items, parent, function);
    if (child == 0) {
        child = (uint32_t)tree->nodes.count;
        const uint32_t sibling = tree->nodes.items[parent].first_child;
        ARRAY_PUSH(&tree->nodes, (CallNode){.function = function, .next_sibling = sibling});
        tree->nodes.items[parent].first_child = child;
    }
    tree->nodes.items[child].total += weight;
    return child;
}

static bool fits(CallTree *tree, const Stack *stack)
{
    if (tree->nodes.count < MAX_NODES) {
        return true;
    }
    uint32_t node = 0;
    for (size_t index = stack->count; index-- > 0;) {
        node = find_child(tree->nodes.items, node, stack->frames[index]->whole);
        if (node == 0) {
            return false;
        }
    }
    return true;
}

void call_tree_add(CallTree *tree, const Stack *stack, uint64_t weight)
{
    if (stack->count == 0 || weight == 0) {
        return;
    }
    if (tree->nodes.count == 0) {
        ARRAY_PUSH(&tree->nodes, (CallNode){});
    }
    tree->nodes.items[0].total += weight;
    // A stack that does not fit keeps its two ends, so that self shares stay exact.
    const bool is_whole = fits(tree, stack);
    tree->shortened += is_whole ? 0 : weight;
    const uintptr_t task = (uintptr_t)stack->frames[stack->count - 1];
    uint32_t node = 0;
    for (size_t index = stack->count; index-- > 0;) {
        if (is_whole || index == 0 || index == stack->count - 1) {
            const Function *frame = stack->frames[index];
            node = enter(tree, node, frame->whole, weight);
            line_tally_add(&tree->node_lines, (Key){node}, frame->line, weight);
            line_tally_add(&tree->function_lines, (Key){task, (uintptr_t)frame->whole}, frame->line,
                           weight);
        }
    }
    tree->nodes.items[node].self += weight;
}

typedef struct FrameWriter {
    const CallTree *tree;
    Table *table;
    uint64_t least_weight;
    KeyMap first_rows; // by function, so that its rows share one copy of its names
} FrameWriter;

static void set_names(FrameWriter *writer, Row *row, const Function *function)
{
    const Key key = {(uintptr_t)function};
    const Row *first = key_map_get(&writer->first_rows, key);
    if (first != NULL) {
        row_copy_cell(row, first, FRAME_SYMBOL);
        row_copy_cell(row, first, FRAME_OBJECT);
    } else {
        row_set_string(row, FRAME_SYMBOL, function != NULL ? function->symbol : "all");
        row_set_string(row, FRAME_OBJECT, function != NULL ? function->object : NULL);
        key_map_put(&writer->first_rows, key, row);
    }
    row_set(row, FRAME_KIND, function != NULL ? function->kind : FRAME_OF_LABEL);
}

static void set_weights(Row *row, const CallTree *tree, const CallNode *node)
{
    if (tree->weighs_growth) {
        row_set(row, FRAME_SELF_GROWTH, node->self);
        row_set(row, FRAME_TOTAL_GROWTH, node->total);
        return;
    }
    const uint64_t sample_nanoseconds = tree->nanoseconds_per_sample;
    row_set(row, FRAME_SELF_TIME, node->self * (sample_nanoseconds > 0 ? sample_nanoseconds : 1));
    row_set(row, FRAME_TOTAL_TIME, node->total * (sample_nanoseconds > 0 ? sample_nanoseconds : 1));
    if (sample_nanoseconds > 0) {
        row_set(row, FRAME_SELF_SAMPLES, node->self);
        row_set(row, FRAME_TOTAL_SAMPLES, node->total);
    }
}

static int compare_names(const void *left, const void *right)
{
    const Function *first = (*(const CallNode *const *)left)->function;
    const Function *second = (*(const CallNode *const *)right)->function;
    const int order = strcmp(first->symbol, second->symbol);
    return order != 0 ? order : COMPARE((uintptr_t)first, (uintptr_t)second);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_STACK_FRAMES.
static void write_frames(FrameWriter *writer, const CallNode *node, size_t depth)
{
    Row *row = table_append(writer->table);
    set_names(writer, row, node->function);
    row_set(row, FRAME_DEPTH, depth);
    set_weights(row, writer->tree, node);
    const CallNode *nodes = writer->tree->nodes.items;
    const uint32_t line =
        line_tally_heaviest(&writer->tree->node_lines, (Key){(uint64_t)(node - nodes)});
    if (line != 0) {
        row_set(row, FRAME_LINE, line);
    }

    ARRAY_OF(const CallNode *) children = {};
    for (uint32_t child = node->first_child; child != 0; child = nodes[child].next_sibling) {
        if (nodes[child].total >= writer->least_weight) {
            ARRAY_PUSH(&children, &nodes[child]);
        }
    }
    ARRAY_SORT(&children, compare_names);
    for (size_t index = 0; index < children.count; index++) {
        write_frames(writer, children.items[index], depth + 1);
    }
    free(children.items);
}

void call_tree_results(const CallTree *tree, ProbeResults *results)
{
    if (probe_results_want(results, &function_table)) {
        function_table_fill(probe_results_table(results, &function_table), tree,
                            probe_results_want(results, &call_table),
                            results->is_preview ? PREVIEW_FUNCTIONS : SIZE_MAX);
    }
    if (probe_results_want(results, &frame_table)) {
        FrameWriter writer = {
            .tree = tree,
            .table = probe_results_table(results, &frame_table),
            .least_weight = results->is_preview ? call_tree_weight(tree) / PREVIEW_PARTS : 0,
        };
        if (tree->nodes.count > 0) {
            write_frames(&writer, &tree->nodes.items[0], 0);
        }
        key_map_free(&writer.first_rows, NULL);
    }
    if (tree->shortened > 0) {
        probe_results_note(results,
                           "There were too many different stacks: %.1f%% lack their callers.",
                           100.0 * (double)tree->shortened / (double)call_tree_weight(tree));
    }
}
