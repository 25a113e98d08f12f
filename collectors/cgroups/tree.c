// Finding the cgroups. Every directory is watched, so after the first scan the kernel says which
// were made, removed or written to. Where watches are refused, scans recur at a pace that keeps
// their cost small.
#include "collectors/cgroups/nodes.h"

#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "tables/birth.h"
#include "tables/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    REST_PER_SCAN_COST = 200,
    WATCHED_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_ONLYDIR,
};

typedef struct CgroupScan {
    CgroupTree *tree;
    const Collection *collection;
    Controller place;
    bool finds_newborn; // what it finds was made since the last read
} CgroupScan;

const char *const controller_names[CONTROLLER_COUNT] = {
    [CONTROLLER_CPU] = "cpu",       [CONTROLLER_CPUACCT] = "cpuacct",
    [CONTROLLER_CPUSET] = "cpuset", [CONTROLLER_MEMORY] = "memory",
    [CONTROLLER_BLKIO] = "blkio",   [CONTROLLER_PIDS] = "pids",
};

static bool serves(const Mount *mount, Controller controller)
{
    if (controller == CONTROLLER_UNIFIED) {
        return strcmp(mount->type, "cgroup2") == 0;
    }
    return strcmp(mount->type, "cgroup") == 0 &&
           mount_has_option(mount, controller_names[controller]);
}

// Of several mounts of a hierarchy, the one that shows most of it.
static const Mount *widest_mount(const Mounts *mounts, Controller controller)
{
    const Mount *best = NULL;
    for (size_t index = 0; index < mounts->list.count; index++) {
        const Mount *mount = &mounts->list.items[index];
        if (!mount->is_hidden && mount->root[0] == '/' && serves(mount, controller) &&
            (best == NULL || strlen(mount->root) < strlen(best->root))) {
            best = mount;
        }
    }
    return best;
}

static bool replace_text(char **text, const char *value)
{
    if (*text == NULL ? value == NULL : value != NULL && strcmp(*text, value) == 0) {
        return false;
    }
    free(*text);
    *text = value != NULL ? copy_string(value) : NULL;
    return true;
}

// Returns whether they differ from before.
static bool locate_hierarchies(CgroupTree *tree, const Mounts *all)
{
    const Mount *mounts[CONTROLLER_COUNT];
    bool has_changed = false;
    for (Controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        const Mount *mount = mounts[controller] = widest_mount(all, controller);
        Hierarchy *hierarchy = &tree->hierarchies[controller];
        const char *directory = mount != NULL ? mount->point + strspn(mount->point, "/") : NULL;
        // A mount from outside this cgroup namespace has a root like "/../..".
        const char *top = mount == NULL || strstr(mount->root, "/..") != NULL ? "/" : mount->root;
        has_changed |= replace_text(&hierarchy->directory, directory);
        has_changed |= replace_text(&hierarchy->top_path, top);
        hierarchy->place = 0;
        while (mounts[hierarchy->place] != mount) {
            hierarchy->place++;
        }
    }
    return has_changed;
}

static bool have_hierarchies_moved(CgroupTree *tree, Collection *collection)
{
    const Mounts *mounts = collection_mounts(collection);
    size_t index = 0;
    bool may_have = mounts_take_news(mounts, &tree->mounts, &index) && index == 0;
    for (; !may_have && index < mounts->list.count; index++) {
        may_have = span_starts_with(span_of(mounts->list.items[index].type), "cgroup");
    }
    return may_have && locate_hierarchies(tree, mounts);
}

static void watch(const CgroupScan *scan, Cgroup *cgroup, const char *directory)
{
    CgroupTree *tree = scan->tree;
    const int id =
        tree->events != 0 ? inotify_add_watch(tree->events, directory, WATCHED_EVENTS) : -1;
    if (id > 0) {
        cgroup->places[scan->place].watch = id;
        key_map_put(&tree->by_watch, (Key){(uint64_t)id}, cgroup);
    } else if (tree->events == 0 || errno == ENOSPC || errno == ENOMEM) {
        tree->misses_events = true;
    } else if (errno != ENOENT) {
        tree->has_forbidden_watch = true;
    }
}

