// Attaches the uprobes of markers and functions: at the start, and as the need for more shows.
#include "collectors/probes/latency/state.h"

#include "collectors/probes/latency/callers.h"
#include "collectors/probes/latency/trampoline.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <unistd.h>

// Each is one more perf event in every thread, and takes its time to remove.
enum { MOST_LATER_ATTACHMENTS = 24 };

// Places with equal operands share a cookie.
static uint32_t cookie_of(Latency *latency, const UprobePlace *place)
{
    for (uint32_t cookie = 0; cookie < latency->sites.count; cookie++) {
        if (memcmp(&latency->sites.items[cookie], &place->operands, sizeof place->operands) == 0) {
            return cookie;
        }
    }
    ARRAY_PUSH(&latency->sites, place->operands);
    return (uint32_t)latency->sites.count - 1;
}

// A descriptor that the caller closes, or a negative number.
static int program_for(const Latency *latency, uint32_t cookie)
{
    const struct latency_bpf *all = latency->program;
    const struct bpf_program *program = latency->settings->kind == LATENCY_OF_FUNCTION
                                            ? all->progs.call_by_cookie
                                            : all->progs.pair_by_cookie;
    return all->rodata->has_cookies ? fcntl(bpf_program__fd(program), F_DUPFD_CLOEXEC, 0)
                                    : trampoline_load(all, program, cookie);
}

static bool add_place(Latency *latency, const UprobePlace *place, Error *error)
{
    const uint32_t cookie = cookie_of(latency, place);
    if (bpf_map_update_elem(bpf_map__fd(latency->program->maps.sites), &cookie, &place->operands,
                            BPF_ANY) != 0) {
        return fail(error, "cannot tell the probe of a place: %m");
    }
    const int program = program_for(latency, cookie);
    if (program < 0) {
        return fail(error, "cannot prepare the probe's program for a place: %m");
    }
    const bool is_added =
        uprobes_add(&latency->uprobes, place_in_file(place), program, cookie, error);
    close(program);
    return is_added;
}

bool latency_attach_places(Latency *latency, Places *places, Error *error)
{
    bool is_added = true;
    for (size_t index = 0; is_added && index < places->count; index++) {
        is_added = add_place(latency, &places->items[index], error);
    }
    const bool is_attached =
        is_added && (places->count == 0 || uprobes_attach(&latency->uprobes, error));
    places_free(places);
    return is_attached;
}

static int take_request(void *latency, void *request, size_t)
{
    ARRAY_PUSH(&((Latency *)latency)->unhandled, *(const UprobeRequest *)request);
    return 0;
}

bool latency_await_requests(Latency *latency, Error *error)
{
    latency->requests = ring_buffer__new(bpf_map__fd(latency->program->maps.uprobe_requests),
                                         take_request, latency, NULL);
    return latency->requests != NULL || fail(error, "cannot map the probe's buffer: %m");
}

static bool add_caller([[maybe_unused]] Latency *latency,
                       [[maybe_unused]] const UprobeRequest *request,
                       [[maybe_unused]] Places *places)
{
#ifdef HAVE_ELFUTILS
    return latency->later_attachments < MOST_LATER_ATTACHMENTS &&
           places_add_caller(&latency->placed_callers, (pid_t)request->pid,
                             request->caller.return_address, places);
#else
    return false;
#endif
}

void latency_serve_requests(void *state)
{
    Latency *latency = state;
    if (latency->requests == NULL) {
        return;
    }
    latency->unhandled.count = 0;
    ring_buffer__consume(latency->requests);
    Places places = {};
    size_t watched = 0;
    for (size_t index = 0; index < latency->unhandled.count; index++) {
        const UprobeRequest request = latency->unhandled.items[index];
        if (request.kind == REQUEST_FOR_PRIVILEGES) {
            uprobes_renew(&latency->uprobes, (pid_t)request.pid, &(Error){});
        } else if (add_caller(latency, &request, &places)) {
            latency->unhandled.items[watched++] = request;
        }
    }
    latency->later_attachments += places.count > 0;
    if (!latency_attach_places(latency, &places, &(Error){})) {
        latency->later_attachments = MOST_LATER_ATTACHMENTS;
        return;
    }
    for (size_t index = 0; index < watched; index++) {
        bpf_map_update_elem(bpf_map__fd(latency->program->maps.callers),
                            &latency->unhandled.items[index].caller, &(uint8_t){true}, BPF_ANY);
    }
}
