#include "base/clock.h"
#include "collectors/holdups/pass.h"
#include "collectors/waiting/held_up.h"
#include "collectors/waiting/reader.h"

#include <stdlib.h>
#include <sys/param.h>

static const int64_t cpu_budget_nanoseconds = 400 * NANOSECONDS_PER_MILLISECOND;
static const int64_t news_milliseconds = 10000;
static const WaitEffort effort = {.rest_per_cost = 10,
                                  .stale_nanoseconds = 30 * NANOSECONDS_PER_SECOND};

Memo *pass_memo(SurveyPass *pass, Key key)
{
    Memo *memo = key_map_get(&pass->survey->memos, key);
    if (memo == NULL) {
        const Memo *earlier = key_map_get(&pass->earlier_memos, key);
        memo = NEW(Memo);
        *memo = earlier != NULL ? *earlier : (Memo){pass->now_nanoseconds};
        key_map_put(&pass->survey->memos, key, memo);
    }
    return memo;
}

int64_t pass_milliseconds_since(const SurveyPass *pass, const Memo *memo)
{
    return (pass->now_nanoseconds - memo->since_nanoseconds) / NANOSECONDS_PER_MILLISECOND;
}

Row *pass_row(SurveyPass *pass, Key key, const Wait *wait)
{
    Row *row = key_map_get(&pass->rows, key);
    if (row == NULL) {
        row = row_new(&holdup_table, key);
        row_set(row, HOLDUP_KIND, wait->kind);
        row_set_string(row, HOLDUP_OBJECT, wait->object[0] != '\0' ? wait->object : NULL);
        key_map_put(&pass->rows, key, row);
        ARRAY_PUSH(&pass->survey->rows, row);
    }
    return row;
}

Row *pass_object_row(SurveyPass *pass, uint64_t object_key, const Wait *wait, Contended contended)
{
    Row *row = pass_row(pass, (Key){object_key}, wait);
    const int64_t lasted = pass_milliseconds_since(pass, pass_memo(pass, row->key));
    row_set(row, HOLDUP_CONTENDED, contended);
    row_set_signed(row, HOLDUP_LASTED, lasted);
    pass->survey->has_news |= lasted < news_milliseconds;
    return row;
}

// The object's holder is that of the waiter that has stood still longest.
static void count_waiter(Row *object, const Row *waiter)
{
    static const ColumnId holder_columns[] = {HOLDUP_HOLDER_PID, HOLDUP_HOLDER_TID,
                                              HOLDUP_HOLDER_WAIT, HOLDUP_IS_INFERRED};
    const int64_t still = row_signed(waiter, HOLDUP_LASTED);
    const bool is_longest = still >= row_signed(object, HOLDUP_STALLED);
    row_set(object, HOLDUP_WAITERS, row_number(object, HOLDUP_WAITERS) + 1);
    row_set_signed(object, HOLDUP_STALLED, MAX(still, row_signed(object, HOLDUP_STALLED)));
    if (row_knows(waiter, HOLDUP_HOLDER_TID) &&
        (is_longest || !row_knows(object, HOLDUP_HOLDER_TID))) {
        for (size_t index = 0; index < LENGTH_OF(holder_columns); index++) {
            row_copy_cell(object, waiter, holder_columns[index]);
        }
    }
}

static void add_waiter(SurveyPass *pass, SeenThread *thread)
{
    const bool is_lock = thread->wait.kind == ON_LOCK || thread->wait.kind == ON_FILE_LOCK;
    const Contended lock = thread->wait.has_suspects ? CONTENDED_DATABASE_LOCK : CONTENDED_LOCK;
    Row *object =
        pass_object_row(pass, thread->object_key, &thread->wait, is_lock ? lock : CONTENDED_BUFFER);
    count_waiter(object, pass_list_thread(pass, thread));
    ARRAY_PUSH(&pass->survey->waiters, thread->state.task);
    if (is_lock && row_signed(object, HOLDUP_LASTED) < news_milliseconds) {
        ARRAY_PUSH(&pass->survey->waiters_for_new_locks, thread->state.task);
    }
}

static void survey_threads(SurveyPass *pass, const TaskList *suspects)
{
    KeyMap counted = {};
    for (size_t index = 0; index < suspects->count; index++) {
        SeenThread *thread = pass_see_thread(pass, suspects->items[index]);
        const Key tid = {(uint64_t)suspects->items[index].tid};
        if (thread != NULL && wait_is_holdup(&thread->wait) && key_map_get(&counted, tid) == NULL) {
            key_map_put(&counted, tid, thread);
            add_waiter(pass, thread);
        }
    }
    key_map_free(&counted, NULL);
}

static void forget_results(HoldupSurvey *survey)
{
    while (survey->rows.count > 0) {
        row_release(survey->rows.items[--survey->rows.count]);
    }
    survey->waiters.count = 0;
    survey->waiters_for_new_locks.count = 0;
    survey->has_queues = false;
    survey->has_news = false;
}

// Its lists of all descriptors and sockets are large.
static void close_reader(HoldupSurvey *survey)
{
    if (survey->reader != NULL) {
        wait_reader_free(survey->reader);
        kernel_files_close(survey->files);
        survey->reader = NULL;
    }
}

void survey_run(HoldupSurvey *survey, const TaskList *suspects, bool includes_sockets)
{
    forget_results(survey);
    if (survey->reader == NULL) {
        survey->files = kernel_files_open("/");
        if (survey->files == NULL) {
            return;
        }
        survey->reader = wait_reader_new(survey->files, effort);
        survey->reader->sockets.residents = &survey->residents;
    }
    SurveyPass pass = {survey, clock_monotonic_nanoseconds(),
                       clock_thread_cpu_nanoseconds() + cpu_budget_nanoseconds, survey->memos};
    survey->memos = (KeyMap){};
    survey_threads(&pass, suspects);
    if (includes_sockets) {
        pass_survey_servers(&pass);
    }
    key_map_free(&pass.earlier_memos, free);
    key_map_free(&pass.threads, free);
    key_map_free(&pass.rows, NULL);
    if (survey->rows.count == 0) {
        close_reader(survey);
    }
}

void survey_free(HoldupSurvey *survey)
{
    forget_results(survey);
    close_reader(survey);
    key_map_free(&survey->memos, free);
    free(survey->residents.items);
    free(survey->rows.items);
    free(survey->waiters.items);
    free(survey->waiters_for_new_locks.items);
}
