#include "history/history.h"

#include "base/clock.h"
#include "history/codec/decoder.h"
#include "history/groups.h"
#include "history/scanner.h"
#include "history/times.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>

enum {
    // However far apart they are, this many snapshots lead up to a place: rules need a few.
    LEAD_SNAPSHOTS = 5,
    MAX_LEAD_GROUPS = 8,
};

// What was sought and is not yet reached.
typedef struct Goal {
    bool is_set;
    int64_t wall_nanoseconds;
    Place place; // not for a pipe
} Goal;

struct History {
    Store *store;
    HistorySettings settings;
    Scanner scanner;
    Decoder *decoder;

    int64_t lead_nanoseconds;
    Goal goal;
    Entry waiting[LEAD_SNAPSHOTS + 1];
    size_t waiting_count;
    bool is_near_goal;
    Entry current;

    // For the message about a gap.
    size_t lost_snapshots;
    uint8_t foreign_version;
    int64_t last_wall_nanoseconds; // -1 before the first snapshot
};

History *history_new(Store *store, const HistorySettings *settings)
{
    History *history = NEW(History);
    history->store = store;
    history->settings = *settings;
    history->lead_nanoseconds =
        nanoseconds_from_seconds(fmax(settings->lead_seconds, LEAD_SECONDS));
    history->scanner.store = store;
    history->decoder = decoder_new(settings->skipped_tables);
    history->last_wall_nanoseconds = -1;
    return history;
}

static Entry take_waiting(History *history)
{
    const Entry oldest = history->waiting[0];
    memmove(history->waiting, history->waiting + 1, --history->waiting_count * sizeof(Entry));
    return oldest;
}

static void jump(History *history, Place place)
{
    while (history->waiting_count > 0) {
        snapshot_release(take_waiting(history).snapshot);
    }
    scanner_move(&history->scanner, place);
    Store *store = history->store;
    decoder_forget(history->decoder, store->latest != NULL ? store->latest(store) : NULL);
    history->scanner.skipped_bytes = history->lost_snapshots = 0;
    history->last_wall_nanoseconds = -1;
}

void history_free(History *history)
{
    if (history == NULL) {
        return;
    }
    jump(history, (Place){});
    snapshot_release(history->current.snapshot);
    scanner_free(&history->scanner);
    decoder_free(history->decoder);
    free(history);
}

void history_listen(History *history, Listener listener)
{
    history->settings.listener = listener;
}

static Volume current_volume(const History *history)
{
    return history->store->volume(history->store, history->scanner.place.volume);
}

static void describe_loss(const History *history, Buffer *out)
{
    const uint64_t bytes = history->scanner.skipped_bytes;
    const size_t lost = history->lost_snapshots;
    if (bytes > 0) {
        buffer_printf(out, "%" PRIu64 " damaged or unfinished byte%s%s", bytes,
                      bytes == 1 ? "" : "s", lost > 0 ? " and " : "");
    }
    if (lost > 0) {
        buffer_printf(out, "%zu sample%s ", lost, lost == 1 ? "" : "s");
    }
    if (lost > 0 && history->foreign_version != 0) {
        buffer_printf(out, "in format version %u", history->foreign_version);
    } else if (lost > 0) {
        buffer_append_string(out, "that cannot be decoded");
    }
    if (history->last_wall_nanoseconds >= 0) {
        buffer_printf(out, " after %s", time_text(history->last_wall_nanoseconds).text);
    }
}

// `resumption` is NULL at the end of a volume.
static void tell_loss(History *history, const Frame *resumption)
{
    Scanner *scanner = &history->scanner;
    Buffer line = {};
    if (scanner->error_number != 0) {
        buffer_printf(&line, "cannot read %s: %s", current_volume(history).name,
                      strerror(scanner->error_number));
    } else if (scanner->skipped_bytes > 0 || history->lost_snapshots > 0) {
        buffer_printf(&line, "%s: skipped ", current_volume(history).name);
        describe_loss(history, &line);
    }
    if (line.length > 0 && resumption != NULL) {
        buffer_printf(&line, "; going on at %s", time_text(resumption->wall_nanoseconds).text);
    }
    if (line.length > 0) {
        listener_tell(history->settings.listener, "%s", buffer_string(&line));
    }
    buffer_free(&line);
    scanner->skipped_bytes = history->lost_snapshots = history->foreign_version = 0;
    scanner->error_number = 0;
}

static bool next_frame(History *history, Frame *frame)
{
    Store *store = history->store;
    Scanner *scanner = &history->scanner;
    for (;;) {
        const bool was_last = scanner->place.volume + 1 == store->volume_count;
        scanner->awaits_more = history->settings.follows && was_last;
        if (scanner_next(scanner, frame)) {
            return true;
        }
        const uint64_t begin = current_volume(history).extent.begin;
        if (scanner->place.offset < begin) { // The ring has moved on.
            scanner_move(scanner, (Place){scanner->place.volume, begin});
        } else if (!was_last) {
            tell_loss(history, NULL);
            scanner_move(scanner, (Place){scanner->place.volume + 1});
        } else {
            if (history->settings.follows && store->refresh != NULL) {
                store->refresh(store);
            }
            if (scanner->place.volume + 1 == store->volume_count) {
                return false;
            }
        }
    }
}

