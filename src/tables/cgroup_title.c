#include "tables/cgroup_title.h"

#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/task.h"

bool append_container_title(Buffer *title, const char *container, const char *pod)
{
    if (container != NULL) {
        buffer_printf(title, "%s%s%s", pod != NULL ? pod : "", pod != NULL ? "/" : "", container);
    }
    return container != NULL;
}

static bool append_named_path(Buffer *title, const Reading *cgroup)
{
    const char *name = reading_text(cgroup, &cgroup_name);
    const char *path = reading_text(cgroup, &cgroup_path);
    if (name == NULL || path == NULL) {
        return false;
    }
    const uint64_t kind = row_number(cgroup->now, CGROUP_KIND);
    if (kind != CGROUP_KIND_CONTAINER && kind != CGROUP_KIND_POD) {
        const Span parent = cgroup_parent_path(span_of(path));
        if (parent.length == 0 || !append_named_path(title, cgroup_find(cgroup->sample, parent))) {
            return false;
        }
        buffer_append_byte(title, '/');
    }
    buffer_append_string(title, name);
    return true;
}

static bool append_former_container(Buffer *title, const Sample *sample, const char *path)
{
    const Readings *processes = sample_table(sample, &process_table);
    for (size_t index = 0; index < processes->count; index++) {
        const Row *process = processes->items[index].now;
        const char *id = row_text(process, TASK_CONTAINER_ID);
        if (id != NULL && strstr(path, id) != NULL && row_knows(process, TASK_CGROUP_LINES) &&
            cgroup_holds(span_of(path), span_of(row_text(process, TASK_CGROUP_LINES)))) {
            return append_container_title(title, row_text(process, TASK_CONTAINER),
                                          row_text(process, TASK_POD));
        }
    }
    return false;
}

void append_cgroup_title(Buffer *title, const Sample *sample, const char *path)
{
    const Reading *cgroup = cgroup_find(sample, span_of(path));
    if (!(cgroup != NULL ? append_named_path(title, cgroup)
                         : append_former_container(title, sample, path))) {
        buffer_append_string(title, path);
    }
}
