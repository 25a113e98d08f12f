#include "history/scanner.h"

#include <errno.h>

enum { READ_BYTES = 32 << 10 };

void scanner_free(Scanner *scanner)
{
    buffer_free(&scanner->window);
}

void scanner_move(Scanner *scanner, Place place)
{
    scanner->place = place;
    scanner->window.length = scanner->passed = 0;
    scanner->suspect_until = 0;
}

static Span ahead(const Scanner *scanner)
{
    return (Span){scanner->window.bytes + scanner->passed,
                  scanner->window.length - scanner->passed};
}

// The window grows only as bytes arrive, whatever length a header claims.
static bool fill(Scanner *scanner, size_t wanted)
{
    Buffer *window = &scanner->window;
    while (window->length - scanner->passed < wanted) {
        if (scanner->passed > window->length / 2) {
            memmove(window->bytes, ahead(scanner).bytes, ahead(scanner).length);
            window->length -= scanner->passed;
            scanner->passed = 0;
        }
        char *room = buffer_reserve(window, READ_BYTES);
        const Place place = {scanner->place.volume, scanner->place.offset + ahead(scanner).length};
        const ssize_t count = scanner->store->read(scanner->store, place, room, READ_BYTES);
        if (count <= 0) {
            const bool is_empty_pipe = count < 0 && errno == EAGAIN;
            scanner->error_number = count < 0 && !is_empty_pipe ? errno : scanner->error_number;
            scanner->is_pipe_closed = scanner->store->is_pipe && !is_empty_pipe;
            return false;
        }
        window->length += (size_t)count;
    }
    return true;
}

static void pass(Scanner *scanner, size_t count)
{
    scanner->passed += count;
    scanner->place.offset += count;
}

static void skip(Scanner *scanner, size_t count)
{
    pass(scanner, count);
    scanner->skipped_bytes += count;
}

// How far into `bytes` the next sound header is, from 1 on; or the first place where too few bytes
// are left to tell.
static size_t next_header(Span bytes)
{
    const size_t undecided = bytes.length - FRAME_HEADER_BYTES + 1;
    for (size_t at = 1; at < undecided; at++) {
        const char *found = memchr(bytes.bytes + at, FRAME_MARKER[0], undecided - at);
        at = found != NULL ? (size_t)(found - bytes.bytes) : undecided;
        if (found == NULL || frame_parse_header(found, &(Frame){})) {
            return at;
        }
    }
    return undecided;
}

// Within what a damaged frame claimed, a header that covers another one is passed over unchecked.
// Otherwise a file of nothing but headers would take quadratic time.
static bool is_sound(Scanner *scanner, const Frame *frame)
{
    const Span bytes = frame_bytes(frame);
    const bool is_suspect = scanner->place.offset < scanner->suspect_until;
    if (is_suspect && next_header(bytes) + FRAME_HEADER_BYTES <= bytes.length) {
        return false;
    }
    if (frame_payload_is_sound(frame)) {
        return true;
    }
    scanner->suspect_until = scanner->place.offset + bytes.length;
    return false;
}

static bool waits(const Scanner *scanner)
{
    return scanner->store->is_pipe ? !scanner->is_pipe_closed : scanner->awaits_more;
}

bool scanner_next(Scanner *scanner, Frame *frame)
{
    while (scanner->limit == 0 || scanner->place.offset < scanner->limit) {
        if (!fill(scanner, FRAME_HEADER_BYTES)) {
            skip(scanner, waits(scanner) ? 0 : ahead(scanner).length);
            return false;
        }
        if (frame_parse_header(ahead(scanner).bytes, frame)) {
            const size_t length = frame_bytes(frame).length;
            const bool is_whole = fill(scanner, length);
            if (!is_whole && waits(scanner)) {
                return false;
            }
            frame->payload.bytes = ahead(scanner).bytes + FRAME_HEADER_BYTES;
            if (is_whole && is_sound(scanner, frame)) {
                scanner->frame_place = scanner->place;
                pass(scanner, length);
                return true;
            }
        }
        skip(scanner, next_header(ahead(scanner)));
    }
    return false;
}

void scanner_put_back(Scanner *scanner, const Frame *frame)
{
    scanner->passed -= frame_bytes(frame).length;
    scanner->place = scanner->frame_place;
}
