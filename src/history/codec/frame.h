// The envelope in which the ring and recordings hold everything.
//
// Frames come in groups: a group header, a key frame that stands alone, and deltas that each need
// the frame before.
#pragma once

#include "base/buffer.h"
#include "base/clock.h"

#define FRAME_MARKER "\xf5use"
// About the year 2096. Two such times still add up within 63 bits.
#define LATEST_NANOSECONDS INT64_C(4000000000000000000)

enum {
    FORMAT_VERSION = 2,
    FRAME_MARKER_BYTES = sizeof FRAME_MARKER - 1,
    FRAME_HEADER_BYTES = 30,
    GROUP_HEADER_BYTES = FRAME_HEADER_BYTES + 24,
    MAX_PAYLOAD_BYTES = 128 << 20, // both packed and unpacked
};

typedef enum FrameKind {
    FRAME_GROUP_HEADER = 'S',
    FRAME_KEY = 'K',
    FRAME_DELTA = 'D',
} FrameKind;

typedef struct Frame {
    uint8_t version;
    FrameKind kind;
    int64_t wall_nanoseconds;
    uint32_t link; // the id of the frame of the snapshot before; 0 for none
    uint32_t id;   // the header's checksum, which covers the payload's
    Span payload;
} Frame;

// It describes the group before its own, so that a reader can hop back through a recording.
typedef struct GroupHeader {
    uint64_t bytes; // 0 when the writer did not know that group
    TimeRange period;
} GroupHeader;

// Takes the kind, time, link and payload from `frame`. Returns the id.
uint32_t frame_append(Buffer *out, const Frame *frame);
void group_header_append(Buffer *out, int64_t wall_nanoseconds, const GroupHeader *group_header);

// Whether a sound header stands at `bytes`. The payload that it claims may not be there yet.
bool frame_parse_header(const char bytes[FRAME_HEADER_BYTES], Frame *frame);
bool frame_payload_is_sound(const Frame *frame);
// The header and the payload of a parsed frame.
Span frame_bytes(const Frame *frame);
bool frame_holds_snapshot(const Frame *frame);
bool frame_version_is_known(const Frame *frame);

// Whether a whole, sound group header stands at the start of `bytes`.
bool group_header_parse(Span bytes, GroupHeader *group_header);
