#include "tables/cgroup_path.h"

#include "tables/cgroup.h"

typedef struct Membership {
    Span controllers; // empty for v2
    Span path;
} Membership;

// "ID:controllers:path", where the path may hold colons too.
static bool take_membership(Span *lines, Membership *membership)
{
    for (Span line, id; span_take_line(lines, &line);) {
        if (span_take_until(&line, ':', &id) &&
            span_take_until(&line, ':', &membership->controllers) && span_starts_with(line, "/")) {
            membership->path = line;
            return true;
        }
    }
    return false;
}

void cgroup_paths_for(Span lines, const char *const controllers[], size_t count, Span paths[])
{
    for (size_t index = 0; index < count; index++) {
        paths[index] = span_of("");
    }
    for (Membership membership; take_membership(&lines, &membership);) {
        for (size_t index = 0; membership.controllers.length == 0 && index < count; index++) {
            paths[index] = paths[index].length > 0 ? paths[index] : membership.path;
        }
        for (Span name; span_take_until(&membership.controllers, ',', &name);) {
            for (size_t index = 0; index < count; index++) {
                if (controllers[index] != NULL && span_equals(name, controllers[index])) {
                    paths[index] = membership.path;
                }
            }
        }
    }
}

Span cgroup_path_for(Span lines, const char *controller)
{
    Span path;
    cgroup_paths_for(lines, &controller, 1, &path);
    return path;
}

// The longest path is the most specific. Among equals the first of these wins.
Span cgroup_main_path(Span lines)
{
    static const char *const controllers[] = {
        NULL, "memory", "cpu", "cpuacct", "pids", "blkio", "cpuset", "name=systemd",
    };
    Span paths[LENGTH_OF(controllers)];
    cgroup_paths_for(lines, controllers, LENGTH_OF(controllers), paths);
    Span best = span_of("");
    for (size_t index = 0; index < LENGTH_OF(paths); index++) {
        best = paths[index].length > best.length ? paths[index] : best;
    }
    return best;
}

bool cgroup_path_is_under(Span path, Span ancestor)
{
    if (ancestor.length == 0 || path.length < ancestor.length ||
        memcmp(path.bytes, ancestor.bytes, ancestor.length) != 0) {
        return false;
    }
    return ancestor.length == 1 || path.length == ancestor.length ||
           path.bytes[ancestor.length] == '/';
}

bool cgroup_holds(Span path, Span lines)
{
    for (Membership membership; take_membership(&lines, &membership);) {
        if (cgroup_path_is_under(membership.path, path)) {
            return true;
        }
    }
    return false;
}

Span cgroup_parent_path(Span path)
{
    const char *slash = path.length > 1 ? memrchr(path.bytes, '/', path.length) : NULL;
    if (slash == NULL) {
        return span_of("");
    }
    return (Span){path.bytes, slash == path.bytes ? 1 : (size_t)(slash - path.bytes)};
}

const Reading *cgroup_find(const Sample *sample, Span path)
{
    return sample_find_major(sample, &cgroup_table, span_hash(path));
}

const Reading *cgroup_own_container_in(const Sample *sample)
{
    const Readings *cgroups = sample_table(sample, &cgroup_table);
    for (size_t index = 0; index < cgroups->count; index++) {
        if (row_number(cgroups->items[index].now, CGROUP_OWN_CONTAINER) != 0) {
            return &cgroups->items[index];
        }
    }
    return NULL;
}
