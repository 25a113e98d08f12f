#include "collectors/containers/views.h"

#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "tables/task.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

static const int64_t survey_pause_nanoseconds = 5 * NANOSECONDS_PER_SECOND;

// One mount namespace.
typedef struct NamespaceView {
    Mounts mounts;
    const Mount *root; // NULL where it is the same as usetop's, which makes it no container's
    const Row *member; // NULL until the process table has one
    int64_t read_nanoseconds;
} NamespaceView;

static void free_view(void *item)
{
    NamespaceView *view = item;
    mounts_free(&view->mounts);
    row_release(view->member);
    free(view);
}

void container_views_free(ContainerViews *views)
{
    key_map_free(&views->by_namespace, free_view);
    buffer_free(&views->path);
    *views = (ContainerViews){};
}

// Some collectors run before that of the tasks.
static const Table *latest_processes(const Collection *collection)
{
    return draft_has(collection->draft, &process_table)
               ? draft_settle(collection->draft, &process_table)
               : snapshot_table(collection->previous, &process_table);
}

const char *container_of_process(const Collection *collection, int32_t pid)
{
    return row_text(table_find_last(latest_processes(collection), (uint64_t)pid), TASK_CONTAINER);
}

static const Mount *foreign_root(const Mounts *theirs, const Mounts *own)
{
    const Mount *root = mount_that_holds(theirs, span_of("/"));
    const Mount *own_root = mount_that_holds(own, span_of("/"));
    const bool is_same = root != NULL && own_root != NULL && root->device == own_root->device &&
                         strcmp(root->root, own_root->root) == 0;
    return is_same ? NULL : root;
}

// NULL where the process has ended. A namespace's number is soon used again, so a view is read anew
// in each round.
static const NamespaceView *view_of(ContainerViews *views, const Collection *collection,
                                    const Mounts *own, int32_t pid)
{
    const Row *process = table_find_last(latest_processes(collection), (uint64_t)pid);
    const int32_t id = process != NULL ? living_id_of(process) : pid;
    struct stat space;
    if (id == 0 || !kernel_stat(collection->files, &space, "proc/%d/ns/mnt", id)) {
        return NULL;
    }
    NamespaceView *view =
        key_map_get_or_add(&views->by_namespace, (Key){space.st_ino}, sizeof *view);
    if (view->read_nanoseconds != collection->moment->uptime_nanoseconds) {
        view->read_nanoseconds = collection->moment->uptime_nanoseconds;
        mounts_forget(&view->mounts);
        mounts_read_of_process(&view->mounts, collection->files, id);
        view->root = foreign_root(&view->mounts, own);
        row_release(view->member);
        view->member = row_retain(process);
    }
    return view;
}

static void survey_if_due(ContainerViews *views, const Collection *collection, const Mounts *own)
{
    const int64_t now = collection->moment->uptime_nanoseconds;
    const Table *processes = latest_processes(collection);
    if (processes == NULL || (views->surveyed_nanoseconds != 0 &&
                              now - views->surveyed_nanoseconds < survey_pause_nanoseconds)) {
        return;
    }
    views->surveyed_nanoseconds = now;
    key_map_free(&views->by_namespace, free_view);
    KeyMap seen = {};
    for (size_t index = 0; index < table_count(processes); index++) {
        const Row *process = processes->rows.items[index];
        const char *id = row_text(process, TASK_CONTAINER_ID);
        const Key key = {id != NULL ? span_hash(span_of(id)) : 0};
        if (id != NULL && key_map_get(&seen, key) == NULL &&
            view_of(views, collection, own, (int32_t)process->key.major) != NULL) {
            key_map_put(&seen, key, views);
        }
    }
    key_map_free(&seen, NULL);
}

// containerd and Docker give layers as relative paths where there are many, and Docker and Podman
// give the lower ones as links "l/NAME" to "ID/diff".
static const char *path_in_layer(const char *path, Span layer)
{
    char folder[PATH_MAX] = "/";
    if (!span_copy(layer, folder + 1, sizeof folder - 1)) {
        return NULL;
    }
    const bool is_absolute = folder[1] == '/';
    char *name = strrchr(folder, '/');
    if (span_ends_with((Span){folder, (size_t)(name - folder)}, "/l")) {
        name[-2] = '\0';
        const char *in_store = is_absolute ? path_below(path, span_of(folder + 1)) : path;
        const char *top = in_store != NULL ? strstr(in_store, "/diff/") : NULL;
        return top != NULL ? top + strlen("/diff") : NULL;
    }
    const char *start = is_absolute ? path : strstr(path, folder);
    return start != NULL ? path_below(start, span_of(folder + is_absolute)) : NULL;
}

