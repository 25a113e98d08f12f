// A change is its content and then a Trailer, so that a log reads backwards. The content is a
// column and a difference for each number that changed or, where more did, the earlier row itself.
#include "time/row_log.h"

#include "base/wire.h"

#include <stdlib.h>

typedef enum LoggedChangeKind : uint8_t {
    MOST_DIFFERENCE_BYTES = 240, // a kind up to this is the length of the differences
    CHANGE_OF_ROW,
    CHANGE_FROM_ZERO,
    CHANGE_WITHOUT_RATES,
} LoggedChangeKind;

typedef struct [[gnu::packed]] Trailer {
    IntervalNumber interval;
    LoggedChangeKind kind;
} Trailer;

typedef struct LoggedChange {
    Trailer trailer;
    Span content;
} LoggedChange;

static bool holds_a_row(LoggedChangeKind kind)
{
    return kind > MOST_DIFFERENCE_BYTES;
}

static LoggedChange change_before(const RowLog *log, uint32_t end)
{
    LoggedChange change;
    const uint8_t *trailer = log->changes + end - sizeof(Trailer);
    memcpy(&change.trailer, trailer, sizeof(Trailer));
    const size_t length = holds_a_row(change.trailer.kind) ? sizeof(Row *) : change.trailer.kind;
    change.content = (Span){(const char *)trailer - length, length};
    return change;
}

static uint32_t start_of(const RowLog *log, LoggedChange change)
{
    return (uint32_t)((const uint8_t *)change.content.bytes - log->changes);
}

static const Row *row_in(LoggedChange change)
{
    const Row *row = NULL;
    memcpy(&row, change.content.bytes, sizeof row);
    return row;
}

// Thousands of logs grow to about the same length and stay there, so they leave little room.
static void append_change(RowLog *log, const void *content, size_t length, Trailer trailer)
{
    const size_t needed = log->length + length + sizeof trailer;
    if (needed > log->capacity) {
        log->capacity = (uint32_t)(needed + needed / 4);
        log->changes = reallocate(log->changes, log->capacity, 1);
    }
    memcpy(log->changes + log->length, content, length);
    memcpy(log->changes + log->length + length, &trailer, sizeof trailer);
    log->length = (uint32_t)needed;
}

// Returns their length, or SIZE_MAX unless the rows differ only in their numbers and no counter
// fell.
static size_t take_differences(const Row *before, const Row *now, char *out)
{
    if (memcmp(before->known, now->known, sizeof now->known) != 0) {
        return SIZE_MAX;
    }
    char *next = out;
    const size_t count = now->type->column_count;
    for (size_t column = 0; column < count; column++) {
        const uint64_t from = now->cells[column].number;
        const uint64_t to = before->cells[column].number;
        if (from == to) {
            continue;
        }
        const ColumnKind kind = now->type->columns[column].kind;
        if ((kind == COUNTER || kind == COUNTER32) && from < to) {
            return SIZE_MAX;
        }
        if (kind != TEXT && kind != ROWS) {
            next = varint_put(varint_put(next, column), zigzag(to - from));
        } else if (!row_cell_equals(before, now, (ColumnId)column)) {
            return SIZE_MAX;
        }
    }
    return (size_t)(next - out);
}

void row_log_add(RowLog *log, const Reading *reading, IntervalNumber now)
{
    char differences[MAX_COLUMNS * (2 + MAX_VARINT_BYTES)];
    const size_t length =
        reading->before != NULL ? take_differences(reading->before, reading->now, differences) : 0;
    if (reading->before == NULL) {
        const LoggedChangeKind kind = reading->from_zero ? CHANGE_FROM_ZERO : CHANGE_WITHOUT_RATES;
        row_retain(log->latest);
        append_change(log, &log->latest, sizeof(Row *), (Trailer){now, kind});
    } else if (length <= MOST_DIFFERENCE_BYTES) {
        append_change(log, differences, length, (Trailer){now, (LoggedChangeKind)length});
    } else {
        row_retain(reading->before);
        append_change(log, &reading->before, sizeof(Row *), (Trailer){now, CHANGE_OF_ROW});
    }
    row_release(log->latest);
    log->latest = row_retain(reading->now);
}

bool row_log_trim(RowLog *log, IntervalNumber now, size_t count)
{
    uint32_t first_kept = log->length;
    for (uint32_t end = log->length; end > 0;) {
        const LoggedChange change = change_before(log, end);
        end = start_of(log, change);
        if ((IntervalNumber)(now - change.trailer.interval) < count) {
            first_kept = end;
        } else if (holds_a_row(change.trailer.kind)) {
            row_release(row_in(change));
        }
    }
    log->length -= first_kept;
    if (log->length == 0) {
        row_release(log->latest);
        free(log->changes);
        return false;
    }
    memmove(log->changes, log->changes + first_kept, log->length);
    return true;
}

void rewind_begin(Rewind *rewind, const RowLog *log, IntervalNumber now)
{
    rewind->log = log;
    rewind->now = now;
    rewind->length = log->length;
    rewind->state = log->latest;
}

size_t rewind_next_age(const Rewind *rewind)
{
    if (rewind->length == 0) {
        return SIZE_MAX;
    }
    return (IntervalNumber)(rewind->now -
                            change_before(rewind->log, rewind->length).trailer.interval);
}

// The differences from there back, up to another kind of change or to that age.
static const Row *undo_differences(Rewind *rewind, LoggedChange change, size_t age_limit)
{
    Row *row = (Row *)rewind->scratch[rewind->state == (Row *)rewind->scratch[0]];
    row_copy_shallow(row, rewind->state);
    for (;;) {
        for (Wire wire = {change.content}; wire.rest.length > 0;) {
            const uint64_t column = wire_take(&wire);
            row->cells[column].number += unzigzag(wire_take(&wire));
        }
        if (rewind_next_age(rewind) >= age_limit) {
            return row;
        }
        change = change_before(rewind->log, rewind->length);
        if (holds_a_row(change.trailer.kind)) {
            return row;
        }
        rewind->length = start_of(rewind->log, change);
    }
}

Reading rewind_step(Rewind *rewind, size_t age_limit)
{
    const LoggedChange change = change_before(rewind->log, rewind->length);
    const LoggedChangeKind kind = change.trailer.kind;
    Reading reading = {.now = rewind->state, .from_zero = kind == CHANGE_FROM_ZERO};
    rewind->length = start_of(rewind->log, change);
    rewind->state =
        holds_a_row(kind) ? row_in(change) : undo_differences(rewind, change, age_limit);
    reading.before = kind <= CHANGE_OF_ROW ? rewind->state : NULL;
    return reading;
}
