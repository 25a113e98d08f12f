// A file that is replaced in one step, so that its reader never sees half of it.
#pragma once

#include "ui/report/output.h"

typedef struct Replacement {
    Output output;
    char *temporary_path;
} Replacement;

// Refuses to replace anything but a regular file. Everybody can read the new one.
bool replacement_open(Replacement *replacement, const char *path, Error *error);
// Refuses to replace a recording. After a failure the old file is as it was.
bool replacement_close(Replacement *replacement, Error *error);
