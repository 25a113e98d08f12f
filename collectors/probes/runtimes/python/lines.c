#include "collectors/probes/runtimes/python/lines.h"

enum {
    INSTRUCTION_BYTES = 2,
    // In 3.9 the last line has no end, so it is taken to be no longer than this.
    LAST_LINE_INSTRUCTIONS = 256,
    NO_LINE_STEP = -128,
    // The kinds of location. Those below the first are short, and stay on their line.
    LOCATION_ONE_LINE = 10,
    LOCATION_NO_COLUMNS = 13,
    LOCATION_NONE = 15,
    LOCATION_BEGINS = 0x80,
};

static void fill_up_to(CodeLines *lines, size_t end, uint32_t line)
{
    while (lines->count < end && lines->count < MOST_CODE_POSITIONS) {
        ARRAY_PUSH(lines, line);
    }
}

// Pairs of a length and a step in lines, which 3.9 takes after that stretch and 3.10 before it.
static void decode_pairs(Span table, bool steps_first, uint32_t line, CodeLines *lines)
{
    size_t end_bytes = 0;
    for (size_t at = 0; at + 1 < table.length; at += 2) {
        const int step = (int)(int8_t)table.bytes[at + 1];
        const bool has_line = !steps_first || step != NO_LINE_STEP;
        const uint32_t next = has_line ? line + (uint32_t)step : line;
        end_bytes += (uint8_t)table.bytes[at];
        fill_up_to(lines, (end_bytes + 1) / INSTRUCTION_BYTES,
                   has_line ? (steps_first ? next : line) : 0);
        line = next;
    }
    if (!steps_first) {
        fill_up_to(lines, lines->count + LAST_LINE_INSTRUCTIONS, line);
    }
}

// Six bits to a byte, the lowest first. The lowest of all is the sign.
static uint32_t step_at(Span table, size_t at)
{
    uint32_t number = 0;
    for (unsigned shift = 0; at < table.length && shift < 32; shift += 6) {
        const uint8_t byte = (uint8_t)table.bytes[at++];
        number |= (byte & 0x3fU) << shift;
        if ((byte & 0x40) == 0) {
            break;
        }
    }
    return (number & 1) != 0 ? -(number >> 1) : number >> 1;
}

// Only the first byte of a location has its top bit set, so the columns need no reading.
static void decode_locations(Span table, uint32_t line, CodeLines *lines)
{
    for (size_t at = 0; at < table.length; at++) {
        const uint8_t byte = (uint8_t)table.bytes[at];
        if ((byte & LOCATION_BEGINS) == 0) {
            continue;
        }
        const unsigned kind = byte >> 3 & 0xf;
        if (kind >= LOCATION_ONE_LINE && kind != LOCATION_NONE) {
            line += kind < LOCATION_NO_COLUMNS ? kind - LOCATION_ONE_LINE : step_at(table, at + 1);
        }
        fill_up_to(lines, lines->count + (byte & 7U) + 1, kind != LOCATION_NONE ? line : 0);
    }
}

void python_lines_decode(unsigned minor_version, Span table, uint32_t first_line, CodeLines *lines)
{
    if (minor_version >= 11) {
        decode_locations(table, first_line, lines);
    } else {
        decode_pairs(table, minor_version == 10, first_line, lines);
    }
}