// Many containers can share a lower layer.
static const char *path_in_overlay(const char *path, const Mount *overlay, bool counts_lower)
{
    Span options = span_of(overlay->options);
    for (Span layers; span_take_until(&options, ',', &layers);) {
        const bool is_lower =
            span_take_prefix(&layers, "lowerdir=") || span_take_prefix(&layers, "lowerdir+=");
        if (is_lower ? !counts_lower : !span_take_prefix(&layers, "upperdir=")) {
            continue;
        }
        for (Span layer; span_take_until(&layers, ':', &layer);) {
            const char *rest = path_in_layer(path, layer);
            if (rest != NULL) {
                return rest;
            }
        }
    }
    return NULL;
}

typedef struct HostFile {
    const char *path;
    dev_t device;
    const char *path_in_filesystem;
    bool has_user;
} HostFile;

// A folder of the host that a container merely has a look at stays the host's.
static bool is_own_storage(const NamespaceView *view, const Mount *mount, const HostFile *file)
{
    const char *id = row_text(view->member, TASK_CONTAINER_ID);
    const char *rest = path_below(file->path_in_filesystem, span_of(mount->root));
    const size_t length = strlen(file->path);
    const Span folder = {file->path, length - MIN(length, strlen(rest))};
    return mount == view->root || (id != NULL && span_holds(folder, id)) ||
           (span_holds(folder, "/volumes/") && !mount_is_read_only(mount));
}

// Of several mounts that show it, the one that shows the least else.
static bool place_in_view(Buffer *seen, const NamespaceView *view, const HostFile *file)
{
    const Mount *best = NULL;
    for (size_t index = 0; view->root != NULL && index < view->mounts.list.count; index++) {
        const Mount *mount = &view->mounts.list.items[index];
        const char *rest = strcmp(mount->type, "overlay") == 0 && mount == view->root
                               ? path_in_overlay(file->path, mount, file->has_user)
                               : NULL;
        if (rest != NULL) {
            path_join(seen, mount->point, rest);
            return true;
        }
        if (mount->device == file->device && !mount->is_hidden &&
            path_below(file->path_in_filesystem, span_of(mount->root)) != NULL &&
            (best == NULL || strlen(mount->root) > strlen(best->root)) &&
            (file->has_user || is_own_storage(view, mount, file))) {
            best = mount;
        }
    }
    if (best != NULL) {
        path_join(seen, best->point, path_below(file->path_in_filesystem, span_of(best->root)));
    }
    return best != NULL;
}

// NULL where none has it, or several do.
static const NamespaceView *only_owner(ContainerViews *views, const HostFile *file)
{
    const NamespaceView *owner = NULL;
    size_t cursor = 0;
    for (const NamespaceView *view; (view = key_map_next(&views->by_namespace, &cursor)) != NULL;) {
        if (place_in_view(&views->path, view, file)) {
            if (owner != NULL) {
                return NULL;
            }
            owner = view;
        }
    }
    return owner;
}

SeenFile container_views_see(ContainerViews *views, const Collection *collection, const Mounts *own,
                             const char *path, FileUser user)
{
    const Mount *mount = mount_that_holds(own, span_of(path));
    if (mount == NULL) {
        return (SeenFile){path};
    }
    survey_if_due(views, collection, own);
    Buffer inner = {};
    path_join(&inner, mount->root, path_below(path, span_of(mount->point)));
    const NamespaceView *view = view_of(views, collection, own, user.pid);
    if (view == NULL) {
        view = view_of(views, collection, own, user.parent);
        view = view != NULL && view->root != NULL ? view : NULL;
    }
    const HostFile file = {path, mount->device, buffer_string(&inner), view != NULL};
    view = view != NULL ? view : only_owner(views, &file);
    const bool is_placed = view != NULL && place_in_view(&views->path, view, &file);
    buffer_free(&inner);
    return is_placed
               ? (SeenFile){buffer_string(&views->path), row_text(view->member, TASK_CONTAINER)}
               : (SeenFile){path};
}
