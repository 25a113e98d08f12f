#include "diagnose/cgroups.h"

#include "diagnose/culprits/kin.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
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
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "cgroup %.128s", text_of(cgroup, CGROUP_NAME).bytes);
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
    return cgroup_holds(text_of(cgroup, CGROUP_PATH), text_of(process, TASK_CGROUP_LINES), NULL);
}

double own_memory_limit(const Reading *cgroup)
{
    return fmin(reading_number(cgroup, &cgroup_memory_max_bytes),
                reading_number(cgroup, &cgroup_memory_high_bytes));
}

double held_memory(const Reading *cgroup)
{
    const double anonymous = reading_number(cgroup, &cgroup_anonymous_bytes);
    return isnan(anonymous) ? reading_number(cgroup, &cgroup_working_set_bytes) : anonymous;
}

static const Reading *limit_at_or_above(const Sample *sample, Span path)
{
    for (; path.length > 0; path = cgroup_parent_path(path)) {
        const Reading *cgroup = cgroup_find(sample, path);
        if (own_memory_limit(cgroup) > 0) {
            return cgroup;
        }
    }
    return NULL;
}

const Reading *nearest_memory_limit(const Reading *cgroup)
{
    return cgroup != NULL ? limit_at_or_above(cgroup->sample, text_of(cgroup, CGROUP_PATH)) : NULL;
}

const Reading *memory_limit_over(const Reading *process)
{
    return limit_at_or_above(process->sample,
                             cgroup_path_for(text_of(process, TASK_CGROUP_LINES), "memory"));
}
