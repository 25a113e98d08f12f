#include "model/wants.h"

void wants_add_table(Wants *wants, const TableType *table)
{
    wants->tables |= table_bit(table);
}

void wants_add_field(Wants *wants, const Field *field)
{
    wants_add_table(wants, field->table);
    wants->details |= field->needs;
    if (field->over != NULL) {
        wants_add_field(wants, field->over);
    }
}

void wants_watch(Wants *wants, int32_t pid, int32_t tid)
{
    if (wants->watched_count < MAX_WATCHED_TASKS) {
        wants->watched[wants->watched_count++] = (WatchedTask){pid, tid};
    }
}

void wants_merge(Wants *wants, const Wants *more)
{
    wants->tables |= more->tables;
    wants->details |= more->details;
    for (size_t index = 0; index < more->watched_count; index++) {
        wants_watch(wants, more->watched[index].pid, more->watched[index].tid);
    }
}

bool wants_table(const Wants *wants, const TableType *table)
{
    return (wants->tables & table_bit(table)) != 0;
}

bool wants_detail(const Wants *wants, Detail detail)
{
    return (wants->details & detail) != 0;
}
