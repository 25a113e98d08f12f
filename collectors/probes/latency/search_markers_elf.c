#include "collectors/probes/latency/search.h"

#include "collectors/probes/markers/notes.h"

// DTrace writes query-start for what the note calls query__start.
static bool is_spelled(Span typed, const char *name)
{
    Span rest = span_of(name);
    for (size_t index = 0; index < typed.length; index++) {
        const char letter[] = {typed.bytes[index], '\0'};
        if (!span_take_prefix(&rest, letter) &&
            !(letter[0] == '-' && span_take_prefix(&rest, "__"))) {
            return false;
        }
    }
    return rest.length == 0;
}

static void consider_site(const MarkerSite *site, void *context)
{
    PlaceSearch *search = context;
    for (Edge edge = EDGE_START; site->offset != 0 && edge < EDGE_COUNT; edge++) {
        const char *typed = search->settings->names[edge];
        const char *colon = strrchr(typed, ':');
        const Span name = span_of(colon != NULL ? colon + 1 : typed);
        const bool is_from_provider =
            colon == NULL || is_spelled((Span){typed, strcspn(typed, ":")}, site->provider);
        if (is_from_provider && is_spelled(name, site->name)) {
            const UprobePlace place = {edge, .offset = site->offset,
                                       .semaphore_offset = site->semaphore_offset};
            search_add_place(search, place, site->arguments);
        } else if (is_from_provider) {
            search_offer_name(search, edge, name, site->name);
        } else if (search->gathers_near_names) {
            Buffer whole = {};
            buffer_printf(&whole, "%s:%s", site->provider, site->name);
            search_offer_name(search, edge, span_of(typed), buffer_string(&whole));
            buffer_free(&whole);
        }
    }
}

void search_markers(PlaceSearch *search)
{
    Error damage;
    if (!marker_sites_read(search->file, consider_site, search, &damage)) {
        search->damage = damage;
    }
}
