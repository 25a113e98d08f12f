// Reads a JVM's structures by their fields. It runs in the helper of outside.h, since a read can
// hang. Whatever cannot be read is zero, so callers check what they find and bound every loop.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum VmFieldId {
    VM_VERSION,
    VM_RELEASE,

    VM_CODE_HEAPS,
    VM_CODE_START,
    VM_CODE_END,
    VM_ARRAY_LENGTH,
    VM_ARRAY_ITEMS,
    VM_HEAP_MEMORY,
    VM_HEAP_SEGMENT_MAP,
    VM_HEAP_SEGMENT_SHIFT,
    VM_SPACE_START,
    VM_SPACE_END,
    VM_BLOCK_IS_USED,
    VM_SIZE_OF_BLOCK,

    VM_BLOB_NAME,
    VM_BLOB_BYTES,
    VM_BLOB_CODE,
    VM_BLOB_FRAME_WORDS,
    VM_BLOB_FRAME_COMPLETE,
    VM_NMETHOD_METHOD,
    VM_NMETHOD_COMPILE_ID,
    VM_NMETHOD_VERIFIED_ENTRY,
    VM_NMETHOD_DEOPT_HANDLER,
    VM_NMETHOD_DEOPT_HANDLE_HANDLER,
    VM_NMETHOD_ORIGINAL_PC,
    VM_NMETHOD_PCS,
    VM_NMETHOD_SCOPES,
    VM_PC_OFFSET,
    VM_PC_SCOPE,
    VM_SIZE_OF_PC,

    VM_INTERPRETER,
    VM_QUEUE_BUFFER,
    VM_QUEUE_END,
    VM_CODELET_BYTES,
    VM_CODELET_DESCRIPTION,
    VM_CALL_STUB_RETURN,

    VM_METHOD_CONSTANT_PART,
    VM_METHOD_POOL,
    VM_METHOD_FLAGS,
    VM_METHOD_CODE_BYTES,
    VM_METHOD_NAME_INDEX,
    VM_SIZE_OF_METHOD,
    VM_POOL_CLASS,
    VM_POOL_LENGTH,
    VM_SIZE_OF_POOL,
    VM_CLASS_NAME,
    VM_SYMBOL_LENGTH,
    VM_SYMBOL_TEXT,

    // Each release has only some of the rest.
    VM_FIRST_OPTIONAL,
    VM_POOL_SOURCE_INDEX = VM_FIRST_OPTIONAL,
    VM_CLASS_SOURCE_INDEX,
    VM_COUNTERS_START,
    VM_COUNTERS_END,
    VM_COUNTERS_FIRST,
    VM_COUNTER_BYTES,
    VM_COUNTER_NAME,
    VM_COUNTER_VALUE,
    VM_NMETHOD_METADATA,
    VM_NMETHOD_DEPENDENCIES,
    VM_NMETHOD_IMMUTABLE_DATA,
    VM_BLOB_MUTABLE_DATA,
    VM_BLOB_RELOCATION_BYTES,
    VM_FIELD_COUNT,
} VmFieldId;

typedef struct VmField {
    uint64_t place; // an offset, the address of a static field, or the size of a type
    uint32_t bytes; // 0 if this JVM lacks it
} VmField;

typedef struct VmRange {
    uint64_t start;
    uint64_t end;
} VmRange;

static inline bool vm_range_has(VmRange range, uint64_t address)
{
    return range.start <= address && address < range.end;
}

typedef struct VmDescription {
    VmField fields[VM_FIELD_COUNT];
    uint32_t version; // 17 for Java 17
    VmRange code;     // all that the JVM generates
    VmRange interpreter;
    VmRange method_entries; // the interpreter's code that builds frames
    VmRange returns;        // and that takes them down
    uint64_t call_stub_return;
    uint64_t unloaded_classes; // where they are counted; 0 with -XX:-UsePerfData
    uint64_t routines;         // where their list is anchored; 0 in a stripped library
} VmDescription;

enum { VM_LINE_BYTES = 512, VM_LINES = 61 };

// It keeps what it read, since fields lie close together, so it serves one piece of work.
typedef struct VmReader {
    int memory;
    const VmDescription *description;
    bool has_ended; // the process
    uint64_t line_ends[VM_LINES];
    char lines[VM_LINES][VM_LINE_BYTES];
} VmReader;

void vm_reader_start(VmReader *reader, int memory, const VmDescription *description);

bool vm_read(VmReader *reader, uint64_t address, void *out, size_t bytes);
// An unsigned number of up to 8 bytes.
uint64_t vm_number(VmReader *reader, uint64_t address, size_t bytes);
uint64_t vm_word(VmReader *reader, uint64_t address);
// As much of a C string as fits.
void vm_string(VmReader *reader, uint64_t address, char *text, size_t capacity);

uint64_t vm_place(const VmReader *reader, VmFieldId field);
// With an `object` of 0, a static field.
uint64_t vm_field(VmReader *reader, uint64_t object, VmFieldId field);
// A field that points into `object`: some releases keep an address, and others an offset.
uint64_t vm_inner_address(VmReader *reader, uint64_t object, VmFieldId field);

// Takes a number of HotSpot's compressed streams, and moves the address past it.
uint32_t vm_take_packed(VmReader *reader, uint64_t *address);

enum { MOST_VM_WITNESSES = 8 };

// Memory that stays the same for as long as what was concluded from it is true.
typedef struct VmWitnesses {
    uint32_t count;
    struct {
        uint64_t address;
        uint64_t bytes;
        uint64_t hash;
    } items[MOST_VM_WITNESSES];
} VmWitnesses;

void vm_witness(VmReader *reader, VmWitnesses *witnesses, uint64_t address, size_t bytes);
// Reads a field that is also a witness.
uint64_t vm_witnessed_field(VmReader *reader, VmWitnesses *witnesses, uint64_t object,
                            VmFieldId field);
bool vm_witnesses_agree(VmReader *reader, const VmWitnesses *witnesses);
