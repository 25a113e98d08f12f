#include "collectors/probes/runtimes/hotspot/reader.h"

#include "base/span.h"

#include <sys/param.h>
#include <unistd.h>

void vm_reader_start(VmReader *reader, int memory, const VmDescription *description)
{
    reader->memory = memory;
    reader->description = description;
    reader->has_ended = false;
    memset(reader->line_ends, 0, sizeof reader->line_ends);
}

static const char *line_at(VmReader *reader, uint64_t start)
{
    const size_t index = (size_t)(start / VM_LINE_BYTES % VM_LINES);
    if (start == 0 || start > INT64_MAX) {
        return NULL;
    }
    if (reader->line_ends[index] != start + VM_LINE_BYTES) {
        const ssize_t count =
            pread(reader->memory, reader->lines[index], VM_LINE_BYTES, (off_t)start);
        reader->has_ended |= count == 0;
        reader->line_ends[index] = count == VM_LINE_BYTES ? start + VM_LINE_BYTES : 0;
    }
    return reader->line_ends[index] != 0 ? reader->lines[index] : NULL;
}

bool vm_read(VmReader *reader, uint64_t address, void *out, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const size_t offset = (size_t)((address + done) % VM_LINE_BYTES);
        const char *line = line_at(reader, address + done - offset);
        if (line == NULL) {
            memset(out, 0, bytes);
            return false;
        }
        const size_t count = MIN(bytes - done, VM_LINE_BYTES - offset);
        memcpy((char *)out + done, line + offset, count);
        done += count;
    }
    return true;
}

uint64_t vm_number(VmReader *reader, uint64_t address, size_t bytes)
{
    uint64_t number = 0;
    vm_read(reader, address, &number, MIN(bytes, sizeof number));
    return number;
}

uint64_t vm_word(VmReader *reader, uint64_t address)
{
    return vm_number(reader, address, sizeof(uint64_t));
}

void vm_string(VmReader *reader, uint64_t address, char *text, size_t capacity)
{
    size_t length = 0;
    while (length + 1 < capacity && vm_read(reader, address + length, text + length, 1) &&
           text[length] != '\0') {
        length++;
    }
    text[length] = '\0';
}

uint64_t vm_place(const VmReader *reader, VmFieldId field)
{
    return reader->description->fields[field].place;
}

uint64_t vm_field(VmReader *reader, uint64_t object, VmFieldId field)
{
    return vm_number(reader, object + vm_place(reader, field),
                     reader->description->fields[field].bytes);
}

uint64_t vm_inner_address(VmReader *reader, uint64_t object, VmFieldId field)
{
    const bool is_address = reader->description->fields[field].bytes == sizeof(uint64_t);
    return vm_field(reader, object, field) + (is_address ? 0 : object);
}

// Each byte of 192 or more is followed by another, which weighs 64 times as much. From Java 20 on
// every byte is one higher, so that none is zero.
uint32_t vm_take_packed(VmReader *reader, uint64_t *address)
{
    enum { LONGEST_BYTES = 5, FIRST_WITH_MORE = 192, BITS_FOR_EACH = 6, FIRST_WITHOUT_ZERO = 20 };
    const uint32_t excess = reader->description->version >= FIRST_WITHOUT_ZERO;
    uint32_t sum = 0;
    uint32_t byte = FIRST_WITH_MORE;
    for (int index = 0; index < LONGEST_BYTES && byte >= FIRST_WITH_MORE; index++) {
        byte = (uint32_t)vm_number(reader, (*address)++, 1);
        sum += (byte - excess) << (BITS_FOR_EACH * index);
    }
    return sum;
}

static uint64_t hash_of(VmReader *reader, uint64_t address, uint64_t bytes)
{
    char content[VM_LINE_BYTES];
    const size_t length = (size_t)MIN(bytes, sizeof content);
    vm_read(reader, address, content, length);
    return span_hash((Span){content, length});
}

void vm_witness(VmReader *reader, VmWitnesses *witnesses, uint64_t address, size_t bytes)
{
    if (witnesses->count < MOST_VM_WITNESSES) {
        witnesses->items[witnesses->count].address = address;
        witnesses->items[witnesses->count].bytes = bytes;
        witnesses->items[witnesses->count++].hash = hash_of(reader, address, bytes);
    }
}

uint64_t vm_witnessed_field(VmReader *reader, VmWitnesses *witnesses, uint64_t object,
                            VmFieldId field)
{
    vm_witness(reader, witnesses, object + vm_place(reader, field),
               reader->description->fields[field].bytes);
    return vm_field(reader, object, field);
}

bool vm_witnesses_agree(VmReader *reader, const VmWitnesses *witnesses)
{
    for (uint32_t index = 0; index < witnesses->count; index++) {
        if (hash_of(reader, witnesses->items[index].address, witnesses->items[index].bytes) !=
            witnesses->items[index].hash) {
            return false;
        }
    }
    return true;
}
