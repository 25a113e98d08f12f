// A made-up machine whose snapshots go into a window. Tables are amended, so a row stays as it is
// until a test writes to it again.
#pragma once

#include "model/draft.h"
#include "time/window.h"

// It starts zeroed.
typedef struct Scene {
    Window *window;
    Draft *draft;
    const Snapshot *previous;
    Sample *period;
    Moment moment; // of the draft
} Scene;

void scene_free(Scene *scene);

// Begins the next snapshot, so much later. The first is at an uptime of 100 s plus that.
void scene_begin(Scene *scene, double seconds);
Row *scene_row(Scene *scene, const TableType *type, uint64_t major);
void scene_set(Scene *scene, const TableType *type, uint64_t major, ColumnId column,
               uint64_t number);
// The sample that ends at this snapshot. It lasts until the next one does.
const Sample *scene_end(Scene *scene);
// The sum of the last seconds. It lasts until the next is asked for.
const Sample *scene_period(Scene *scene, double seconds);

// A field of the row with that major key.
double number_at(const Sample *sample, uint64_t major, const Field *field);
