#include "collectors/probes/runtimes/interpreters/steady_walk.h"

#include <string.h>

enum { MOST_WALKS = 5 };

// The innermost frame may have gone on to another instruction.
static bool have_same_frames(Capture *earlier, const Capture *later, size_t bytes)
{
    ((CapturedFrame *)earlier->frames)->position = ((const CapturedFrame *)later->frames)->position;
    return memcmp(earlier, later, sizeof(CaptureHead) + bytes) == 0;
}

void walk_until_steady(int memory, FrameWalk *walk, void (*walk_once)(FrameWalk *walk))
{
    static Capture earlier;
    size_t earlier_bytes = SIZE_MAX;
    for (int count = 0; count < MOST_WALKS; count++) {
        pages_open(memory);
        walk_once(walk);
        const size_t bytes = (size_t)walk->used_bytes;
        if (bytes == earlier_bytes && have_same_frames(&earlier, &walk->capture, bytes)) {
            return;
        }
        memcpy(&earlier, &walk->capture, sizeof(CaptureHead) + bytes);
        earlier_bytes = bytes;
    }
}