static const Snapshot *next_snapshot(History *history)
{
    for (Frame frame; next_frame(history, &frame);) {
        if (history->settings.copy != NULL) {
            ring_append_frames(history->settings.copy, frame_bytes(&frame));
        }
        if (!frame_holds_snapshot(&frame)) {
            continue;
        }
        const Snapshot *snapshot = decoder_decode(history->decoder, &frame);
        if (snapshot != NULL) {
            tell_loss(history, &frame);
            history->last_wall_nanoseconds = frame.wall_nanoseconds;
            return snapshot;
        }
        history->lost_snapshots++;
        history->foreign_version = frame_version_is_known(&frame) ? 0 : frame.version;
    }
    if (!history->store->is_pipe || history->scanner.is_pipe_closed) {
        tell_loss(history, NULL);
    }
    return NULL;
}

bool history_may_grow(const History *history)
{
    return history->store->is_pipe ? !history->scanner.is_pipe_closed : history->settings.follows;
}

// Queues a snapshot. Far from the goal, only the latest few stay in the queue.
static void enqueue(History *history, const Snapshot *snapshot)
{
    Goal *goal = &history->goal;
    const int64_t wall = snapshot_moment(snapshot)->wall_nanoseconds;
    const Place place = history->scanner.frame_place;
    goal->is_set &= history->store->is_pipe ? wall < goal->wall_nanoseconds
                                            : place_compare(place, goal->place) < 0;
    history->is_near_goal |= goal->wall_nanoseconds - wall <= history->lead_nanoseconds;
    if (goal->is_set && history->waiting_count == LEAD_SNAPSHOTS) {
        snapshot_release(take_waiting(history).snapshot);
    }
    history->waiting[history->waiting_count++] =
        (Entry){snapshot_retain(snapshot), place, goal->is_set};
}

static bool has_entry_ready(const History *history)
{
    return history->waiting_count > 0 && (!history->goal.is_set || history->is_near_goal);
}

const Entry *history_next(History *history)
{
    while (!has_entry_ready(history)) {
        const Snapshot *snapshot = next_snapshot(history);
        if (snapshot == NULL) {
            return NULL;
        }
        enqueue(history, snapshot);
    }
    snapshot_release(history->current.snapshot);
    history->current = take_waiting(history);
    return &history->current;
}

static void set_goal(History *history, int64_t wall_nanoseconds, Place place)
{
    history->goal = (Goal){true, wall_nanoseconds, place};
    history->is_near_goal = false;
}

void history_go(History *history, Place place)
{
    FrameGroup group = {place, {0}};
    group_before(history->store, (Place){place.volume, place.offset + 1}, &group);
    const int64_t wall = group.period.last_nanoseconds;
    bool is_short = group.snapshots <= LEAD_SNAPSHOTS;
    for (size_t count = 0; count < MAX_LEAD_GROUPS; count++, is_short = false) {
        const int64_t covered = wall - group.period.first_nanoseconds;
        if ((!is_short && (covered < 0 || covered >= history->lead_nanoseconds)) ||
            !group_step_back(history->store, &group)) {
            break;
        }
    }
    jump(history, group.start);
    set_goal(history, wall, place);
}

bool history_seek(History *history, int64_t wall_nanoseconds)
{
    Place place = {};
    if (history->store->is_pipe) {
        set_goal(history, wall_nanoseconds, place);
    } else if (store_find(history->store, wall_nanoseconds, &place)) {
        history_go(history, place);
    } else {
        return false;
    }
    return true;
}

// One file of an archive that cannot be read, such as a newer usetop's, does not bar the others.
static bool await_first_frame(History *history, Frame *frame)
{
    Scanner *scanner = &history->scanner;
    for (;;) {
        const bool is_found = scanner_next(scanner, frame);
        const bool is_last = scanner->place.volume + 1 == history->store->volume_count;
        if (is_found && (is_last || frame->version <= FORMAT_VERSION)) {
            return true;
        }
        if (history->store->is_pipe && !scanner->is_pipe_closed &&
            scanner->place.offset < scanner->limit) {
            poll(&(struct pollfd){history->store->pipe_descriptor, POLLIN}, 1, -1);
        } else if (!is_last) {
            scanner_move(scanner, (Place){scanner->place.volume + 1});
        } else {
            return false;
        }
    }
}

// gzip, zstd and xz leave some frames as they are, which would pass for a damaged recording.
static bool is_compressed(Store *store)
{
    char bytes[4];
    const ssize_t count = store->is_pipe ? 0 : store->read(store, (Place){}, bytes, sizeof bytes);
    const Span start = {bytes, count > 0 ? (size_t)count : 0};
    return span_starts_with(start, "\x1f\x8b\x08") || span_starts_with(start, "\x28\xb5\x2f\xfd") ||
           span_starts_with(start, "\3757zX");
}

bool history_check(History *history, int64_t *first_nanoseconds, Error *error)
{
    Scanner *scanner = &history->scanner;
    if (history->store->volume_count == 1 && is_compressed(history->store)) {
        return fail(error, "%s is compressed; unpack it first", current_volume(history).name);
    }
    Frame frame;
    scanner->limit = MAX_BYTES_BEFORE_A_FRAME;
    const bool has_frame = await_first_frame(history, &frame);
    scanner->limit = 0;
    const char *name = current_volume(history).name;
    if (!has_frame && scanner->error_number != 0) {
        return fail(error, "cannot read %s: %s", name, strerror(scanner->error_number));
    }
    if (!has_frame) {
        return fail(error, "%s is %s", name,
                    scanner->place.offset == 0 ? "empty" : "not a usetop recording");
    }
    if (frame.version > FORMAT_VERSION) {
        return fail(error, "%s is in format version %u, which takes a newer usetop", name,
                    frame.version);
    }
    *first_nanoseconds = frame.wall_nanoseconds;
    if (history->store->is_pipe) {
        scanner_put_back(scanner, &frame);
    } else {
        jump(history, (Place){});
    }
    return true;
}
