// System V IPC in usetop's own namespace. The files in /proc/sysvipc have a heading and then a line
// of numbers for each object. An object outlives its maker, whose pid may since have been reused.
#include "collectors/limits/survey.h"
#include "tables/task.h"

#include <stdckdint.h>
#include <stdlib.h>

enum { SEGMENT_BYTES_WORD = 3, SEGMENT_MAKER_WORD = 4, SET_SEMAPHORES_WORD = 3 };

typedef struct IpcTotal {
    const Row *maker;
    uint64_t objects;
    uint64_t amount;
} IpcTotal;

static uint64_t number_at(Span line, size_t place)
{
    Span word = {};
    for (size_t index = 0; index <= place; index++) {
        if (!span_take_word(&line, &word)) {
            return 0;
        }
    }
    uint64_t number = 0;
    return span_take_unsigned(&word, &number) ? number : 0;
}

static bool read_objects(Survey *survey, const char *name, Span *lines)
{
    Span heading;
    return kernel_read(survey->files, lines, "proc/sysvipc/%s", name) &&
           span_take_line(lines, &heading);
}

static void add_makers(Survey *survey, const KeyMap *makers, const Row *count, const Row *size)
{
    size_t cursor = 0;
    for (const IpcTotal *made; (made = key_map_next(makers, &cursor)) != NULL;) {
        survey_add_holder(survey, count, made->maker, made->objects);
        survey_add_holder(survey, size, made->maker, made->amount);
    }
}

static void read_segments(Survey *survey)
{
    const uint64_t most_segments = survey_setting(survey, "kernel/shmmni", 0);
    uint64_t most_bytes = 0;
    if (ckd_mul(&most_bytes, survey_setting(survey, "kernel/shmall", 0),
                survey->collection->moment->page_bytes)) {
        most_bytes = NO_LIMIT;
    }
    Span lines;
    if (!read_objects(survey, "shm", &lines)) {
        return;
    }
    const Table *processes = draft_settle(survey->collection->draft, &process_table);
    KeyMap makers = {};
    IpcTotal all = {};
    for (Span line; span_take_line(&lines, &line);) {
        const uint64_t pid = number_at(line, SEGMENT_MAKER_WORD);
        const uint64_t bytes = number_at(line, SEGMENT_BYTES_WORD);
        IpcTotal *made = key_map_get_or_add(&makers, (Key){pid}, sizeof *made);
        *made =
            (IpcTotal){table_find_last(processes, pid), made->objects + 1, made->amount + bytes};
        all = (IpcTotal){NULL, all.objects + 1, all.amount + bytes};
    }
    const Row *count = survey_add(survey, MOST_SHARED_SEGMENTS, all.objects, most_segments);
    const Row *size = survey_add(survey, MOST_SHARED_MEMORY, all.amount, most_bytes);
    add_makers(survey, &makers, is_half_used(all.objects, most_segments) ? count : NULL,
               is_half_used(all.amount, most_bytes) ? size : NULL);
    key_map_free(&makers, free);
}

static IpcTotal total_of(Survey *survey, const char *name, size_t amount_word)
{
    Span lines;
    if (!read_objects(survey, name, &lines)) {
        return (IpcTotal){NULL, NO_LIMIT, NO_LIMIT};
    }
    IpcTotal total = {};
    for (Span line; span_take_line(&lines, &line);) {
        total.objects++;
        total.amount += number_at(line, amount_word);
    }
    return total;
}

static void read_ipc(void *, Survey *survey)
{
    read_segments(survey);
    const IpcTotal sets = total_of(survey, "sem", SET_SEMAPHORES_WORD);
    survey_add(survey, MOST_SEMAPHORES, sets.amount, survey_setting(survey, "kernel/sem", 1));
    survey_add(survey, MOST_SEMAPHORE_SETS, sets.objects, survey_setting(survey, "kernel/sem", 3));
    survey_add(survey, MOST_MESSAGE_QUEUES, total_of(survey, "msg", 0).objects,
               survey_setting(survey, "kernel/msgmni", 0));
}

const LimitSource ipc_limits = {read_ipc, .microseconds_per_s = 3, .longest_rest_seconds = 120,
                                .first_rest_seconds = 2};
