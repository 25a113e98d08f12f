#include "collectors/cgroups/nodes.h"

#include "collectors/reading/kernel_files.h"
#include "tables/cgroup_path.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

Cgroup *cgroup_tree_find(const CgroupTree *tree, Span path)
{
    return key_map_get(&tree->by_path, (Key){span_hash(path)});
}

bool cgroup_exists(const Cgroup *cgroup)
{
    for (Controller place = 0; place < CONTROLLER_COUNT; place++) {
        if (cgroup->places[place].exists) {
            return true;
        }
    }
    return false;
}

bool cgroup_has(const CgroupTree *tree, const Cgroup *cgroup, Controller controller)
{
    const Hierarchy *hierarchy = &tree->hierarchies[controller];
    return cgroup != NULL && hierarchy->directory != NULL &&
           cgroup->places[hierarchy->place].exists;
}

static int open_by_path(const Hierarchy *hierarchy, KernelFiles *files, const Cgroup *cgroup,
                        const char *name)
{
    return kernel_open(files, "%s/%s/%s", hierarchy->directory,
                       cgroup->path + strlen(hierarchy->top_path), name);
}

static void close_parent(Hierarchy *hierarchy)
{
    if (hierarchy->open_parent != NULL && hierarchy->parent_descriptor >= 0) {
        close(hierarchy->parent_descriptor);
    }
    hierarchy->open_parent = NULL;
}

void cgroup_tree_close_parents(CgroupTree *tree)
{
    for (Controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        close_parent(&tree->hierarchies[controller]);
    }
}

int cgroup_open(CgroupTree *tree, KernelFiles *files, const Cgroup *cgroup, Controller controller,
                const char *name)
{
    Hierarchy *hierarchy = &tree->hierarchies[controller];
    const Cgroup *parent = cgroup->parent;
    if (!cgroup_has(tree, parent, controller) || parent->children.count <= CGROUP_CROWD) {
        return open_by_path(hierarchy, files, cgroup, name);
    }
    if (hierarchy->open_parent != parent) {
        close_parent(hierarchy);
        hierarchy->open_parent = parent;
        hierarchy->parent_descriptor = open_by_path(hierarchy, files, parent, "");
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", strrchr(cgroup->path, '/') + 1, name);
    return hierarchy->parent_descriptor >= 0
               ? openat(hierarchy->parent_descriptor, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
               : open_by_path(hierarchy, files, cgroup, name);
}

void cgroup_close_files(Cgroup *cgroup)
{
    for (size_t index = 0; cgroup->has_open_files && index < cgroup_file_count; index++) {
        if (cgroup->files[index].descriptor > 0) {
            close(cgroup->files[index].descriptor);
            cgroup->files[index].descriptor = 0;
        }
    }
    cgroup->has_open_files = false;
}

Cgroup *cgroup_obtain(CgroupTree *tree, Span path)
{
    Cgroup *cgroup = cgroup_tree_find(tree, path);
    if (cgroup != NULL) {
        return cgroup;
    }
    cgroup = NEW(Cgroup);
    cgroup->path = format_string("%.*s", (int)path.length, path.bytes);
    cgroup->key = (Key){span_hash(path)};
    cgroup->io = key_map_remove(&tree->earlier_io, cgroup->key);
    key_map_put(&tree->by_path, cgroup->key, cgroup);
    if (path.length == 1) {
        tree->root = cgroup;
    } else {
        cgroup->parent = cgroup_obtain(tree, cgroup_parent_path(path));
        cgroup->index_in_parent = cgroup->parent->children.count;
        ARRAY_PUSH(&cgroup->parent->children, cgroup);
    }
    return cgroup;
}

static void free_cgroup(void *value)
{
    Cgroup *cgroup = value;
    row_release(cgroup->row);
    cgroup_io_free(cgroup->io);
    free(cgroup->files);
    free(cgroup->children.items);
    free(cgroup->path);
    free(cgroup);
}

// The last sibling takes its index.
static void remove_cgroup(CgroupTree *tree, Cgroup *cgroup)
{
    Cgroup *parent = cgroup->parent;
    if (parent != NULL) {
        Cgroup *last = parent->children.items[--parent->children.count];
        last->index_in_parent = cgroup->index_in_parent;
        parent->children.items[last->index_in_parent] = last;
    } else {
        tree->root = NULL;
    }
    key_map_remove(&tree->by_path, (Key){cgroup->key.major});
    free_cgroup(cgroup);
}

void cgroup_leave(CgroupTree *tree, Cgroup *cgroup, Controller place)
{
    if (!cgroup->places[place].exists) {
        return;
    }
    for (size_t index = cgroup->children.count; index-- > 0;) {
        cgroup_leave(tree, cgroup->children.items[index], place);
    }
    const int watch = cgroup->places[place].watch;
    if (watch != 0) {
        inotify_rm_watch(tree->events, watch);
        key_map_remove(&tree->by_watch, (Key){(uint64_t)watch});
    }
    cgroup->places[place] = (CgroupPlace){};
    cgroup_close_files(cgroup);
    row_release(cgroup->row);
    cgroup->row = NULL;
    ARRAY_PUSH(&tree->removed, cgroup->key);
    if (!cgroup_exists(cgroup) && cgroup->children.count == 0) {
        remove_cgroup(tree, cgroup);
    }
}

void cgroup_tree_clear(CgroupTree *tree)
{
    key_map_free(&tree->earlier_io, cgroup_io_free);
    size_t cursor = 0;
    for (Cgroup *cgroup; (cgroup = key_map_next(&tree->by_path, &cursor)) != NULL;) {
        cgroup_close_files(cgroup);
        ARRAY_PUSH(&tree->removed, cgroup->key);
        if (cgroup->io != NULL) {
            key_map_put(&tree->earlier_io, (Key){cgroup->key.major}, cgroup->io);
            cgroup->io = NULL;
        }
    }
    key_map_free(&tree->by_path, free_cgroup);
    key_map_free(&tree->by_watch, NULL);
    tree->root = NULL;
    if (tree->events != 0) {
        close(tree->events);
        tree->events = 0;
    }
}
