#include "diagnose/whereabouts.h"

#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/cgroup_title.h"
#include "tables/finding.h"
#include "tables/task.h"

#include <ctype.h>
#include <stdio.h>

typedef struct PlacedTask {
    int64_t id; // of a process or thread
    const char *container;
    const char *pod;
} PlacedTask;

// "container web" is not spoken of in "container web-2".
static bool speaks_of(const char *text, const char *words)
{
    for (; (text = strstr(text, words)) != NULL; text++) {
        const char next = text[strlen(words)];
        if (!isalnum((unsigned char)next) && next != '-' && next != '_') {
            return true;
        }
    }
    return false;
}

// From inside a container, that one goes without saying.
static bool is_own(const Sample *sample, const char *container)
{
    const char *own = reading_text(cgroup_own_container_in(sample), &cgroup_container);
    return own != NULL && strcmp(own, container) == 0;
}

static void tell(Buffer *text, const Sample *sample, PlacedTask place)
{
    char id[32];
    snprintf(id, sizeof id, " (%lld)", (long long)place.id);
    const char *start = buffer_string(text);
    const char *found = place.container != NULL ? strstr(start, id) : NULL;
    if (found == NULL || found[strlen(id)] == '\'' || is_own(sample, place.container)) {
        return;
    }
    Buffer words = {};
    buffer_append_string(&words, "container ");
    append_container_title(&words, place.container, place.pod);
    if (!speaks_of(start, buffer_string(&words))) {
        const char *rest = found + strlen(id);
        Buffer told = {};
        buffer_printf(&told, "%.*s in %s%s", (int)(rest - start), start, buffer_string(&words),
                      rest);
        buffer_free(text);
        *text = told;
    }
    buffer_free(&words);
}

void tell_whereabouts(Buffer *text, const Table *parties, const Sample *sample)
{
    for (size_t index = 0; index < table_count(parties); index++) {
        const Row *party = parties->rows.items[index];
        tell(text, sample,
             (PlacedTask){row_signed(party, CULPRIT_PID), row_text(party, CULPRIT_CONTAINER),
                          row_text(party, CULPRIT_POD)});
    }
}

void tell_whereabouts_of(Buffer *text, const Reading *task)
{
    if (task != NULL && field_belongs_to(&task_tid, task->now->type)) {
        tell(text, task->sample,
             (PlacedTask){row_signed(task->now, TASK_TID), reading_text(task, &task_container),
                          reading_text(task, &task_pod)});
    }
}
