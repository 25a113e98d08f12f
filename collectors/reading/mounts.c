// /proc/self/mountinfo, or the poorer /proc/mounts in a sysroot that lacks it. Both write space,
// tab, newline and backslash as octal escapes, and list covered mounts like any other.
//
// Where mounts have only been added to a long list, reading on from its end gives just those. That
// holds since Linux 6.8, whose listmount() also shows that none has gone.
#include "collectors/reading/mounts.h"

#include "base/clock.h"
#include "collectors/reading/kernel_files.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#ifndef SYS_listmount
#define SYS_listmount 458
#endif

enum { LONG_LIST = 200 };

// A remount or a move can hide behind an addition. This much for each mount bounds how long.
static const int64_t trust_per_mount_nanoseconds = 10 * NANOSECONDS_PER_MILLISECOND;

void mounts_forget(Mounts *mounts)
{
    for (size_t index = 0; index < mounts->texts.count; index++) {
        free(mounts->texts.items[index]);
    }
    mounts->texts.count = mounts->list.count = 0;
    key_map_free(&mounts->by_point, NULL);
    mounts->generation++;
    mounts->whole_due_nanoseconds = 0;
}

void mounts_free(Mounts *mounts)
{
    if (mounts->is_watching) {
        close(mounts->descriptor);
    }
    mounts_forget(mounts);
    free(mounts->list.items);
    free(mounts->texts.items);
    *mounts = (Mounts){};
}

const char *take_mount_word(char **line)
{
    char *word = strsep(line, " ");
    if (word == NULL) {
        return "";
    }
    char *end = word;
    for (const char *next = word; *next != '\0'; next++) {
        if (*next == '\\' && strspn(next + 1, "01234567") >= 3) {
            *end++ = (char)((next[1] - '0') << 6 | (next[2] - '0') << 3 | (next[3] - '0'));
            next += 3;
        } else {
            *end++ = *next;
        }
    }
    *end = '\0';
    return word;
}

bool mount_has_option(const Mount *mount, const char *option)
{
    return span_lists(span_of(mount->options), ',', option);
}

bool mount_is_read_only(const Mount *mount)
{
    return mount->is_made_read_only || mount_has_option(mount, "ro");
}

const Mount *mount_that_holds(const Mounts *mounts, Span path)
{
    size_t length = path.length;
    for (const char *slash; (slash = memrchr(path.bytes, '/', length)) != NULL;) {
        length = (size_t)(slash - path.bytes);
        const Span folder = {path.bytes, length > 0 ? length : 1};
        const Mount *mount = key_map_get(&mounts->by_point, (Key){span_hash(folder)});
        if (mount != NULL) {
            return mount;
        }
    }
    return NULL;
}

static Span without_final_slash(Span folder)
{
    folder.length -= span_ends_with(folder, "/");
    return folder;
}

const char *path_below(const char *path, Span folder)
{
    folder = without_final_slash(folder);
    if (strncmp(path, folder.bytes, folder.length) != 0) {
        return NULL;
    }
    return path[folder.length] == '/' || path[folder.length] == '\0' ? path + folder.length : NULL;
}

void path_join(Buffer *path, const char *folder, const char *rest)
{
    const Span start = without_final_slash(span_of(folder));
    Buffer joined = {};
    buffer_printf(&joined, "%.*s%s", (int)start.length, start.bytes, rest);
    buffer_free(path);
    *path = joined;
}

// "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS [TAGS...] - TYPE SOURCE OPTIONS"
static Mount parse_mountinfo(char *line)
{
    Mount mount = {};
    mount.id = strtoull(take_mount_word(&line), NULL, 10);
    mount.parent_id = strtoull(take_mount_word(&line), NULL, 10);
    char *colon = NULL;
    const unsigned major = (unsigned)strtoul(take_mount_word(&line), &colon, 10);
    mount.device = makedev(major, *colon == ':' ? (unsigned)strtoul(colon + 1, NULL, 10) : 0);
    mount.root = take_mount_word(&line);
    mount.point = take_mount_word(&line);
    mount.is_made_read_only = span_lists(span_of(take_mount_word(&line)), ',', "ro");
    while (line != NULL && strcmp(take_mount_word(&line), "-") != 0) {
        // The tags are of no use here.
    }
    mount.type = take_mount_word(&line);
    mount.source = take_mount_word(&line);
    mount.options = take_mount_word(&line);
    return mount;
}

