#include "ui/report/metrics/replacement.h"

#include "history/recognition.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool replacement_open(Replacement *replacement, const char *path, Error *error)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return fail(error, "cannot replace %s: it is %s", path,
                    S_ISLNK(status.st_mode) ? "a symbolic link" : "not a regular file");
    }
    // The textfile collector reads every name that ends in .prom, which this one does not.
    char *temporary_path = format_string("%s.XXXXXX", path);
    const int descriptor = mkostemp(temporary_path, O_CLOEXEC);
    if (descriptor < 0) {
        fail(error, "cannot write beside %s: %m", path);
        free(temporary_path);
        return false;
    }
    fchmod(descriptor, 0644);
    *replacement = (Replacement){{.descriptor = descriptor, .path = path}, temporary_path};
    return true;
}

bool replacement_close(Replacement *replacement, Error *error)
{
    const char *path = replacement->output.path;
    const bool is_replaced = output_close(&replacement->output, error) &&
                             spares_recordings(path, error) &&
                             (rename(replacement->temporary_path, path) == 0 ||
                              fail(error, "cannot replace %s: %m", path));
    if (!is_replaced) {
        unlink(replacement->temporary_path);
    }
    free(replacement->temporary_path);
    return is_replaced;
}
