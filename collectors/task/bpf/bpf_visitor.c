#include "collectors/task/bpf/bpf_visitor.h"

#include "base/allocate.h"
#include "base/pid_namespace.h"
#include "collectors/bpf/loader.h"
#include "collectors/task/bpf/by_id.skel.h"
#include "collectors/task/bpf/by_list.skel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    // The walk along the lists keeps its CPU to the end, which with this many takes about 10 ms.
    MOST_THREADS_BY_LIST = 50000,
    SPARE_RECORDS = 2048,
    MOST_RECORDS = 32768,
};

struct TaskVisitor {
    struct by_list_bpf *by_list; // one of these two
    struct by_id_bpf *by_id;
    const struct bpf_link *link;
    const struct bpf_map *batches;
    TaskPass *pass;
    size_t expected_words;
    uint64_t expected[TID_WORDS]; // a bit for each tid of the last pass
};

static bool load(struct bpf_object_skeleton *skeleton, struct bpf_map *batches, size_t threads)
{
    Error error;
    const size_t records = MIN(threads + SPARE_RECORDS, MOST_RECORDS);
    bpf_map__set_max_entries(batches, (uint32_t)(records / RECORDS_PER_BATCH));
    return bpf_load(skeleton, &error);
}

static bool load_by_list(TaskVisitor *visitor, size_t threads)
{
    const bool may_walk = own_pid_namespace() == 0 && threads <= MOST_THREADS_BY_LIST;
    struct by_list_bpf *program = may_walk ? by_list_bpf__open() : NULL;
    if (program == NULL || !load(program->skeleton, program->maps.batches, threads)) {
        by_list_bpf__destroy(program);
        return false;
    }
    visitor->by_list = program;
    visitor->link = program->links.visit_threads;
    visitor->batches = program->maps.batches;
    visitor->pass = &program->bss->pass;
    return true;
}

static bool load_by_id(TaskVisitor *visitor, size_t threads)
{
    struct by_id_bpf *program = visitor->by_id = by_id_bpf__open();
    if (program == NULL || !load(program->skeleton, program->maps.batches, threads)) {
        return false;
    }
    visitor->link = program->links.visit_threads;
    visitor->batches = program->maps.batches;
    visitor->pass = &program->bss->pass;
    return true;
}

TaskVisitor *task_visitor_new(size_t threads)
{
    Error error;
    if (!bpf_check(&error)) {
        return NULL;
    }
    TaskVisitor *visitor = NEW(TaskVisitor);
    if (load_by_list(visitor, threads) || load_by_id(visitor, threads)) {
        return visitor;
    }
    const int error_number = errno;
    task_visitor_free(visitor);
    errno = error_number;
    return NULL;
}

void task_visitor_free(TaskVisitor *visitor)
{
    by_list_bpf__destroy(visitor->by_list);
    by_id_bpf__destroy(visitor->by_id);
    free(visitor);
}

void task_visitor_reset(TaskVisitor *visitor)
{
    visitor->pass->salt++;
    memset(visitor->expected, 0, visitor->expected_words * sizeof *visitor->expected);
}

void task_visitor_expect(TaskVisitor *visitor, int32_t tid)
{
    const size_t word = (size_t)tid / TIDS_PER_WORD % TID_WORDS;
    visitor->expected[word] |= UINT64_C(1) << tid % TIDS_PER_WORD;
    visitor->expected_words = MAX(visitor->expected_words, word + 1);
}

static bool run_program(const TaskVisitor *visitor)
{
    visitor->pass->record_count = 0;
    visitor->pass->steps = 0;
    visitor->pass->is_cut_short = false;
    const int iterator = bpf_iterator_open(visitor->link);
    if (iterator < 0) {
        return false;
    }
    const bool has_ended = bpf_iterator_read(iterator, &(char){}, 1);
    close(iterator);
    return has_ended;
}

static bool tell_changes(const TaskVisitor *visitor, TaskNews news)
{
    TaskRecordBatch batch;
    for (uint32_t index = 0; index < visitor->pass->record_count; index++) {
        const uint32_t place = index / RECORDS_PER_BATCH;
        if (index % RECORDS_PER_BATCH == 0 &&
            bpf_map_lookup_elem(bpf_map__fd(visitor->batches), &place, &batch) != 0) {
            return false;
        }
        news.changed(&batch.records[index % RECORDS_PER_BATCH], news.context);
    }
    return true;
}

// Makes this pass the last one, and returns how many threads it had.
static size_t tell_missing(TaskVisitor *visitor, TaskNews news)
{
    TaskPass *pass = visitor->pass;
    const size_t words = (size_t)pass->highest_tid / TIDS_PER_WORD % TID_WORDS + 1;
    visitor->expected_words = MAX(visitor->expected_words, words);
    size_t threads = 0;
    for (size_t word = 0; word < visitor->expected_words; word++) {
        const uint64_t visited = pass->visited[word];
        for (uint64_t gone = visitor->expected[word] & ~visited; gone != 0; gone &= gone - 1) {
            news.missing((int32_t)(word * TIDS_PER_WORD) + __builtin_ctzll(gone), news.context);
        }
        threads += visited != 0 ? (size_t)__builtin_popcountll(visited) : 0;
        visitor->expected[word] = visited;
        pass->visited[word] = 0;
    }
    return threads;
}

size_t task_visitor_pass(TaskVisitor *visitor, TaskNews news)
{
    do {
        if (!run_program(visitor) || !tell_changes(visitor, news)) {
            return 0;
        }
    } while (visitor->pass->is_cut_short);
    return tell_missing(visitor, news);
}
