#include "model/periods/stretch.h"

#include "model/periods/merge.h"
#include "model/periods/pool.h"

#include <stdlib.h>

// So many parts of one level become one of the next, so no row is merged more than a few times.
enum { PARTS_PER_LEVEL = 16 };

struct Stretch {
    Economies economies;
    ARRAY_OF(const Sample *) parts;
    size_t count;
    double seconds;
};

Stretch *stretch_new(Economies economies)
{
    Stretch *stretch = NEW(Stretch);
    stretch->economies = economies;
    return stretch;
}

static void drop_parts_from(Stretch *stretch, size_t first)
{
    while (stretch->parts.count > first) {
        sample_free((Sample *)stretch->parts.items[--stretch->parts.count]);
    }
}

void stretch_empty(Stretch *stretch)
{
    drop_parts_from(stretch, 0);
    stretch->count = 0;
    stretch->seconds = 0;
}

void stretch_free(Stretch *stretch)
{
    if (stretch != NULL) {
        stretch_empty(stretch);
        free(stretch->parts.items);
        free(stretch);
    }
}

static void merge_last_parts(Stretch *stretch, const Sample *later)
{
    const size_t first = stretch->parts.count - PARTS_PER_LEVEL;
    Sample *merged = sample_merge(stretch->parts.items + first, PARTS_PER_LEVEL);
    Sample *extract = sample_extract_moved(merged, stretch->economies.latest_only);
    sample_free(merged);
    drop_parts_from(stretch, first);
    if (stretch->economies.pools_brief_processes) {
        pool_brief_processes(extract, later);
    }
    ARRAY_PUSH(&stretch->parts, extract);
}

// The newest part is never merged yet, so that stretch_finish can put the whole sample there.
void stretch_add(Stretch *stretch, const Sample *sample)
{
    for (size_t count = stretch->count; count > 0 && count % PARTS_PER_LEVEL == 0;
         count /= PARTS_PER_LEVEL) {
        merge_last_parts(stretch, sample);
    }
    ARRAY_PUSH(&stretch->parts, sample_extract_moved(sample, stretch->economies.latest_only));
    stretch->count++;
    stretch->seconds += sample_seconds(sample);
}

size_t stretch_count(const Stretch *stretch)
{
    return stretch->count;
}

double stretch_seconds(const Stretch *stretch)
{
    return stretch->seconds;
}

Sample *stretch_finish(Stretch *stretch, const Sample *last)
{
    drop_parts_from(stretch, stretch->parts.count - 1);
    ARRAY_PUSH(&stretch->parts, last);
    Sample *merged = sample_merge(stretch->parts.items, stretch->parts.count);
    sample_detach(merged);
    stretch->parts.count--; // It is the caller's.
    stretch_empty(stretch);
    return merged;
}
