#include "tests/unit/support/scene.h"

#include "base/clock.h"
#include "tables/catalog.h"

void scene_free(Scene *scene)
{
    sample_free(scene->period);
    window_free(scene->window);
    snapshot_release(scene->previous);
    *scene = (Scene){};
}

void scene_begin(Scene *scene, double seconds)
{
    if (scene->window == NULL) {
        scene->window = window_new();
        scene->moment = (Moment){.uptime_nanoseconds = 100 * NANOSECONDS_PER_SECOND,
                                 .ticks_per_second = 100,
                                 .page_bytes = 4096};
    }
    scene->moment.uptime_nanoseconds += nanoseconds_from_seconds(seconds);
    scene->draft = draft_new(scene->previous, &scene->moment);
}

Row *scene_row(Scene *scene, const TableType *type, uint64_t major)
{
    draft_amend(scene->draft, type);
    return draft_row(scene->draft, type, (Key){major});
}

void scene_set(Scene *scene, const TableType *type, uint64_t major, ColumnId column,
               uint64_t number)
{
    row_set(scene_row(scene, type, major), column, number);
}

const Sample *scene_end(Scene *scene)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (snapshot_table(scene->previous, all_tables[id]) != NULL) {
            draft_amend(scene->draft, all_tables[id]);
        }
    }
    snapshot_release(scene->previous);
    scene->previous = draft_finish(scene->draft);
    scene->draft = NULL;
    return window_advance(scene->window, scene->previous);
}

const Sample *scene_period(Scene *scene, double seconds)
{
    sample_free(scene->period);
    scene->period = window_period(scene->window, seconds);
    return scene->period;
}

double number_at(const Sample *sample, uint64_t major, const Field *field)
{
    return reading_number(sample_find_major(sample, field->table, major), field);
}
