#include "collectors/reading/table_changes.h"

static const Row *row_at(const Table *table, size_t index)
{
    return table != NULL && index < table->rows.count ? table->rows.items[index] : NULL;
}

bool table_changes_take(TableChanges *changes, RowChange *change)
{
    const Row *before = row_at(changes->before, changes->before_index);
    const Row *now = row_at(changes->now, changes->now_index);
    while (before == now && now != NULL) {
        before = row_at(changes->before, ++changes->before_index);
        now = row_at(changes->now, ++changes->now_index);
    }
    if (before == now) {
        return false;
    }
    const int order = before == NULL ? 1 : now == NULL ? -1 : key_compare(before->key, now->key);
    *change = (RowChange){order <= 0 ? before : NULL, order >= 0 ? now : NULL};
    changes->before_index += order <= 0;
    changes->now_index += order >= 0;
    return true;
}

void table_keep(const Table **kept, const Table *table)
{
    table_retain(table);
    table_release(*kept);
    *kept = table;
}
