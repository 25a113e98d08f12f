#include "diagnose/cgroups.h"

#include "diagnose/leaders.h"
#include "diagnose/processes.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/cgroup_title.h"
#include "tables/task.h"

#include <stdio.h>

static Span text_of(const Reading *reading, ColumnId column)
{
    const char *text = reading_column_text(reading, column);
    return span_of(text != NULL ? text : "");
}

Phrase cgroup_called(const Reading *cgroup)
{
    if (reading_number(cgroup, &cgroup_own_container) > 0) {
        return (Phrase){"this container"};
    }
    return cgroup_at_called(cgroup->sample, text_of(cgroup, CGROUP_PATH).bytes);
}

static const char *noun_for(const Reading *cgroup)
{
    const uint64_t kind =
        cgroup != NULL ? row_number(cgroup->now, CGROUP_KIND) : CGROUP_KIND_CONTAINER;
    return kind == CGROUP_KIND_CONTAINER ? "container" : kind == CGROUP_KIND_POD ? "pod" : "cgroup";
}

Phrase cgroup_at_called(const Sample *sample, const char *path)
{
    const Reading *cgroup = cgroup_find(sample, span_of(path));
    Buffer title = {};
    append_cgroup_title(&title, sample, path);
    Phrase phrase;
    if (strcmp(buffer_string(&title), path) != 0) {
        snprintf(phrase.text, sizeof phrase.text, "%s %.128s", noun_for(cgroup), title.bytes);
    } else {
        snprintf(phrase.text, sizeof phrase.text, "cgroup %.128s",
                 cgroup != NULL ? text_of(cgroup, CGROUP_NAME).bytes : basename(path));
    }
    buffer_free(&title);
    return phrase;
}

const char *machine_called(const Sample *sample)
{
    return cgroup_own_container_in(sample) != NULL ? "the host" : "the machine";
}

// One that lived between two samples was in its parent's cgroup, for all that is known.
bool process_is_in(const Reading *process, const Reading *cgroup)
{
    if (!row_knows(process->now, TASK_CGROUP_LINES) && has_ended(process)) {
        process = lasting_ancestor(process);
    }
    return cgroup_holds(text_of(cgroup, CGROUP_PATH), text_of(process, TASK_CGROUP_LINES));
}

double own_memory_limit(const Reading *cgroup)
{
    return fmin(reading_number(cgroup, &cgroup_memory_max_bytes),
                reading_number(cgroup, &cgroup_memory_high_bytes));
}

const Reading *parent_cgroup(const Reading *cgroup)
{
    return cgroup_find(cgroup->sample, text_of(cgroup, CGROUP_PARENT));
}

// v2 counts an event in every ancestor too, and v1 does not.
double own_rise(const Reading *cgroup, ColumnId column)
{
    double rise = reading_delta(cgroup, column);
    const Readings *cgroups = sample_table(cgroup->sample, &cgroup_table);
    const char *path = text_of(cgroup, CGROUP_PATH).bytes;
    for (size_t index = 0; rise > 0 && index < cgroups->moved_count; index++) {
        const Reading *other = moved_reading(cgroups, index);
        if (span_equals(text_of(other, CGROUP_PARENT), path)) {
            rise -= known_or_zero(reading_delta(other, column));
        }
    }
    return at_least_zero(rise);
}

const Reading *cgroup_around(const Reading *process, const char *controller)
{
    Span path = cgroup_path_for(text_of(process, TASK_CGROUP_LINES), controller);
    for (; path.length > 0; path = cgroup_parent_path(path)) {
        const Reading *cgroup = cgroup_find(process->sample, path);
        if (cgroup != NULL) {
            return cgroup;
        }
    }
    return NULL;
}
