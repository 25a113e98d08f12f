// Running text, broken into lines.
#pragma once

#include "base/buffer.h"

// Appends `text` safely, and ends its last line. The first line is taken to stand at `indent`
// already, and the others are indented to it. A word that is longer than a line stays whole.
void paragraph_append(Buffer *out, const char *text, size_t indent, size_t width);
