#include "collectors/limits/survey.h"

#include "collectors/reading/network_visit.h"
#include "tables/netns.h"
#include "tables/task.h"

#include <stdio.h>

// Less than the rule's threshold, so that the readings are fresh by the time that it is reached.
static const double NEAR_SHARE = 0.8;

bool is_near_limit(LimitId id, uint64_t used, uint64_t most)
{
    const unsigned traits = limit_types[id].traits;
    const bool is_sealed =
        (traits & LIMIT_SEALS) != 0 && (double)used > SEALED_SHARE * (double)most;
    return is_half_used(used, most) && (double)used >= NEAR_SHARE * (double)most && !is_sealed &&
           (traits & LIMIT_IS_FILLED) == 0;
}

static Row *add_row(Survey *survey, LimitId id, uint64_t scope, uint64_t used, uint64_t most)
{
    const Row *netns = survey->netns;
    Row *row = row_new(&limit_table, (Key){id, scope + (netns != NULL ? key_hash(netns->key) : 0)});
    if (netns != NULL) {
        row_set(row, LIMIT_NAMESPACE, row_number(netns, NETNS_NUMBER));
        row_set_string(row, LIMIT_NETNS, row_text(netns, NETNS_NAME));
    }
    row_set(row, LIMIT_ID, id);
    row_set(row, LIMIT_USED, used);
    row_set(row, LIMIT_MOST, most);
    ARRAY_PUSH(&survey->rows, row);
    survey->is_near |= is_near_limit(id, used, most);
    return row;
}

Row *survey_add(Survey *survey, LimitId id, uint64_t used, uint64_t most)
{
    // Some settings say "none" with a number near 2^63 or 2^64.
    const bool is_known = used != NO_LIMIT && most < INT64_MAX / 2;
    const bool is_listed = survey->netns == NULL || is_half_used(used, most);
    return is_known && is_listed ? add_row(survey, id, 0, used, most) : NULL;
}

Row *survey_add_named(Survey *survey, LimitId id, const char *subject, uint64_t used, uint64_t most)
{
    if (subject == NULL || !is_half_used(used, most)) {
        return NULL;
    }
    Row *row = add_row(survey, id, span_hash(span_of(subject)), used, most);
    row_set_string(row, LIMIT_SUBJECT, subject);
    return row;
}

Row *survey_add_process(Survey *survey, LimitId id, const Row *process, uint64_t used,
                        uint64_t most)
{
    if (!is_half_used(used, most)) {
        return NULL;
    }
    Row *row = add_row(survey, id, key_hash(process->key), used, most);
    row_set_string(row, LIMIT_SUBJECT, row_text(process, TASK_NAME));
    row_set(row, LIMIT_PID, process->key.major);
    row_set(row, LIMIT_START_TIME, process->key.minor);
    return row;
}

static const char *user_named_by_a_process(const Survey *survey, uint32_t uid)
{
    const Table *processes = draft_settle(survey->collection->draft, &process_table);
    for (size_t index = 0; index < table_count(processes); index++) {
        const Row *process = processes->rows.items[index];
        if (row_knows(process, TASK_USER) && row_number(process, TASK_UID) == uid) {
            return row_text(process, TASK_USER);
        }
    }
    return NULL;
}

// A user's processes may have different limits on what they share.
Row *survey_add_user(Survey *survey, LimitId id, uint32_t uid, uint64_t used, uint64_t most)
{
    if (!is_half_used(used, most)) {
        return NULL;
    }
    char number[sizeof "4294967295"];
    snprintf(number, sizeof number, "%u", uid);
    const char *name = user_named_by_a_process(survey, uid);
    Row *row = add_row(survey, id, key_hash((Key){uid, most}), used, most);
    row_set_string(row, LIMIT_SUBJECT, name != NULL ? name : number);
    row_set(row, LIMIT_UID, uid);
    return row;
}

void survey_add_holder(Survey *survey, const Row *limit, const Row *process, uint64_t held)
{
    if (limit == NULL || process == NULL || held == 0) {
        return;
    }
    Row *row = row_new(&limit_holder_table, (Key){key_hash(limit->key), key_hash(process->key)});
    row_set(row, LIMIT_HOLDER_ID, row_number(limit, LIMIT_ID));
    row_set(row, LIMIT_HOLDER_PID, process->key.major);
    row_set(row, LIMIT_HOLDER_START_TIME, process->key.minor);
    row_set_string(row, LIMIT_HOLDER_NAME, row_text(process, TASK_NAME));
    row_set(row, LIMIT_HOLDER_HELD, held);
    ARRAY_PUSH(&survey->rows, row);
}

const Row *half_used_limit(const Collection *collection, LimitId id)
{
    const Row *row = draft_peek(collection->draft, &limit_table, (Key){id});
    return is_half_used(row_number(row, LIMIT_USED), row_number(row, LIMIT_MOST)) ? row : NULL;
}

uint64_t survey_setting(Survey *survey, const char *name, size_t place)
{
    Span text;
    uint64_t numbers[4];
    return kernel_read_short(survey->files, &text, "proc/sys/%s", name) &&
                   span_take_numbers(&text, numbers, LENGTH_OF(numbers)) > place
               ? numbers[place]
               : NO_LIMIT;
}

void survey_networks(Survey *survey, void (*read)(Survey *survey, const Row *counters),
                     bool (*has_cause)(const Survey *survey, const Row *counters))
{
    Draft *draft = survey->collection->draft;
    read(survey, draft_peek(draft, &tcp_table, (Key){}));
    const Table *networks = draft_settle(draft, &netns_table);
    for (size_t index = 0; index < table_count(networks); index++) {
        survey->netns = networks->rows.items[index];
        if (has_cause(survey, survey->netns)) {
            const NetworkVisit visit = network_enter(survey->collection, survey->netns);
            if (visit.is_inside) {
                read(survey, survey->netns);
            }
            network_leave(&visit);
        }
    }
    survey->netns = NULL;
}

uint64_t sum_over_networks(const Collection *collection,
                           uint64_t (*figure)(const Collection *collection, const Row *counters))
{
    uint64_t sum = figure(collection, draft_peek(collection->draft, &tcp_table, (Key){}));
    const Table *networks = draft_settle(collection->draft, &netns_table);
    for (size_t index = 0; index < table_count(networks); index++) {
        sum += figure(collection, networks->rows.items[index]);
    }
    return sum;
}
