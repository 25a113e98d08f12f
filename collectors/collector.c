#include "collectors/collector.h"

#include "tables/task.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

const Row *collection_previous_row(const Collection *collection, const TableType *table, Key key)
{
    return table_find(snapshot_table(collection->previous, table), key);
}

const Row *collection_own_process(const Collection *collection)
{
    const Table *processes = draft_settle(collection->draft, &process_table);
    return collection->is_live ? table_find_last(processes, (uint64_t)getpid()) : NULL;
}

static CollectorState state_for(int error_number)
{
    switch (error_number) {
    case EACCES:
    case EPERM:
        return COLLECTOR_NOT_PERMITTED;
    case ENOENT:
    case ENOSYS:
    case EOPNOTSUPP:
    case EPROTONOSUPPORT:
    case EAFNOSUPPORT:
        return COLLECTOR_UNAVAILABLE;
    default:
        return COLLECTOR_FAILED;
    }
}

void collection_fail(Collection *collection, int error_number, const char *what)
{
    CollectorStatus *status = &collection->status;
    status->state = state_for(error_number);
    errno = error_number;
    snprintf(status->reason, sizeof status->reason, "%s: %m", what);
}

void collection_partial(Collection *collection, const char *format, ...)
{
    CollectorStatus *status = &collection->status;
    if (status->state == COLLECTOR_OK) {
        status->state = COLLECTOR_PARTIAL;
    }
    char *end = strchr(status->reason, '\0');
    size_t room = sizeof status->reason - (size_t)(end - status->reason);
    if (end != status->reason && room > 2) {
        end = stpcpy(end, "; ");
        room -= 2;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, room, format, arguments);
    va_end(arguments);
}

void collection_advise(Collection *collection, const char *advice)
{
    collection->status.advice = advice;
}

void collection_advise_root(Collection *collection, const char *advice, const char *advice_to_root)
{
    collection_advise(collection, geteuid() == 0 ? advice_to_root : advice);
}
