#include "collectors/limits/listing.h"

enum { MOST_DESCRIPTORS = 16384 };

void list_descriptors(const Collection *collection, const Row *process,
                      void (*visit)(Descriptor *descriptor, KernelFiles *files, void *context),
                      void *context)
{
    DescriptorListing listing;
    if (!descriptor_listing_open(&listing, collection, process, 0)) {
        return;
    }
    size_t count = 0;
    for (Descriptor *descriptor;
         count++ < MOST_DESCRIPTORS && (descriptor = descriptor_listing_next(&listing)) != NULL;) {
        visit(descriptor, collection->files, context);
    }
    descriptor_listing_close(&listing);
}
