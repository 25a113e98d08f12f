// The descriptors of one process, all at once, for a look that takes turns with others.
#pragma once

#include "collectors/reading/descriptor_listing.h"

// It stops after 16,384, which take about 50 ms.
void list_descriptors(const Collection *collection, const Row *process,
                      void (*visit)(Descriptor *descriptor, KernelFiles *files, void *context),
                      void *context);
