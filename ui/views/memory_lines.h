// The machine's memory and swap in one unit, as top -E gives them.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"

enum { MEMORY_LINE_COUNT = 2 };

// "MiB Mem :   7936.0 total,    512.3 free, ...", with no newline. `scale` is 'K', 'M' and so on.
void append_memory_line(Buffer *out, const Sample *sample, char scale, size_t line);
