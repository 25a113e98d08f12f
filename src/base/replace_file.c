#include "base/replace_file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

// Unlike realpath, this follows a link to a file that does not exist yet.
static char *follow_links(const char *path)
{
    char *followed = copy_string(path);
    for (int count = 0; count < MAX_LINKS; count++) {
        char target[PATH_MAX] = {};
        if (readlink(followed, target, sizeof target - 1) < 0) {
            break;
        }
        const char *slash = target[0] != '/' ? strrchr(followed, '/') : NULL;
        char *next = format_string("%.*s%s", slash != NULL ? (int)(slash + 1 - followed) : 0,
                                   followed, target);
        free(followed);
        followed = next;
    }
    return followed;
}

static bool make_folders_for(char *path)
{
    bool is_made = true;
    for (char *slash = path; is_made && (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        is_made = access(path, F_OK) == 0 || mkdir(path, S_IRWXU) == 0;
        *slash = '/';
    }
    return is_made;
}

// `old` is NULL where there is no file yet.
static bool write_and_rename(const char *path, Span content, const struct stat *old)
{
    char *temporary = format_string("%s.XXXXXX", path);
    const int file = mkostemp(temporary, O_CLOEXEC);
    bool is_done = file >= 0;
    if (is_done && old != NULL) {
        // Under sudo, a file must not be taken from its owner.
        is_done = (fchown(file, old->st_uid, old->st_gid) == 0 || old->st_uid == geteuid()) &&
                  fchmod(file, old->st_mode & ACCESSPERMS) == 0;
    }
    is_done =
        is_done && span_write(content, file) && fsync(file) == 0 && rename(temporary, path) == 0;
    const int cause = errno;
    if (file >= 0) {
        close(file);
        if (!is_done) {
            unlink(temporary);
        }
    }
    free(temporary);
    errno = cause;
    return is_done;
}

bool replace_file(const char *path, Span content, Error *error)
{
    char *target = follow_links(path);
    struct stat old;
    const bool exists = lstat(target, &old) == 0;
    bool is_done = !exists || S_ISREG(old.st_mode) || fail(error, "%s is not a plain file", path);
    if (is_done) {
        is_done = (exists ? access(target, W_OK) == 0 : make_folders_for(target)) &&
                  write_and_rename(target, content, exists ? &old : NULL);
        is_done = is_done || fail(error, "cannot write %s: %m", path);
    }
    free(target);
    return is_done;
}
