#include "collectors/reading/maps_line.h"

#include <sys/sysmacros.h>

bool maps_line_parse(Span text, MapsLine *line)
{
    uint64_t major = 0;
    uint64_t minor = 0;
    if (!span_take_hex(&text, &line->start) || !span_take_prefix(&text, "-") ||
        !span_take_hex(&text, &line->end) || !span_take_word(&text, &line->permissions) ||
        !span_take_hex(&text, &line->offset) || !span_take_hex(&text, &major) ||
        !span_take_prefix(&text, ":") || !span_take_hex(&text, &minor) ||
        !span_take_unsigned(&text, &line->inode)) {
        return false;
    }
    line->device = makedev((unsigned)major, (unsigned)minor);
    line->path = span_trim(text);
    return true;
}
