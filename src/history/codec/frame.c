#include "history/codec/frame.h"

// Where the parts of a header start.
enum {
    AT_VERSION = 4,
    AT_KIND = 5,
    AT_LENGTH = 6,
    AT_WALL = 10,
    AT_LINK = 18,
    AT_PAYLOAD_CHECKSUM = 22,
    AT_HEADER_CHECKSUM = 26,
};

static uint32_t checksum(Span bytes)
{
    const uint64_t hash = span_hash(bytes);
    return (uint32_t)(hash ^ hash >> 32);
}

static void store_little_endian(char *bytes, uint64_t number, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        bytes[index] = (char)(number >> 8 * index);
    }
}

static uint64_t load_little_endian(const char *bytes, size_t count)
{
    uint64_t number = 0;
    for (size_t index = 0; index < count; index++) {
        number |= (uint64_t)(uint8_t)bytes[index] << 8 * index;
    }
    return number;
}

uint32_t frame_append(Buffer *out, const Frame *frame)
{
    char header[FRAME_HEADER_BYTES] = FRAME_MARKER;
    header[AT_VERSION] = FORMAT_VERSION;
    header[AT_KIND] = (char)frame->kind;
    store_little_endian(header + AT_LENGTH, frame->payload.length, 4);
    store_little_endian(header + AT_WALL, (uint64_t)frame->wall_nanoseconds, 8);
    store_little_endian(header + AT_LINK, frame->link, 4);
    store_little_endian(header + AT_PAYLOAD_CHECKSUM, checksum(frame->payload), 4);
    const uint32_t id = checksum((Span){header, AT_HEADER_CHECKSUM});
    store_little_endian(header + AT_HEADER_CHECKSUM, id, 4);
    buffer_append(out, header, sizeof header);
    buffer_append(out, frame->payload.bytes, frame->payload.length);
    return id;
}

void group_header_append(Buffer *out, int64_t wall_nanoseconds, const GroupHeader *group_header)
{
    char payload[GROUP_HEADER_BYTES - FRAME_HEADER_BYTES];
    store_little_endian(payload, group_header->bytes, 8);
    store_little_endian(payload + 8, (uint64_t)group_header->period.first_nanoseconds, 8);
    store_little_endian(payload + 16, (uint64_t)group_header->period.last_nanoseconds, 8);
    frame_append(out, &(Frame){.kind = FRAME_GROUP_HEADER,
                               .wall_nanoseconds = wall_nanoseconds,
                               .payload = {payload, sizeof payload}});
}

static bool load_time(const char *bytes, int64_t *nanoseconds)
{
    *nanoseconds = (int64_t)load_little_endian(bytes, 8);
    return *nanoseconds >= 0 && *nanoseconds <= 2 * LATEST_NANOSECONDS;
}

bool frame_parse_header(const char bytes[FRAME_HEADER_BYTES], Frame *frame)
{
    *frame = (Frame){
        .version = (uint8_t)bytes[AT_VERSION],
        .kind = (FrameKind)(uint8_t)bytes[AT_KIND],
        .link = (uint32_t)load_little_endian(bytes + AT_LINK, 4),
        .id = (uint32_t)load_little_endian(bytes + AT_HEADER_CHECKSUM, 4),
        .payload = {bytes + FRAME_HEADER_BYTES, (size_t)load_little_endian(bytes + AT_LENGTH, 4)},
    };
    return memcmp(bytes, FRAME_MARKER, FRAME_MARKER_BYTES) == 0 &&
           frame->id == checksum((Span){bytes, AT_HEADER_CHECKSUM}) &&
           frame->payload.length <= MAX_PAYLOAD_BYTES &&
           load_time(bytes + AT_WALL, &frame->wall_nanoseconds);
}

Span frame_bytes(const Frame *frame)
{
    return (Span){frame->payload.bytes - FRAME_HEADER_BYTES,
                  frame->payload.length + FRAME_HEADER_BYTES};
}

bool frame_payload_is_sound(const Frame *frame)
{
    return checksum(frame->payload) ==
           load_little_endian(frame_bytes(frame).bytes + AT_PAYLOAD_CHECKSUM, 4);
}

bool frame_holds_snapshot(const Frame *frame)
{
    return frame->kind == FRAME_KEY || frame->kind == FRAME_DELTA;
}

bool frame_version_is_known(const Frame *frame)
{
    return frame->version >= 1 && frame->version <= FORMAT_VERSION;
}

bool group_header_parse(Span bytes, GroupHeader *group_header)
{
    Frame frame;
    if (bytes.length < GROUP_HEADER_BYTES || !frame_parse_header(bytes.bytes, &frame) ||
        frame.kind != FRAME_GROUP_HEADER || frame_bytes(&frame).length != GROUP_HEADER_BYTES ||
        !frame_payload_is_sound(&frame)) {
        return false;
    }
    group_header->bytes = load_little_endian(frame.payload.bytes, 8);
    return load_time(frame.payload.bytes + 8, &group_header->period.first_nanoseconds) &&
           load_time(frame.payload.bytes + 16, &group_header->period.last_nanoseconds);
}
