// /proc/swaps: "PATH TYPE SIZE USED PRIORITY" under a heading, with paths escaped as in mountinfo.
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/mounts.h"
#include "tables/swap.h"

#include <stdlib.h>

// mm_stat begins with the bytes stored, their compressed size, and the memory taken.
static void read_zram(KernelFiles *files, Row *row, const char *name)
{
    Span text;
    uint64_t bytes[3];
    row_set_string(row, SWAP_TYPE, "zram");
    if (kernel_read(files, &text, "sys/block/%s/mm_stat", name) &&
        span_take_numbers(&text, bytes, LENGTH_OF(bytes)) == LENGTH_OF(bytes)) {
        row_set(row, SWAP_ZRAM_STORED, bytes[0]);
        row_set(row, SWAP_ZRAM_MEMORY, bytes[2]);
    }
}

static void read_line(Collection *collection, char *line)
{
    const char *path = take_mount_word(&line);
    Span rest = span_of(line != NULL ? line : "");
    Span type;
    uint64_t kibibytes[2];
    int64_t priority = 0;
    if (!span_take_word(&rest, &type) || span_take_numbers(&rest, kibibytes, 2) != 2) {
        return;
    }
    Row *row = draft_row(collection->draft, &swap_table, (Key){span_hash(span_of(path))});
    row_set_string(row, SWAP_NAME, path);
    row_set_text(row, SWAP_TYPE, type);
    row_set_many(row, SWAP_SIZE, kibibytes, 2);
    if (span_take_signed(&rest, &priority)) {
        row_set_signed(row, SWAP_PRIORITY, priority);
    }
    if (span_equals(type, "partition") && span_starts_with(span_of(basename(path)), "zram")) {
        read_zram(collection->files, row, basename(path));
    }
}

static void collect(void *, Collection *collection)
{
    Span text;
    if (!collection_read(collection, "proc/swaps", &text)) {
        return;
    }
    draft_begin(collection->draft, &swap_table);
    char *copy = copy_string(text.bytes);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) != NULL;) {
        read_line(collection, line);
    }
    free(copy);
}

const Collector swaps_collector = {
    .name = "swaps",
    .tables = {&swap_table},
    .owns_tables = true,
    .collect = collect,
};
