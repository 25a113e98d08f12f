#include "model/periods/trails.h"

#include "model/sum.h"

#include <stdlib.h>
#include <sys/param.h>

Trail *trails_find(const Trails *trails, const Row *row)
{
    for (size_t index = 0; index < trails->count; index++) {
        Trail *trail = &trails->items[index];
        if (trail->type == row->type && key_equals(trail->key, row->key)) {
            return trail;
        }
    }
    return NULL;
}

static void shorten(Trail *trail, size_t count)
{
    while (trail->past.count > count) {
        reading_release(&trail->past.items[--trail->past.count]);
    }
}

static void end_trail(Trails *trails, Trail *trail)
{
    shorten(trail, 0);
    free(trail->past.items);
    *trail = trails->items[--trails->count];
}

// How many more intervals it lasts unless it is read.
static size_t life_left(const Trail *trail)
{
    return trail->wanted_count - trail->unread_count;
}

// In a table that has its fill, a trail gives way to one that would last longer. Not to its equal:
// it may yet be read in this sample, and the two would push each other out.
static bool make_room(Trails *trails, const TableType *type, size_t count)
{
    size_t of_table = 0;
    Trail *weakest = NULL;
    for (size_t index = 0; index < trails->count; index++) {
        Trail *trail = &trails->items[index];
        if (trail->type == type) {
            of_table++;
            weakest = weakest == NULL || life_left(trail) < life_left(weakest) ? trail : weakest;
        }
    }
    if (of_table < MAX_TRAILS_PER_TABLE) {
        return true;
    }
    if (life_left(weakest) + 1 >= count) {
        return false;
    }
    end_trail(trails, weakest);
    return true;
}

// NULL when there is no room.
static Trail *begin_trail(Trails *trails, const Row *row, size_t count)
{
    if (!make_room(trails, row->type, count)) {
        return NULL;
    }
    ARRAY_PUSH(trails, (Trail){row->type, row->key});
    return &trails->items[trails->count - 1];
}

void trails_note(Trails *trails, const Row *row, const Reading readings[], size_t count)
{
    Trail *trail = trails_find(trails, row);
    if (trail == NULL && (trail = begin_trail(trails, row, count)) == NULL) {
        return;
    }
    trail->unread_count = 0;
    trail->wanted_count = MAX(trail->wanted_count, count);
    for (size_t age = trail->past.count + 1; age < count; age++) {
        reading_retain(&readings[age]);
        ARRAY_PUSH(&trail->past, readings[age]);
    }
}

static void extend(Trail *trail, Reading reading)
{
    ARRAY_RESERVE(&trail->past, trail->past.count + 1);
    memmove(trail->past.items + 1, trail->past.items, trail->past.count++ * sizeof reading);
    reading_retain(&reading);
    trail->past.items[0] = reading;
    shorten(trail, trail->wanted_count);
}

void trails_extend(Trails *trails, const Sample *sample, const Sample *extract)
{
    for (size_t index = trails->count; index-- > 0;) {
        Trail *trail = &trails->items[index];
        const Reading *found = sample_find(sample, trail->type, trail->key);
        if (found == NULL || trail->unread_count == trail->wanted_count) {
            end_trail(trails, trail);
            continue;
        }
        trail->unread_count++;
        Reading reading = *found;
        reading.sample = extract;
        extend(trail, reading);
    }
}

void trails_shorten(Trails *trails, size_t count)
{
    for (size_t index = 0; index < trails->count; index++) {
        shorten(&trails->items[index], count);
    }
}

void trails_clear(Trails *trails)
{
    while (trails->count > 0) {
        end_trail(trails, &trails->items[trails->count - 1]);
    }
    free(trails->items);
    *trails = (Trails){};
}
