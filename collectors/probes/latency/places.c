#include "collectors/probes/latency/places.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

bool places_add(Places *places, UprobePlace place, const ProgramFile *file, Error *error)
{
    place.handle = fcntl(file->handle, F_DUPFD_CLOEXEC, 0);
    if (place.handle < 0) {
        return fail(error, "cannot keep %s open: %m", file->path);
    }
    ARRAY_PUSH(places, place);
    return true;
}

void places_free(Places *places)
{
    for (size_t index = 0; index < places->count; index++) {
        close(places->items[index].handle);
    }
    free(places->items);
    *places = (Places){};
}