static Cgroup *enter(const CgroupScan *scan, const char *path, const char *directory, ino_t inode)
{
    CgroupTree *tree = scan->tree;
    Cgroup *cgroup = cgroup_tree_find(tree, span_of(path));
    if (cgroup != NULL && cgroup->places[scan->place].inode != inode) {
        cgroup_leave(tree, cgroup, scan->place);
    }
    cgroup = cgroup_obtain(tree, span_of(path));
    CgroupPlace *place = &cgroup->places[scan->place];
    if (!place->exists) {
        if (scan->finds_newborn && !cgroup_exists(cgroup)) {
            cgroup->key.minor = birth_mark(scan->collection->moment);
        }
        *place = (CgroupPlace){.inode = inode, .exists = true};
        watch(scan, cgroup, directory);
        if (cgroup->parent != NULL) {
            cgroup->parent->own_microseconds = INT64_MIN;
        }
    }
    place->is_seen = true;
    cgroup->is_touched = true;
    return cgroup;
}

static char *child_path(const char *path, const char *name)
{
    return format_string("%s/%s", path[1] != '\0' ? path : "", name);
}

static void scan_path(const CgroupScan *scan, const char *path);

// The names are gathered first, so that a deep tree needs only one descriptor.
static void scan_children(const CgroupScan *scan, const Cgroup *cgroup, const char *directory)
{
    DIR *listing = kernel_open_directory(scan->collection->files, "%s", directory);
    if (listing == NULL) {
        scan->tree->unreadable_count += errno != ENOENT;
        return;
    }
    ARRAY_OF(char *) paths = {};
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
            strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            ARRAY_PUSH(&paths, child_path(cgroup->path, entry->d_name));
        }
    }
    closedir(listing);
    for (size_t index = 0; index < paths.count; index++) {
        scan_path(scan, paths.items[index]);
        free(paths.items[index]);
    }
    free(paths.items);
}

static void drop_unseen_children(const CgroupScan *scan, const Cgroup *cgroup)
{
    for (size_t index = cgroup->children.count; index-- > 0;) {
        Cgroup *child = cgroup->children.items[index];
        if (!child->places[scan->place].is_seen) {
            cgroup_leave(scan->tree, child, scan->place);
        }
    }
}

static void scan_path(const CgroupScan *scan, const char *path)
{
    const Hierarchy *hierarchy = &scan->tree->hierarchies[scan->place];
    const int root = kernel_root(scan->collection->files);
    char *directory =
        format_string("/%s/%s", hierarchy->directory, path + strlen(hierarchy->top_path));
    const char *relative = directory + strspn(directory, "/");
    struct stat status;
    if (fstatat(root, relative, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode)) {
        const Cgroup *cgroup = enter(scan, path, directory, status.st_ino);
        for (size_t index = 0; index < cgroup->children.count; index++) {
            cgroup->children.items[index]->places[scan->place].is_seen = false;
        }
        // Two links mean no subdirectory. Children made since the stat would have no event.
        const bool is_leaf = scan->collection->is_live &&
                             fstatat(root, relative, &status, 0) == 0 && status.st_nlink == 2;
        if (!is_leaf) {
            scan_children(scan, cgroup, relative);
        }
        drop_unseen_children(scan, cgroup);
    }
    free(directory);
}

static void scan_all(CgroupTree *tree, const Collection *collection)
{
    const int64_t start = clock_thread_cpu_nanoseconds();
    tree->unreadable_count = 0;
    for (Controller place = 0; place < CONTROLLER_COUNT; place++) {
        const Hierarchy *hierarchy = &tree->hierarchies[place];
        if (hierarchy->directory != NULL && hierarchy->place == place) {
            scan_path(&(CgroupScan){tree, collection, place, false}, hierarchy->top_path);
        }
    }
    tree->next_scan_nanoseconds = collection->moment->uptime_nanoseconds +
                                  REST_PER_SCAN_COST * (clock_thread_cpu_nanoseconds() - start);
}

