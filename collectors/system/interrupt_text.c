#include "collectors/system/interrupt_text.h"

void interrupt_header_read(Span line, CpuNumbers *cpus)
{
    cpus->count = 0;
    for (Span word; span_take_word(&line, &word);) {
        uint64_t cpu = 0;
        if (!span_take_prefix(&word, "CPU") || !span_take_unsigned(&word, &cpu)) {
            return;
        }
        ARRAY_PUSH(cpus, (uint32_t)cpu);
    }
}

bool interrupt_take_label(Span *line, Span *label)
{
    const size_t length = line->length;
    if (!span_take_until(line, ':', label) || label->length == length) {
        return false;
    }
    *label = span_trim(*label);
    return label->length > 0;
}

size_t interrupt_take_counts(Span *line, uint32_t counts[], size_t capacity)
{
    // With hundreds of CPUs, nearly every cell is this one.
    static const char zero_cell[] = "          0";
    const size_t cell_bytes = sizeof zero_cell - 1;
    Span rest = *line;
    size_t count = 0;
    for (; count < capacity; count++) {
        if (rest.length >= cell_bytes && memcmp(rest.bytes, zero_cell, cell_bytes) == 0) {
            rest = (Span){rest.bytes + cell_bytes, rest.length - cell_bytes};
            counts[count] = 0;
            continue;
        }
        Span cell = rest;
        uint64_t number = 0;
        if (!span_take_unsigned(&cell, &number)) {
            break;
        }
        rest = cell;
        counts[count] = (uint32_t)number;
    }
    *line = rest;
    return count;
}

bool interrupt_is_total(Span label, Span rest)
{
    // The parts name their total in brackets.
    static const char part[] = "[EXT]";
    return (span_equals(label, "EXT") || span_equals(label, "I/O") || span_equals(label, "AIO")) &&
           memmem(rest.bytes, rest.length, part, sizeof part - 1) != NULL;
}

static bool ends_in_trigger(Span description)
{
    static const char *const triggers[] = {"-edge", "-level", "-fasteoi", " Edge", " Level"};
    for (size_t index = 0; index < LENGTH_OF(triggers); index++) {
        if (span_ends_with(description, triggers[index])) {
            return true;
        }
    }
    return false;
}

// The controller's part differs by architecture, but two spaces always precede the devices.
Span interrupt_take_devices(Span *description)
{
    const Span text = *description;
    if (ends_in_trigger(text)) {
        return span_of("");
    }
    size_t start = text.length;
    while (start >= 2 && !(text.bytes[start - 1] == ' ' && text.bytes[start - 2] == ' ')) {
        start--;
    }
    start = start >= 2 ? start : 0;
    *description = span_trim((Span){text.bytes, start});
    return (Span){text.bytes + start, text.length - start};
}
