// What every fuzz target shares. Each has a line "// Reaches: FUNCTION...", which run.sh checks
// against the coverage of its seeds.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"
#include "tables/catalog.h"

#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Returns what comes before `separator`, and leaves what comes after it.
static inline Span take_before(Span *rest, char separator)
{
    const char *end = memchr(rest->bytes, separator, rest->length);
    const Span taken = {rest->bytes, end != NULL ? (size_t)(end - rest->bytes) : rest->length};
    const size_t used = taken.length + (end != NULL);
    *rest = (Span){rest->bytes + used, rest->length - used};
    return taken;
}

// The caller frees it.
static inline char *string_of(Span text)
{
    return format_string("%.*s", (int)text.length, text.bytes);
}

static inline void write_file(const char *path, Span text)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    assert(descriptor >= 0);
    span_write(text, descriptor);
    close(descriptor);
}

// Derives every field of every row, so that the sanitizers see what odd numbers do to them.
static inline void evaluate_everything(const Sample *sample)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const TableType *table = all_tables[id];
        const Readings *readings = sample_table(sample, table);
        for (size_t row = 0; row < readings->count; row++) {
            for (size_t field = 0; field < table->field_count; field++) {
                reading_knows(&readings->items[row], table->fields[field]);
            }
        }
    }
}