// "SOURCE POINT TYPE OPTIONS". Each line is given ids and a device of its own.
static Mount parse_short_form(char *line, size_t index)
{
    Mount mount = {.id = index, .parent_id = index, .device = index, .root = "/"};
    mount.source = take_mount_word(&line);
    mount.point = take_mount_word(&line);
    mount.type = take_mount_word(&line);
    mount.options = take_mount_word(&line);
    mount.is_made_read_only = mount_has_option(&mount, "ro");
    return mount;
}

typedef struct MountTree {
    KeyMap by_id;
    KeyMap by_place; // {the parent's id, the hash of the mount point}
} MountTree;

static const Mount *mounted_at(const MountTree *family, uint64_t parent_id, Span point)
{
    const Mount *mount = key_map_get(&family->by_place, (Key){parent_id, span_hash(point)});
    return mount != NULL && mount->id != parent_id ? mount : NULL;
}

// Whether a sibling is mounted on a directory above it.
static bool is_cut_off(const MountTree *family, const Mount *mount)
{
    for (const char *slash = mount->point; (slash = strchr(slash + 1, '/')) != NULL;) {
        const Span above = {mount->point, (size_t)(slash - mount->point)};
        if (mounted_at(family, mount->parent_id, above) != NULL) {
            return true;
        }
    }
    return false;
}

static bool is_hidden(const MountTree *family, const Mount *mount)
{
    const Mount *child = NULL;
    for (int depth = 0; mount != NULL && mount != child && depth < MAX_MOUNT_ANCESTORS; depth++) {
        // Paths start at the old root even after something is mounted on "/".
        const Mount *cover =
            mount->point[1] != '\0' ? mounted_at(family, mount->id, span_of(mount->point)) : NULL;
        if ((cover != NULL && cover != child) || is_cut_off(family, mount)) {
            return true;
        }
        child = mount;
        mount = key_map_get(&family->by_id, (Key){mount->parent_id});
    }
    return false;
}

static void relate(Mounts *mounts)
{
    MountTree family = {};
    for (size_t index = 0; index < mounts->list.count; index++) {
        Mount *mount = &mounts->list.items[index];
        const Key place = {mount->parent_id, span_hash(span_of(mount->point))};
        key_map_put(&family.by_id, (Key){mount->id}, mount);
        key_map_put(&family.by_place, place, mount);
    }
    for (size_t index = 0; index < mounts->list.count; index++) {
        Mount *mount = &mounts->list.items[index];
        mount->is_hidden = is_hidden(&family, mount);
        mount->parent = mount->parent_id != mount->id
                            ? key_map_get(&family.by_id, (Key){mount->parent_id})
                            : NULL;
        if (!mount->is_hidden) {
            key_map_put(&mounts->by_point, (Key){span_hash(span_of(mount->point))}, mount);
        }
    }
    key_map_free(&family.by_id, NULL);
    key_map_free(&family.by_place, NULL);
}

static void append(Mounts *mounts, Span text, bool is_short_form)
{
    char *rest = memcpy(allocate(text.length + 1), text.bytes, text.length);
    rest[text.length] = '\0';
    ARRAY_PUSH(&mounts->texts, rest);
    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        const Mount mount =
            is_short_form ? parse_short_form(line, mounts->list.count) : parse_mountinfo(line);
        if (mount.point[0] == '/' && mount.type[0] != '\0') {
            ARRAY_PUSH(&mounts->list, mount);
        }
    }
}

static void parse(Mounts *mounts, Span text, bool is_short_form)
{
    append(mounts, text, is_short_form);
    relate(mounts);
    mounts->read_bytes = text.length;
}

static bool read_text(Mounts *mounts, Collection *collection, Span *text)
{
    if (!collection->is_live) {
        return kernel_read(collection->files, text, "proc/self/mountinfo");
    }
    if (!mounts->is_watching) {
        mounts->descriptor =
            kernel_open(collection->files, "proc/%s/mountinfo", kernel_mounts_folder());
        mounts->is_watching = mounts->descriptor >= 0;
    }
    return mounts->is_watching &&
           kernel_read_descriptor(collection->files, mounts->descriptor, text);
}

void mounts_read_of_process(Mounts *mounts, KernelFiles *files, int pid)
{
    Span text;
    if (kernel_read(files, &text, "proc/%d/mountinfo", pid)) {
        parse(mounts, text, false);
    }
}

// 0 where the kernel cannot tell.
static size_t count_mounts(size_t most)
{
    const struct {
        uint32_t size;
        uint32_t spare;
        uint64_t parent_id;
        uint64_t after_id;
    } everything = {sizeof everything, .parent_id = UINT64_MAX};
    uint64_t *ids = reallocate(NULL, most, sizeof *ids);
    const long count = syscall(SYS_listmount, &everything, ids, most, 0);
    free(ids);
    return count > 0 ? (size_t)count : 0;
}

