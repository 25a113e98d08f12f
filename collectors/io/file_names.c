#include "collectors/io/file_names.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/probes/proc.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

// A request's completion needs the name that came with its submission.
static const int64_t longest_idle_nanoseconds = 60 * NANOSECONDS_PER_SECOND;
// Beyond this many, a name is kept for only one more round.
enum { MOST_IDLE_NAMES = IO_MOST_WITH_FILE, MOST_FOREIGN_LISTS = 64 };

// Stands for the part of a path that is not known.
static const char unknown_start[] = "...";

typedef struct FileName {
    uint64_t file;
    dev_t filesystem;
    bool reaches_root;
    int64_t used_nanoseconds;
    char path[]; // within the filesystem
} FileName;

static void free_mounts(void *mounts)
{
    mounts_free(mounts);
    free(mounts);
}

void file_names_free(FileNames *names)
{
    key_map_free(&names->by_file, free);
    key_map_free(&names->foreign_mounts, free_mounts);
    container_views_free(&names->views);
    buffer_free(&names->path);
}

static void forget_unused_since(FileNames *names, int64_t nanoseconds)
{
    KeyMapSweep sweep = {&names->by_file};
    for (const FileName *name; (name = key_map_sweep_next(&sweep)) != NULL;) {
        if (name->used_nanoseconds < nanoseconds) {
            free(key_map_sweep_remove(&sweep));
        }
    }
}

bool file_names_refresh(FileNames *names, const Collection *collection)
{
    const int64_t now = collection->moment->uptime_nanoseconds;
    const bool is_crowded = names->by_file.count > MOST_IDLE_NAMES;
    forget_unused_since(names,
                        is_crowded ? names->now_nanoseconds : now - longest_idle_nanoseconds);
    names->now_nanoseconds = now;
    if (names->foreign_mounts.count > MOST_FOREIGN_LISTS) {
        key_map_free(&names->foreign_mounts, free_mounts);
    }
    names->own_mounts = collection_mounts_if_any(collection);
    return mounts_take_news(names->own_mounts, &names->followed_mounts, &(size_t){});
}

void file_names_learn(FileNames *names, const IoPath *record, size_t bytes)
{
    Span upwards = {record->names, bytes - offsetof(IoPath, names)};
    FileName *name = allocate_zeroed(1, sizeof *name + upwards.length + 1);
    name->file = record->file;
    name->filesystem = makedev(record->filesystem >> IO_MINOR_BITS,
                               record->filesystem & ((1U << IO_MINOR_BITS) - 1));
    name->reaches_root = record->reaches_root != 0;
    name->used_nanoseconds = names->now_nanoseconds;
    char *start = name->path + upwards.length;
    for (Span part; span_take_until(&upwards, '\0', &part);) {
        start -= part.length + 1;
        start[0] = '/';
        memcpy(start + 1, part.bytes, part.length);
    }
    free(key_map_remove(&names->by_file, (Key){name->file}));
    key_map_put(&names->by_file, (Key){name->file}, name);
}

bool file_names_know(const FileNames *names, uint64_t file)
{
    return key_map_get(&names->by_file, (Key){file}) != NULL;
}

// What is written through an overlay lands in its upper folder.
static void lift_into_overlay(Buffer *path, const Mounts *mounts)
{
    for (size_t index = 0; index < mounts->list.count; index++) {
        const Mount *mount = &mounts->list.items[index];
        if (mount->is_hidden || strcmp(mount->type, "overlay") != 0 ||
            strcmp(mount->root, "/") != 0) {
            continue;
        }
        Span options = span_of(mount->options);
        for (Span option; span_take_until(&options, ',', &option);) {
            const char *rest = span_take_prefix(&option, "upperdir=")
                                   ? path_below(buffer_string(path), option)
                                   : NULL;
            if (rest != NULL) {
                path_join(path, mount->point, rest);
                return;
            }
        }
    }
}

// The earliest mount that shows it: later ones are bound to parts of that.
static bool place_among(Buffer *path, const FileName *name, const Mounts *mounts)
{
    for (size_t index = 0; mounts != NULL && index < mounts->list.count; index++) {
        const Mount *mount = &mounts->list.items[index];
        const char *rest = mount->device == name->filesystem && !mount->is_hidden
                               ? path_below(name->path, span_of(mount->root))
                               : NULL;
        if (rest != NULL) {
            path_join(path, mount->point, rest);
            return true;
        }
    }
    return false;
}

// The list is kept, for when the process has ended.
static bool place_as_process_does(FileNames *names, KernelFiles *files, const FileName *name,
                                  int pid)
{
    Mounts *mounts = NEW(Mounts);
    mounts_read_of_process(mounts, files, process_living_id(pid));
    if (!place_among(&names->path, name, mounts)) {
        free_mounts(mounts);
        return false;
    }
    Mounts *earlier = key_map_remove(&names->foreign_mounts, (Key){name->filesystem});
    if (earlier != NULL) {
        free_mounts(earlier);
    }
    key_map_put(&names->foreign_mounts, (Key){name->filesystem}, mounts);
    return true;
}

static void place_among_own(FileNames *names, const Collection *collection, FileUser user)
{
    const char *path = buffer_string(&names->path);
    const SeenFile seen =
        container_views_see(&names->views, collection, names->own_mounts, path, user);
    if (seen.path != path) {
        path_join(&names->path, "", seen.path);
    } else {
        lift_into_overlay(&names->path, names->own_mounts);
    }
}

static bool place(FileNames *names, const Collection *collection, const FileName *name,
                  FileUser user)
{
    if (place_among(&names->path, name, names->own_mounts)) {
        place_among_own(names, collection, user);
        return true;
    }
    const Key key = {name->filesystem};
    const bool is_placed =
        place_among(&names->path, name, key_map_get(&names->foreign_mounts, key)) ||
        (user.pid != 0 && place_as_process_does(names, collection->files, name, user.pid));
    if (is_placed) {
        lift_into_overlay(&names->path, key_map_get(&names->foreign_mounts, key));
    }
    return is_placed;
}

const char *file_names_path(FileNames *names, const Collection *collection, uint64_t file,
                            FileUser user)
{
    FileName *name = key_map_get(&names->by_file, (Key){file});
    name->used_nanoseconds = names->now_nanoseconds;
    if (name->path[0] == '\0') {
        return NULL;
    }
    if (!name->reaches_root || !place(names, collection, name, user)) {
        names->path.length = 0;
        buffer_printf(&names->path, "%s%s", unknown_start, name->path);
    }
    return buffer_string(&names->path);
}
