// Limits of the machine that are a few numbers in /proc, and that on the mounts of a namespace.
#include "collectors/limits/survey.h"
#include "tables/memory.h"

enum { STRICT_OVERCOMMIT = 2 };

static void read_commitment(Survey *survey)
{
    const Row *memory = draft_peek(survey->collection->draft, &memory_table, (Key){});
    if (row_knows(memory, MEMORY_COMMITTED) && row_knows(memory, MEMORY_COMMIT_LIMIT) &&
        survey_setting(survey, "vm/overcommit_memory", 0) == STRICT_OVERCOMMIT) {
        survey_add(survey, MOST_COMMITTED_MEMORY,
                   row_number(memory, MEMORY_COMMITTED) * BYTES_PER_KIB,
                   row_number(memory, MEMORY_COMMIT_LIMIT) * BYTES_PER_KIB);
    }
}

// The count stays below the setting. Containers cannot use the reserve, so they run out first.
static void read_terminals(Survey *survey)
{
    const uint64_t used = survey_setting(survey, "kernel/pty/nr", 0);
    const uint64_t most = survey_setting(survey, "kernel/pty/max", 0);
    const uint64_t reserve = survey_setting(survey, "kernel/pty/reserve", 0);
    const bool is_within_reserve = reserve >= most || used >= most - reserve;
    survey_add(survey, MOST_TERMINALS, used, (is_within_reserve ? most : most - reserve) - 1);
}

static bool take_fraction(Span *line, uint64_t *part, uint64_t *whole)
{
    return span_take_unsigned(line, part) && span_take_prefix(line, "/") &&
           span_take_unsigned(line, whole);
}

// "uid: references keys/instantiated counted/most bytes/most"
static void read_keys(Survey *survey)
{
    Span text;
    if (!kernel_read(survey->files, &text, "proc/key-users")) {
        return;
    }
    for (Span line; span_take_line(&text, &line);) {
        uint64_t uid = 0;
        uint64_t used = 0;
        uint64_t most = 0;
        Span skipped;
        if (!span_take_unsigned(&line, &uid) || !span_take_prefix(&line, ":") ||
            !span_take_word(&line, &skipped) || !span_take_word(&line, &skipped)) {
            continue;
        }
        if (take_fraction(&line, &used, &most)) {
            survey_add_user(survey, MOST_KEYS, (uint32_t)uid, used, most);
        }
        if (take_fraction(&line, &used, &most)) {
            survey_add_user(survey, MOST_KEY_BYTES, (uint32_t)uid, used, most);
        }
    }
}

static void read_machine(void *, Survey *survey)
{
    read_commitment(survey);
    survey_add(survey, MOST_AIO_REQUESTS, survey_setting(survey, "fs/aio-nr", 0),
               survey_setting(survey, "fs/aio-max-nr", 0));
    read_terminals(survey);
    read_keys(survey);
}

static uint64_t committed_kib(const Collection *collection)
{
    return row_number(draft_peek(collection->draft, &memory_table, (Key){}), MEMORY_COMMITTED);
}

const LimitSource machine_limits = {read_machine, committed_kib, .microseconds_per_s = 4,
                                    .longest_rest_seconds = 30};

static void read_mounts(void *, Survey *survey)
{
    const uint64_t most = survey_setting(survey, "fs/mount-max", 0);
    Span text;
    if (most != NO_LIMIT &&
        kernel_read(survey->files, &text, "proc/%s/mounts", kernel_mounts_folder())) {
        uint64_t count = 0;
        for (Span line; span_take_line(&text, &line);) {
            count++;
        }
        survey_add(survey, MOST_MOUNTS, count, most);
    }
}

const LimitSource mount_limits = {read_mounts, .microseconds_per_s = 1, .longest_rest_seconds = 600,
                                  .first_rest_seconds = 4};
