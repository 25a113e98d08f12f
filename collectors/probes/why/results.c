#include "collectors/probes/why/results.h"

#include "collectors/probes/why/answer.h"

#include <stdlib.h>

static void set_object(Row *row, ColumnId column, const char *object)
{
    row_set_string(row, column, object != NULL && object[0] != '\0' ? object : NULL);
}

// A child is its own object.
static void set_holder(Row *row, const Expense *expense, const WaitTree *tree)
{
    WaitChain chain = expense->kind != ON_IDLE ? chain_from(tree, expense) : (WaitChain){};
    if (chain.links.count > 1) {
        Buffer words = {};
        buffer_append_string(&words, chain.links.items[1].is_inferred ? "probably " : "");
        member_append(&words, chain.links.items[1].member);
        row_set_text(row, expense->kind == ON_CHILD ? SPENT_OBJECT : SPENT_HOLDER,
                     buffer_span(&words));
        buffer_free(&words);
    }
    chain_free(&chain);
}

void spent_results(const Expenses *expenses, const WaitTree *tree, ProbeResults *results)
{
    const ExpenseTotals totals = expenses_totals(expenses);
    Table *table = probe_results_table(results, &spent_table);
    for (size_t index = 0; index < expenses->count; index++) {
        const Expense *expense = &expenses->items[index];
        Row *row = table_append(table);
        row_set_signed(row, SPENT_TIME, expense->nanoseconds);
        row_set_real(row, SPENT_SHARE, (double)expense->nanoseconds / totals.all_nanoseconds);
        if (expense->kind != ON_IDLE) {
            row_set_real(row, SPENT_ACTIVE,
                         (double)expense->nanoseconds / totals.active_nanoseconds);
        }
        row_set(row, SPENT_THREADS, expense->threads > 0 ? expense->threads : 1);
        row_set(row, SPENT_KIND, expense->kind);
        set_object(row, SPENT_OBJECT, expense->object);
        set_holder(row, expense, tree);
    }
}

static void note_suspects(const PidList *suspects, ProbeResults *results)
{
    enum { MOST_NAMED = 12 };
    Buffer ids = {};
    for (size_t index = 0; index < suspects->count && index < MOST_NAMED; index++) {
        buffer_printf(&ids, "%s%d", index > 0 ? ", " : "", suspects->items[index]);
    }
    probe_results_note(results,
                       "%zu sessions stayed inside a transaction, and any could hold the lock: "
                       "%s%s. pg_blocking_pids() tells which.",
                       suspects->count, buffer_string(&ids),
                       suspects->count > MOST_NAMED ? ", ..." : "");
    buffer_free(&ids);
}

void chain_results(const WaitChain *chain, const HotCode *hot_code, ProbeResults *results)
{
    Table *table = probe_results_table(results, &chain_table);
    for (size_t index = 0; index < chain->links.count; index++) {
        const ChainLink *link = &chain->links.items[index];
        const BranchMember *member = link->member;
        const bool is_profiled =
            link->branch->wait.kind == ON_CPU &&
            key_map_get(&link->branch->members, (Key){(uint64_t)hot_code->task.tid}) != NULL;
        const Function *frame = is_profiled ? hot_code->hottest : member->frame;
        Row *row = table_append(table);
        row_set_signed(row, CHAIN_PID, member->task.pid);
        row_set_signed(row, CHAIN_TID, member->task.tid);
        row_set_string(row, CHAIN_NAME, member->name.text);
        row_set(row, CHAIN_THREADS, link->branch->members.count);
        row_set(row, CHAIN_KIND, link->kind);
        row_set(row, CHAIN_INFERRED, link->is_inferred);
        set_object(row, CHAIN_OBJECT, link->branch->wait.object);
        set_object(row, CHAIN_TITLE, member->title);
        set_object(row, CHAIN_FRAME, frame != NULL ? frame->symbol : NULL);
        char *place = function_place(frame);
        set_object(row, CHAIN_PLACE, place);
        free(place);
    }
    if (chain->suspects.count > 0) {
        note_suspects(&chain->suspects, results);
    }
}

void note_hidden(unsigned hidden, ProbeResults *results)
{
    static const struct {
        Hidden what;
        const char *words;
    } notes[] = {
        {HIDDEN_PROCESS, "What another user's process waits for can be seen only by root."},
        {HIDDEN_CALL, "Only root may see the system calls and stacks of these processes "
                      "(kernel.yama.ptrace_scope). Pipes and sockets are inferred, and a futex may "
                      "be a lock or a wait for work."},
        {HIDDEN_HOLDER, "A holder was not found among the processes that this user may look into."},
        {HIDDEN_NAMESPACE, "The sockets of another network namespace can be seen only by root."},
    };
    for (size_t index = 0; index < LENGTH_OF(notes); index++) {
        if ((hidden & notes[index].what) != 0) {
            probe_results_note(results, "%s", notes[index].words);
        }
    }
}
