// An entry with a line begins at some of the positions. An index says how many have begun by each.
#include "collectors/probes/runtimes/ruby/lines.h"

#include "collectors/probes/runtimes/ruby/versions.h"

#include <sys/param.h>

enum {
    MOST_POSITIONS = 8 << 10,
    // The first positions have their counts written out, and the later ones a bit each.
    COUNTED_POSITIONS = 54,
    COUNTS_IN_WORD = 9,
    COUNT_BITS = 7,
    BLOCK_POSITIONS = 512,
    BLOCK_HEAD_BYTES = 16,
    BLOCK_BYTES = BLOCK_HEAD_BYTES + BLOCK_POSITIONS / 8,
};

typedef struct MethodLines {
    InterpreterView view;
    CapturedCode code;
    size_t count;
    uint32_t lines[MOST_POSITIONS];
} MethodLines;

static uint32_t entries_by(uint64_t index, size_t position, uint32_t by_previous)
{
    if (position < COUNTED_POSITIONS) {
        const uint64_t counts = pages_word(index + position / COUNTS_IN_WORD * 8);
        return counts >> position % COUNTS_IN_WORD * COUNT_BITS & ((1U << COUNT_BITS) - 1);
    }
    const size_t bit = position - COUNTED_POSITIONS;
    const uint64_t block = index + (uint64_t)COUNTED_POSITIONS / COUNTS_IN_WORD * 8 +
                           bit / BLOCK_POSITIONS * BLOCK_BYTES;
    const uint64_t bits = pages_word(block + BLOCK_HEAD_BYTES + bit % BLOCK_POSITIONS / 64 * 8);
    return by_previous + (bits >> bit % 64 & 1);
}

static void list_lines(int memory, void *message)
{
    MethodLines *method = message;
    const uint64_t body = method->code.address;
    const uint64_t table = body + ruby_facts(&method->view)->offsets.body_lines;
    pages_open(memory);
    if (pages_word(body + RUBY_BODY_INSTRUCTIONS) != method->code.detail) {
        return;
    }
    const uint64_t entries = pages_word(table + RUBY_LINES_ENTRIES);
    const uint32_t entry_count = (uint32_t)pages_word(table + RUBY_LINES_COUNT);
    const uint64_t index = pages_word(table + RUBY_LINES_INDEX);
    method->count = MIN((uint32_t)pages_word(body + RUBY_BODY_SIZE), (uint32_t)MOST_POSITIONS);
    uint32_t begun = 0;
    for (size_t position = 0; position < method->count; position++) {
        begun = entry_count == 1 ? 1 : entries_by(index, position, begun);
        int32_t line = 0;
        if (begun > 0 && begun <= entry_count) {
            pages_read(entries + (uint64_t)(begun - 1) * RUBY_LINE_ENTRY_BYTES, &line, sizeof line);
        }
        method->lines[position] = (uint32_t)MAX(line, 0);
    }
}

void ruby_read_lines(Interpreter *interpreter, const CapturedCode *code, CodeLines *lines)
{
    MethodLines method = {interpreter->view, *code};
    outside_file_work(&interpreter->host->memory, list_lines, &method, sizeof method);
    for (size_t position = 0; position < method.count; position++) {
        ARRAY_PUSH(lines, method.lines[position]);
    }
}
