// Telling recordings from other files, before anything is written to them.
#pragma once

#include "base/error.h"

// False if output to that file would replace or damage a recording: one of any version, whole or
// damaged, or one that a recorder has only just begun. Links are followed.
bool spares_recordings(const char *path, Error *error);
bool standard_output_spares_recordings(Error *error);

// Why this usetop must not add frames to an open regular file, or NULL.
const char *objection_to_content(int descriptor);
// The same for standard output, which can be anything.
const char *objection_to_standard_output(void);
