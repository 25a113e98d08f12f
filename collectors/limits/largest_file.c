// A descriptor's link has the owner's write bit if it is open for writing. The size is the one that
// the kernel has cached, since asking a file server can hang.
#include "collectors/limits/largest_file.h"

#include "collectors/limits/listing.h"

#include <fcntl.h>
#include <stdio.h>

enum { MOST_PATH_BYTES = 80 };

static uint64_t written_size(int directory, const char *link)
{
    struct statx file;
    const bool is_written =
        descriptor_has_mode(directory, link, S_IWUSR) &&
        statx(directory, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &file) == 0 &&
        S_ISREG(file.stx_mode);
    return is_written ? file.stx_size : 0;
}

static void weigh_file(Descriptor *descriptor, KernelFiles *, void *context)
{
    LargestFile *largest = context;
    const uint64_t bytes = written_size(descriptor->directory, descriptor->link);
    const Span path = bytes > largest->bytes ? target_of_descriptor(descriptor) : span_of("");
    if (path.length > 0) {
        const size_t cut = path.length > MOST_PATH_BYTES ? path.length - MOST_PATH_BYTES : 0;
        largest->bytes = bytes;
        snprintf(largest->remark, sizeof largest->remark, "the file is %s%.*s",
                 cut > 0 ? "..." : "", (int)(path.length - cut), path.bytes + cut);
    }
}

LargestFile largest_written_file(const Collection *collection, const Row *process)
{
    LargestFile largest = {};
    list_descriptors(collection, process, weigh_file, &largest);
    return largest;
}
