#include "collectors/probes/stacks/function_table.h"

#include <stdlib.h>

// A weight that counts a stack once, however often recursion repeats the function or call in it.
typedef struct StackWeight {
    uint64_t weight;
    unsigned open; // how many times it stands on the path that is being walked
} StackWeight;

typedef struct Call {
    const Function *caller;
    const Function *callee;
    StackWeight total;
} Call;

typedef ARRAY_OF(Call *) Calls;

typedef struct FunctionTotal {
    const Function *task; // NULL for stacks with no task at their root
    const Function *function;
    uint64_t self;
    StackWeight total;
    Calls callers;
    Calls callees;
} FunctionTotal;

typedef struct FunctionTotals {
    const CallTree *tree;
    bool with_calls;
    KeyMap by_function;
    KeyMap calls;
    ARRAY_OF(FunctionTotal *) entries;
} FunctionTotals;

static void tally_enter(StackWeight *tally, uint64_t weight)
{
    tally->weight += tally->open++ == 0 ? weight : 0;
}

static FunctionTotal *entry_of(FunctionTotals *totals, const Function *task,
                               const Function *function)
{
    const Key key = {(uintptr_t)task, (uintptr_t)function};
    FunctionTotal *entry = key_map_get(&totals->by_function, key);
    if (entry == NULL) {
        entry = NEW(FunctionTotal);
        *entry = (FunctionTotal){task, function};
        key_map_put(&totals->by_function, key, entry);
        ARRAY_PUSH(&totals->entries, entry);
    }
    return entry;
}

static Call *call_of(FunctionTotals *totals, FunctionTotal *caller, FunctionTotal *callee)
{
    const Key key = {(uintptr_t)caller, (uintptr_t)callee};
    Call *call = key_map_get(&totals->calls, key);
    if (call == NULL) {
        call = NEW(Call);
        *call = (Call){caller->function, callee->function};
        key_map_put(&totals->calls, key, call);
        ARRAY_PUSH(&caller->callees, call);
        ARRAY_PUSH(&callee->callers, call);
    }
    return call;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_STACK_FRAMES.
static void count_children(FunctionTotals *totals, const CallNode *parent, const Function *task,
                           FunctionTotal *caller)
{
    const CallNode *nodes = totals->tree->nodes.items;
    for (uint32_t child = parent->first_child; child != 0; child = nodes[child].next_sibling) {
        const CallNode *node = &nodes[child];
        if (node->function->kind == FRAME_OF_TASK || node->function->kind == FRAME_OF_LABEL) {
            const bool is_task = node->function->kind == FRAME_OF_TASK;
            count_children(totals, node, is_task ? node->function : task, NULL);
            continue;
        }
        FunctionTotal *entry = entry_of(totals, task, node->function);
        StackWeight unused = {};
        StackWeight *call =
            totals->with_calls && caller != NULL ? &call_of(totals, caller, entry)->total : &unused;
        entry->self += node->self;
        tally_enter(&entry->total, node->total);
        tally_enter(call, node->total);
        count_children(totals, node, task, entry);
        entry->total.open--;
        call->open--;
    }
}

static int compare_entries(const void *left, const void *right)
{
    const FunctionTotal *first = *(FunctionTotal *const *)left;
    const FunctionTotal *second = *(FunctionTotal *const *)right;
    if (first->self != second->self) {
        return COMPARE(second->self, first->self);
    }
    if (first->total.weight != second->total.weight) {
        return COMPARE(second->total.weight, first->total.weight);
    }
    return strcmp(first->function->symbol, second->function->symbol);
}

static int compare_calls(const void *left, const void *right)
{
    return COMPARE((*(Call *const *)right)->total.weight, (*(Call *const *)left)->total.weight);
}

static double share_of(const CallTree *tree, uint64_t weight)
{
    return (double)weight / (double)call_tree_weight(tree);
}

static Table *call_rows(const CallTree *tree, Calls *calls, bool are_callers)
{
    ARRAY_SORT(calls, compare_calls);
    Table *table = table_new(&call_table);
    for (size_t index = 0; index < calls->count; index++) {
        const Call *call = calls->items[index];
        const Function *other = are_callers ? call->caller : call->callee;
        Row *row = table_append(table);
        row_set_string(row, CALL_SYMBOL, other->symbol);
        row_set_string(row, CALL_OBJECT, other->object);
        row_set_real(row, CALL_SHARE, share_of(tree, call->total.weight));
    }
    return table;
}

static void fill_row(Row *row, const FunctionTotals *totals, FunctionTotal *entry)
{
    const CallTree *tree = totals->tree;
    row_set_string(row, FUNCTION_COMMAND, entry->task != NULL ? entry->task->symbol : NULL);
    row_set_string(row, FUNCTION_SYMBOL, entry->function->symbol);
    row_set_string(row, FUNCTION_OBJECT, entry->function->object);
    row_set_string(row, FUNCTION_SOURCE, entry->function->source);
    const uint32_t line = line_tally_heaviest(
        &tree->function_lines, (Key){(uintptr_t)entry->task, (uintptr_t)entry->function});
    if (line != 0) {
        row_set(row, FUNCTION_LINE, line);
    }
    row_set(row, FUNCTION_KIND, entry->function->kind);
    row_set_real(row, FUNCTION_SELF_SHARE, share_of(tree, entry->self));
    row_set_real(row, FUNCTION_TOTAL_SHARE, share_of(tree, entry->total.weight));
    if (tree->nanoseconds_per_sample > 0) {
        row_set(row, FUNCTION_SAMPLES, entry->self);
        row_set(row, FUNCTION_SELF_TIME, entry->self * tree->nanoseconds_per_sample);
    } else {
        row_set(row, FUNCTION_SELF_TIME, entry->self);
    }
    if (totals->with_calls) {
        row_set_children(row, FUNCTION_CALLERS, call_rows(tree, &entry->callers, true));
        row_set_children(row, FUNCTION_CALLEES, call_rows(tree, &entry->callees, false));
    }
}

void function_table_fill(Table *table, const CallTree *tree, bool with_calls, size_t most_rows)
{
    FunctionTotals totals = {.tree = tree, .with_calls = with_calls};
    if (tree->nodes.count > 0) {
        count_children(&totals, &tree->nodes.items[0], NULL, NULL);
    }
    ARRAY_SORT(&totals.entries, compare_entries);
    for (size_t index = 0; index < totals.entries.count; index++) {
        FunctionTotal *entry = totals.entries.items[index];
        if (index < most_rows) {
            fill_row(table_append(table), &totals, entry);
        }
        free(entry->callers.items);
        free(entry->callees.items);
    }
    free(totals.entries.items);
    key_map_free(&totals.by_function, free);
    key_map_free(&totals.calls, free);
}
