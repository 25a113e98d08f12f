// A pid says little on a machine full of containers, so a finding tells where its processes are.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"

// Adds "in container web" after the first of the parties, such as "nginx (812)", that the text
// names from each container, unless it speaks of that container already.
void tell_whereabouts(Buffer *text, const Table *parties, const Sample *sample);
// The same for one process or thread; other rows add nothing.
void tell_whereabouts_of(Buffer *text, const Reading *task);
