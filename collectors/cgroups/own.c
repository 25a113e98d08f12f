#include "collectors/cgroups/own.h"

#include "collectors/containers/host.h"
#include "collectors/containers/places.h"
#include "collectors/reading/kernel_files.h"
#include "tables/cgroup_path.h"

#include <unistd.h>

static bool has_file(const CgroupReader *reader, const Cgroup *cgroup, Controller controller,
                     const char *name)
{
    const int descriptor = cgroup_open(reader->tree, reader->files, cgroup, controller, name);
    return descriptor >= 0 && close(descriptor) == 0;
}

// In a cgroup namespace the top is called "/" as well, but its files differ from the true root's.
static bool is_true_root(const CgroupReader *reader, const Cgroup *top, Controller controller)
{
    if (top->parent != NULL) {
        return false;
    }
    if (controller == CONTROLLER_UNIFIED) {
        return !has_file(reader, top, controller, "cgroup.events");
    }
    return !has_file(reader, top, controller, "notify_on_release") ||
           has_file(reader, top, controller, "release_agent");
}

// A container is usually shown only its own part of each hierarchy.
static const Cgroup *confining_top(const CgroupReader *reader)
{
    static const Controller telling[] = {CONTROLLER_MEMORY, CONTROLLER_CPU, CONTROLLER_UNIFIED};
    for (size_t index = 0; index < LENGTH_OF(telling); index++) {
        const Hierarchy *hierarchy = &reader->tree->hierarchies[telling[index]];
        const Cgroup *top = cgroup_tree_find(reader->tree, span_of(hierarchy->top_path));
        if (cgroup_has(reader->tree, top, telling[index])) {
            return is_true_root(reader, top, telling[index]) ? NULL : top;
        }
    }
    return NULL;
}

// For a container that is shown the host's whole tree.
static const Cgroup *named_container(const CgroupReader *reader, const Cgroup *own)
{
    if (own == NULL || own->parent == NULL) {
        return NULL;
    }
    for (const Cgroup *cgroup = own; cgroup != NULL; cgroup = cgroup->parent) {
        if (container_place_of(span_of(cgroup->path)).is_container) {
            return cgroup;
        }
    }
    return has_container_mark(reader->files) ? own : NULL;
}

OwnCgroups find_own_cgroups(const CgroupReader *reader)
{
    Span lines;
    const Cgroup *own = kernel_read(reader->files, &lines, "proc/self/cgroup")
                            ? cgroup_tree_find(reader->tree, cgroup_main_path(lines))
                            : NULL;
    const Cgroup *container = confining_top(reader);
    if (container == NULL && !kernel_thread_has_own_mounts()) {
        container = named_container(reader, own);
    }
    return (OwnCgroups){own != NULL ? own->key.major : 0,
                        container != NULL ? container->key.major : 0};
}
