#include "base/packed.h"

#include "base/allocate.h"

#include <pthread.h>
#include <zstd.h>

void *packed_content(Packed *packed, size_t *bytes)
{
    static pthread_mutex_t unpacking = PTHREAD_MUTEX_INITIALIZER;
    *bytes = (size_t)ZSTD_getFrameContentSize(packed->frame, packed->frame_bytes);
    pthread_mutex_lock(&unpacking);
    if (packed->content == NULL) {
        void *content = allocate(*bytes);
        const size_t outcome = ZSTD_decompress(content, *bytes, packed->frame, packed->frame_bytes);
        // The frame is part of the program, so only memory can be lacking.
        packed->content = allocation_checked(ZSTD_isError(outcome) ? NULL : content);
    }
    pthread_mutex_unlock(&unpacking);
    return packed->content;
}
