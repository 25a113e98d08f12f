#include "collectors/probes/latency/search.h"

#include "base/spelling.h"
#include "collectors/probes/markers/arguments.h"
#include "collectors/reading/kernel_files.h"

#include <stdio.h>

enum { MOST_PLACES = 4096 };

static bool locate(const PlaceSearch *search, const UprobePlace *place, const char *arguments,
                   size_t number, Operand *operand)
{
    const char *name = search->settings->names[place->edge];
    Span argument;
    if (number == 0) {
        return true;
    }
    if (!argument_numbered(arguments, number, &argument)) {
        return fail(search->error, "%s has no argument %zu", name, number);
    }
    return argument_locate(argument, operand) ||
           fail(search->error, "argument %zu of %s is at '%.*s', where usetop cannot read it",
                number, name, (int)argument.length, argument.bytes);
}

static bool locate_all(const PlaceSearch *search, UprobePlace *place, const char *arguments)
{
    const LatencySettings *settings = search->settings;
    SiteOperands *operands = &place->operands;
    bool is_located = true;
    for (size_t index = 0; is_located && index < MOST_MATCHED; index++) {
        is_located = locate(search, place, arguments, settings->matched[index][place->edge],
                            &operands->matched[index]);
    }
    for (size_t index = 0; is_located && place->edge == EDGE_START && index < MOST_TEXTS; index++) {
        is_located = locate(search, place, arguments, settings->texts[index].address,
                            &operands->text_addresses[index]) &&
                     locate(search, place, arguments, settings->texts[index].length,
                            &operands->text_lengths[index]);
    }
    return is_located;
}

// A marker that is both START and END gets one uprobe, which ends an event and starts the next.
static UprobePlace *twin_of(const PlaceSearch *search, const UprobePlace *end)
{
    const Places *places = search->places;
    UprobePlace *last = places->count > 0 ? &places->items[places->count - 1] : NULL;
    const bool is_twin = search->settings->kind == LATENCY_OF_MARKERS && last != NULL &&
                         last->file == end->file && last->offset == end->offset &&
                         last->edge == EDGE_START && end->edge == EDGE_END;
    return is_twin ? last : NULL;
}

static bool make_lap(const PlaceSearch *search, UprobePlace *start)
{
    start->operands.ends = true;
    for (size_t index = 0; index < MOST_MATCHED; index++) {
        const uint8_t *numbers = search->settings->matched[index];
        if (numbers[EDGE_START] != numbers[EDGE_END]) {
            return fail(search->error,
                        "a marker is matched with itself only by the same arguments");
        }
    }
    return true;
}

static bool add_place(PlaceSearch *search, UprobePlace *place, const char *arguments)
{
    if (search->places->count == MOST_PLACES) {
        return fail(search->error, "%s stands in too many places; usetop probes at most %d",
                    search->settings->names[place->edge], MOST_PLACES);
    }
    if (!locate_all(search, place, arguments)) {
        return false;
    }
    search->found[place->edge]++;
    place->file = search->files_seen;
    place->operands.starts = place->edge == EDGE_START;
    place->operands.ends = place->edge == EDGE_END;
    UprobePlace *twin = twin_of(search, place);
    if (twin != NULL) {
        return make_lap(search, twin);
    }
    return places_add(search->places, *place, search->file, search->error);
}

void search_add_place(PlaceSearch *search, UprobePlace place, const char *arguments)
{
    if (!search->has_failed && !search->gathers_near_names) {
        search->has_failed = !add_place(search, &place, arguments);
    }
}

void search_offer_name(PlaceSearch *search, Edge edge, Span typed, const char *name)
{
    if (!search->gathers_near_names || search->found[edge] > 0) {
        return;
    }
    NearNames *near = &search->near[edge];
    const size_t distance = spelling_distance(typed, span_of(name));
    for (size_t place = 0; place < NEAR_NAMES; place++) {
        if (strncmp(near->items[place].name, name, sizeof near->items[0].name - 1) == 0) {
            return;
        }
        if (near->items[place].name[0] == '\0' || distance < near->items[place].distance) {
            memmove(&near->items[place + 1], &near->items[place],
                    (NEAR_NAMES - 1 - place) * sizeof near->items[0]);
            near->items[place].distance = distance;
            snprintf(near->items[place].name, sizeof near->items[0].name, "%s", name);
            return;
        }
    }
}

static void search_file(const ProgramFile *file, void *context)
{
    PlaceSearch *search = context;
    search->file = file;
    search->files_seen++;
    (search->settings->kind == LATENCY_OF_MARKERS ? search_markers : search_function)(search);
}

static bool search_files(PlaceSearch *search, const ProbeTarget *target)
{
    const LatencySettings *settings = search->settings;
    FileVisitor visitor = {search_file, search, ELF_TABLES_AND_CODE};
    bool is_read = false;
    if (settings->file != NULL) {
        is_read = program_files_of_path(settings->file, &visitor, search->error);
    } else if (settings->command != NULL) {
        is_read = program_files_of_command(settings->command, &visitor, search->error);
    } else {
        is_read = program_files_of_target(target, &visitor, search->error);
    }
    buffer_free(&visitor.missed);
    return is_read && !search->has_failed;
}

static bool fail_not_found(const PlaceSearch *search, Edge edge, const ProbeTarget *target)
{
    const char *what = search->settings->kind == LATENCY_OF_MARKERS ? "marker" : "function";
    if (outside_files_unanswered() != NULL) {
        return fail(search->error,
                    "cannot look for the %s '%.80s': the filesystem of %s does not answer", what,
                    search->settings->names[edge], outside_files_unanswered());
    }
    Buffer advice = {};
    const NearNames *near = &search->near[edge];
    for (size_t place = 0; place < NEAR_NAMES && near->items[place].name[0] != '\0'; place++) {
        buffer_printf(&advice, "%s%s", place == 0 ? "the nearest are " : ", ",
                      near->items[place].name);
    }
    if (advice.length == 0) {
        buffer_printf(&advice, "the program and its libraries have no %ss", what);
    }
    if (search->damage.message[0] != '\0') {
        buffer_printf(&advice, "; %s", search->damage.message);
    } else if (target->awaits_exec && search->settings->file == NULL) {
        buffer_append_string(&advice, "; --file names a program or library that is loaded later");
    }
    fail(search->error, "unknown %s '%.80s'; %s", what, search->settings->names[edge],
         buffer_string(&advice));
    buffer_free(&advice);
    return false;
}

static bool search_all(PlaceSearch *search, const ProbeTarget *target)
{
    if (!search_files(search, target)) {
        return false;
    }
    // A function need not have an end.
    const Edge last = search->settings->kind == LATENCY_OF_MARKERS ? EDGE_END : EDGE_START;
    for (Edge edge = EDGE_START; edge <= last; edge++) {
        if (search->found[edge] == 0) {
            search->gathers_near_names = true;
            return search_files(search, target) && fail_not_found(search, edge, target);
        }
    }
    if (!search->has_departures) {
        return true;
    }
    places_free(search->places);
    search->seeks_callers = true;
    return search_files(search, target);
}

bool places_find(const ProbeTarget *target, const LatencySettings *settings, Places *places,
                 Error *error)
{
    kernel_allow_many_descriptors();
    PlaceSearch search = {settings, .places = places, .error = error};
    const bool is_found = search_all(&search, target);
    buffer_free(&search.symbols);
    return is_found;
}