// These files change what the children have: their controllers, or their effective CPUs.
static void note_write(Cgroup *cgroup, const char *name)
{
    cgroup->is_touched = true;
    if (strcmp(name, "cgroup.subtree_control") == 0 || strcmp(name, "cpuset.cpus") == 0) {
        for (size_t index = 0; index < cgroup->children.count; index++) {
            cgroup->children.items[index]->is_touched = true;
        }
    }
}

// The cgroup of a sleeping process can lag by 11 s.
static void expect_newcomers(Cgroup *cgroup, const Collection *collection)
{
    const int64_t until = collection->moment->uptime_nanoseconds + 12 * NANOSECONDS_PER_SECOND;
    for (Cgroup *each = cgroup; each != NULL; each = each->parent) {
        each->has_newcomers_until_nanoseconds = until;
    }
}

static void apply_event(CgroupTree *tree, const Collection *collection,
                        const struct inotify_event *event)
{
    Cgroup *cgroup = key_map_get(&tree->by_watch, (Key){(uint64_t)event->wd});
    if (cgroup == NULL || event->len == 0) {
        return;
    }
    if ((event->mask & IN_ISDIR) == 0) {
        note_write(cgroup, event->name);
        expect_newcomers(cgroup, collection);
        return;
    }
    CgroupScan scan = {tree, collection, 0, (event->mask & IN_CREATE) != 0};
    while (cgroup->places[scan.place].watch != event->wd) {
        scan.place++;
    }
    char *path = child_path(cgroup->path, event->name);
    Cgroup *child = cgroup_tree_find(tree, span_of(path));
    if ((event->mask & (IN_CREATE | IN_MOVED_TO)) != 0) {
        scan_path(&scan, path);
        expect_newcomers(cgroup_tree_find(tree, span_of(path)), collection);
    } else if ((event->mask & (IN_DELETE | IN_MOVED_FROM)) != 0 && child != NULL) {
        cgroup_leave(tree, child, scan.place);
    }
    free(path);
}

// Returns whether there were any. A storm is cut short, and goes on at the next read.
static bool apply_events(CgroupTree *tree, const Collection *collection)
{
    enum { MAX_READS = 128 };
    alignas(struct inotify_event) char bytes[16 * 1024];
    int reads = 0;
    for (ssize_t length;
         reads < MAX_READS && (length = read(tree->events, bytes, sizeof bytes)) > 0; reads++) {
        for (size_t offset = 0; offset < (size_t)length;) {
            const struct inotify_event *event = (const void *)(bytes + offset);
            if ((event->mask & IN_Q_OVERFLOW) != 0) {
                scan_all(tree, collection);
            }
            apply_event(tree, collection, event);
            offset += sizeof *event + event->len;
        }
    }
    return reads > 0;
}

static void start_over(CgroupTree *tree, const Collection *collection)
{
    cgroup_tree_clear(tree);
    tree->misses_events = tree->has_forbidden_watch = false;
    if (collection->is_live) {
        const int events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        tree->events = events > 0 ? events : 0;
    }
    scan_all(tree, collection);
}

bool cgroup_tree_refresh(CgroupTree *tree, Collection *collection)
{
    cgroup_devices_expire(&tree->devices, collection);
    const bool has_moved = have_hierarchies_moved(tree, collection);
    // What was made while nobody asked for the table did not begin in the last interval.
    const bool has_paused = snapshot_table(collection->previous, &cgroup_table) == NULL;
    if (has_moved || has_paused || !collection->is_live) {
        start_over(tree, collection);
        return true;
    }
    const bool had_events = tree->events != 0 && apply_events(tree, collection);
    if (tree->misses_events &&
        collection->moment->uptime_nanoseconds >= tree->next_scan_nanoseconds) {
        scan_all(tree, collection);
        return true;
    }
    return had_events;
}

void cgroup_tree_free(CgroupTree *tree)
{
    cgroup_tree_clear(tree);
    for (Controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        free(tree->hierarchies[controller].directory);
        free(tree->hierarchies[controller].top_path);
    }
    key_map_free(&tree->earlier_io, cgroup_io_free);
    free(tree->removed.items);
    cgroup_devices_free(&tree->devices);
}
