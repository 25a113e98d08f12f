#include "collectors/containers/state_files.h"

#include "base/key_map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 32 << 20, MOST_LINKS = 8 };

void state_files_close(StateFiles *files)
{
    if (files->text.length > 0) {
        explicit_bzero(files->text.bytes, files->text.length);
    }
    buffer_free(&files->text);
    files->text = (Buffer){};
}

static FileStamp stamp_of(const struct stat *status)
{
    const Key written = {(uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec};
    const Key file = {status->st_ino, (uint64_t)status->st_size};
    return key_hash((Key){key_hash(written), key_hash(file)}) | 1;
}

FileStamp file_stamp(int machine_root, const char *path)
{
    struct stat status;
    return fstatat(machine_root, path, &status, AT_SYMLINK_NOFOLLOW) == 0 ? stamp_of(&status) : 0;
}

// To the kernel, a link to an absolute path starts from our root and not from the viewer's. This
// replaces the first such link among the folders of `path`, which has `root_length` bytes of root.
static bool follow_absolute_link(int machine_root, char path[PATH_MAX], size_t root_length)
{
    for (char *slash = path + root_length; (slash = strchr(slash + 1, '/')) != NULL;) {
        char target[PATH_MAX];
        *slash = '\0';
        const ssize_t length = readlinkat(machine_root, path, target, sizeof target);
        *slash = '/';
        const size_t rest_bytes = strlen(slash) + 1;
        if (length > 0 && target[0] == '/' &&
            root_length + (size_t)length + rest_bytes <= PATH_MAX) {
            memmove(path + root_length + length, slash, rest_bytes);
            memcpy(path + root_length, target, (size_t)length);
            return true;
        }
    }
    return false;
}

// Merely opening a device or a FIFO can have effects, so it looks first.
static int open_regular_file(StateFiles *files, size_t root_length, struct stat *status)
{
    const int root = files->machine_root;
    for (int links = 0; fstatat(root, files->path, status, AT_SYMLINK_NOFOLLOW) != 0; links++) {
        if (errno != ENOENT || links == MOST_LINKS ||
            !follow_absolute_link(root, files->path, root_length)) {
            return -1;
        }
    }
    return S_ISREG(status->st_mode)
               ? openat(root, files->path,
                        O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
               : -1;
}

static void read_start(Buffer *text, int descriptor, size_t bytes)
{
    buffer_reserve(text, bytes);
    for (ssize_t count; text->length < bytes; text->length += (size_t)count) {
        count = read(descriptor, text->bytes + text->length, bytes - text->length);
        if (count <= 0) {
            break;
        }
    }
}

bool state_read(StateFiles *files, Span *text, const char *path_format, ...)
{
    state_files_close(files);
    const int root_length = files->viewer != 0
                                ? snprintf(files->path, PATH_MAX, "proc/%d/root", files->viewer)
                                : snprintf(files->path, PATH_MAX, ".");
    va_list arguments;
    va_start(arguments, path_format);
    const int length = vsnprintf(files->path + root_length, (size_t)(PATH_MAX - root_length),
                                 path_format, arguments);
    va_end(arguments);
    if (root_length + length >= PATH_MAX || files->path[root_length] != '/') {
        return false;
    }
    struct stat status;
    const int descriptor = open_regular_file(files, (size_t)root_length, &status);
    if (descriptor < 0) {
        return false;
    }
    read_start(&files->text, descriptor, (size_t)MIN(status.st_size, MOST_BYTES));
    close(descriptor);
    files->stamp = stamp_of(&status);
    *text = buffer_span(&files->text);
    return text->length > 0;
}
