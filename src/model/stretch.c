#include "model/stretch.h"

#include "model/merge.h"

#include <stdlib.h>

// So many parts of one level become one of the next, so no row is merged more than a few times.
enum { PARTS_PER_LEVEL = 16 };

struct Stretch {
    ARRAY_OF(const Sample *) parts;
    size_t added;
    double seconds;
};

Stretch *stretch_new(void)
{
    return NEW(Stretch);
}

static void drop_parts_from(Stretch *stretch, size_t first)
{
    while (stretch->parts.count > first) {
        sample_free((Sample *)stretch->parts.items[--stretch->parts.count]);
    }
}

static void empty(Stretch *stretch)
{
    drop_parts_from(stretch, 0);
    stretch->added = 0;
    stretch->seconds = 0;
}

void stretch_free(Stretch *stretch)
{
    if (stretch != NULL) {
        empty(stretch);
        free(stretch->parts.items);
        free(stretch);
    }
}

static void merge_last_parts(Stretch *stretch)
{
    const size_t first = stretch->parts.count - PARTS_PER_LEVEL;
    Sample *merged = sample_merge(stretch->parts.items + first, PARTS_PER_LEVEL);
    const Sample *extract = sample_extract_moved(merged);
    sample_free(merged);
    drop_parts_from(stretch, first);
    ARRAY_PUSH(&stretch->parts, extract);
}

void stretch_add(Stretch *stretch, const Sample *sample)
{
    stretch->seconds += sample_seconds(sample);
    ARRAY_PUSH(&stretch->parts, sample_extract_moved(sample));
    for (size_t count = ++stretch->added; count % PARTS_PER_LEVEL == 0; count /= PARTS_PER_LEVEL) {
        merge_last_parts(stretch);
    }
}

double stretch_seconds(const Stretch *stretch)
{
    return stretch->seconds;
}

Sample *stretch_finish(Stretch *stretch, const Sample *last)
{
    ARRAY_PUSH(&stretch->parts, last);
    Sample *merged = sample_merge(stretch->parts.items, stretch->parts.count--);
    sample_detach(merged);
    empty(stretch);
    return merged;
}
