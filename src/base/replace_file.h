// Writing a small file so that a reader, or a crash, finds either all of the old or all of the new.
#pragma once

#include "base/error.h"
#include "base/span.h"

// Makes missing folders. A symbolic link stays, and the file that it leads to keeps its mode.
bool replace_file(const char *path, Span content, Error *error);
