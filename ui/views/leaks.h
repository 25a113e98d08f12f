// What the command leaks and its live view say alike.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"

#define LEAKS_TITLE "Leaks"

// "Its memory grows by 2.0 MiB/s. 81,210 allocations were seen, ..."
void leaks_append_summary(Buffer *out, const Sample *sample);
