#include "diagnose/parties.h"

#include "diagnose/processes.h"
#include "tables/finding.h"
#include "tables/task.h"

void parties_add(Table *parties, int32_t pid, const char *name, const Reading *process)
{
    if (!parties_include_pid(parties, pid)) {
        Row *party = table_append(parties);
        row_set_signed(party, CULPRIT_PID, pid);
        row_set_string(party, CULPRIT_NAME, name);
        if (process != NULL) {
            row_set(party, CULPRIT_START_TIME, process->now->key.minor);
            row_set_string(party, CULPRIT_CONTAINER, reading_text(process, &task_container));
            row_set_string(party, CULPRIT_POD, reading_text(process, &task_pod));
        }
    }
}

static bool are_one(const Row *left, const Row *right)
{
    return row_cell_equals(left, right, CULPRIT_PID) &&
           row_cell_equals(left, right, CULPRIT_START_TIME);
}

bool parties_include(const Table *parties, const Row *party)
{
    for (size_t index = 0; index < table_count(parties); index++) {
        if (are_one(parties->rows.items[index], party)) {
            return true;
        }
    }
    return false;
}

bool parties_include_pid(const Table *parties, int64_t pid)
{
    for (size_t index = 0; index < table_count(parties); index++) {
        if (row_signed(parties->rows.items[index], CULPRIT_PID) == pid) {
            return true;
        }
    }
    return false;
}

bool parties_have_one_lead(const Table *left, const Table *right)
{
    if (table_count(left) == 0 || table_count(right) == 0) {
        return table_count(left) == table_count(right);
    }
    return are_one(left->rows.items[0], right->rows.items[0]);
}

const Reading *party_process(const Row *party, const Sample *sample)
{
    const Key key =
        process_key((int32_t)row_signed(party, CULPRIT_PID), row_number(party, CULPRIT_START_TIME));
    const Reading *process = sample_find(sample, &process_table, key);
    return is_alive(process) ? process : NULL;
}