// False if it hides an earlier mount, or is hidden.
static bool relate_addition(Mounts *mounts, Mount *mount)
{
    const Span point = span_of(mount->point);
    for (const Mount *earlier = mounts->list.items; earlier < mount; earlier++) {
        if (path_below(earlier->point, point) != NULL) {
            return false;
        }
    }
    mount->parent = mount_that_holds(mounts, point);
    key_map_put(&mounts->by_point, (Key){span_hash(point)}, mount);
    return mount->parent != NULL && mount->parent->id == mount->parent_id;
}

// False if anything else has happened, and then the list is spoiled. It cannot grow past its
// capacity, since mounts point to each other.
static bool read_additions(Mounts *mounts)
{
    const size_t old_count = mounts->list.count;
    const size_t capacity = mounts->list.capacity;
    const size_t count = old_count >= LONG_LIST ? count_mounts(capacity) : 0;
    if (count <= old_count || count == capacity) {
        return false;
    }
    char text[16 * 1024];
    Span added = {text};
    for (ssize_t length;
         (length = pread(mounts->descriptor, text + added.length, sizeof text - added.length,
                         (off_t)mounts->read_bytes)) > 0;) {
        added.length += (size_t)length;
        mounts->read_bytes += (size_t)length;
    }
    append(mounts, added, false);
    bool is_sound = added.length < sizeof text && mounts->list.count == count;
    for (size_t index = old_count; is_sound && index < count; index++) {
        is_sound = relate_addition(mounts, &mounts->list.items[index]);
    }
    return is_sound;
}

static void read_whole(Mounts *mounts, Collection *collection)
{
    mounts_forget(mounts);
    Span text;
    if (read_text(mounts, collection, &text)) {
        parse(mounts, text, false);
    } else if (errno == ENOENT && kernel_read(collection->files, &text, "proc/mounts")) {
        parse(mounts, text, true);
    } else {
        collection_fail(collection, errno, "/proc/self/mountinfo");
    }
}

const Mounts *collection_mounts(Collection *collection)
{
    Mounts *mounts = collection->notes->mounts;
    const int64_t now = collection->moment->uptime_nanoseconds;
    const bool is_trusted =
        mounts->is_watching && mounts->list.count > 0 &&
        (mounts->whole_due_nanoseconds == 0 || now < mounts->whole_due_nanoseconds);
    struct pollfd change = {mounts->descriptor, POLLPRI, 0};
    if (mounts->is_watching && poll(&change, 1, 0) == 0 && is_trusted) {
        return mounts;
    }
    if (!is_trusted || !read_additions(mounts)) {
        read_whole(mounts, collection);
    } else if (mounts->whole_due_nanoseconds == 0) {
        mounts->whole_due_nanoseconds =
            now + (int64_t)mounts->list.count * trust_per_mount_nanoseconds;
    }
    return mounts;
}

const Mounts *collection_mounts_if_any(const Collection *collection)
{
    Collection aside = *collection;
    return collection_mounts(&aside);
}

bool mounts_take_news(const Mounts *mounts, MountCursor *cursor, size_t *first_new)
{
    const bool is_anew = cursor->generation != mounts->generation;
    *first_new = is_anew ? 0 : cursor->count;
    *cursor = (MountCursor){mounts->generation, mounts->list.count};
    return is_anew || *first_new < mounts->list.count;
}

bool mount_is_remote(const Mount *mount)
{
    static const char network_types[] =
        "9p afs beegfs ceph cifs gpfs lustre nfs nfs4 smb3 virtiofs";
    return span_starts_with(span_of(mount->type), "fuse") ||
           span_lists(span_of(network_types), ' ', mount->type);
}

bool is_nfs_type(const char *type)
{
    return strcmp(type, "nfs") == 0 || strcmp(type, "nfs4") == 0;
}

static Span address_among(const char *options)
{
    for (Span rest = span_of(options), option; span_take_until(&rest, ',', &option);) {
        if (span_take_prefix(&option, "addr=")) {
            return option;
        }
    }
    return span_of("");
}

// Docker's volumes name no server, and leave it to the option.
Span nfs_server_of(const Mount *mount, Span *export)
{
    const char *source = mount->source;
    const char *bracket = source[0] == '[' ? strchr(source, ']') : NULL;
    const char *colon = strchr(bracket != NULL ? bracket : source, ':');
    *export = span_of(colon != NULL ? colon + 1 : source);
    if (bracket != NULL) {
        return (Span){source + 1, (size_t)(bracket - source - 1)};
    }
    return colon != NULL && colon > source ? (Span){source, (size_t)(colon - source)}
                                           : address_among(mount->options);
}
