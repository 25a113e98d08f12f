// A recording as a store to read: a file, an archive's directory, or a pipe.
#pragma once

#include "base/error.h"
#include "history/store.h"

// "-" is standard input.
Store *recording_open(const char *path, Error *error);
// A regular file. The descriptor stays the caller's.
Store *recording_of_descriptor(int descriptor, const char *name);

// Leaves out an archive's files of days that have not come, so that today's is the one to follow.
// Places in those files become invalid. One file stays in any case.
void recording_hide_future(Store *store);
