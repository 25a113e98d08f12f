// /proc/PID/fd. Only the links are read and never what they point to, so a dead mount does no harm.
#include "collectors/inspection/look.h"
#include "collectors/reading/descriptor_listing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LISTED_DESCRIPTORS = 4096 };

// A link's own permissions say how the file is open.
static const char *access_mode(int directory, const char *link)
{
    struct stat status;
    if (fstatat(directory, link, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        return NULL;
    }
    if ((status.st_mode & S_IWUSR) == 0) {
        return (status.st_mode & S_IRUSR) != 0 ? "r" : NULL;
    }
    return (status.st_mode & S_IRUSR) != 0 ? "rw" : "w";
}

// What is not a path reads like "pipe:[12]". False if the process may not be looked into.
static bool add_descriptor(InspectionRead *look, int directory, const char *link, uint64_t number,
                           KeyMap *sockets)
{
    char bytes[PATH_MAX];
    const ssize_t length = readlinkat(directory, link, bytes, sizeof bytes);
    if (length <= 0) {
        return errno != EACCES;
    }
    Span target = {bytes, (size_t)length};
    Row *row = look_add_row(look, &descriptor_table, number);
    row_set_signed(row, DESCRIPTOR_PID, look->pid);
    row_set(row, DESCRIPTOR_NUMBER, number);
    row_set_string(row, DESCRIPTOR_MODE, access_mode(directory, link));
    row_set_text(row, DESCRIPTOR_TARGET, target);
    Key key = {socket_inode_in(target)};
    Span type = span_of("file");
    if (bytes[0] != '/') {
        span_take_until(&target, ':', &type);
    }
    row_set_text(row, DESCRIPTOR_TYPE, type);

    if (key.major != 0) {
        while (key_map_get(sockets, key) != NULL) {
            key.minor++;
        }
        key_map_put(sockets, key, row);
    }
    return true;
}

// Since Linux 6.2 the folder's size is their number, which saves reading it to its end.
static uint64_t count_from_size(DIR *directory)
{
    struct stat status;
    return fstat(dirfd(directory), &status) == 0 && status.st_blocks == 0 ? (uint64_t)status.st_size
                                                                          : 0;
}

static void list_descriptors(InspectionRead *look, DIR *directory)
{
    const uint64_t told_count = count_from_size(directory);
    KeyMap sockets = {};
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        Span name = span_of(entry->d_name);
        uint64_t number = 0;
        if (!span_take_unsigned(&name, &number)) {
            continue;
        }
        if (++count <= MAX_LISTED_DESCRIPTORS && !row_knows(look->detail, DETAIL_FILES_PROBLEM)) {
            if (!add_descriptor(look, dirfd(directory), entry->d_name, number, &sockets)) {
                look_note_problem(look, DETAIL_FILES_PROBLEM);
            }
        } else if (told_count >= count) {
            count = told_count;
            break;
        }
    }
    row_set(look->detail, DETAIL_DESCRIPTORS, count);
    describe_sockets(look, &sockets);
    key_map_free(&sockets, NULL);
}

void look_at_descriptors(InspectionRead *look)
{
    DIR *directory = kernel_open_directory(look->files, "proc/%d/fd", look->living_id);
    if (directory != NULL) {
        list_descriptors(look, directory);
        closedir(directory);
    } else {
        look_note_problem(look, DETAIL_FILES_PROBLEM);
    }
    look_at_limits(look);
}
