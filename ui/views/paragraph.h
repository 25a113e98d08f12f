// Running text: lines, paragraphs and counted nouns.
#pragma once

#include "base/buffer.h"

// Appends `text` safely, and ends its last line. The first line is taken to stand at `indent`
// already, and the others are indented to it. A word that is longer than a line stays whole.
void paragraph_append(Buffer *out, const char *text, size_t indent, size_t width);

// Drops the blanks at the end of a line that has something else too, and ends it.
void end_line(Buffer *out);

// "1 call", "2,048 calls"
void append_counted(Buffer *out, double count, const char *noun);
