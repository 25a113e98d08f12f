#include "collectors/probes/runtimes/hotspot/scopes.h"

#include "collectors/probes/runtimes/hotspot/machine.h"

#include <string.h>
#include <sys/param.h>

enum {
    MOST_RECORDS = 1 << 20,
    DEEPEST_INLINING = 256,
    LONGEST_LOOP_BYTES = 2048,
    MOST_RECORDS_IN_LOOP = 16,
};

// The records are PcDescs in the order of their addresses. The first and the last only mark the
// ends.
typedef struct DebugRecords {
    VmReader *reader;
    uint64_t code;
    uint64_t first;
    uint64_t count;
    uint64_t scopes;
    uint64_t metadata;
} DebugRecords;

// From Java 25 on they lie outside the code heap.
static DebugRecords records_of(VmReader *reader, uint64_t nmethod)
{
    DebugRecords records = {reader, vm_inner_address(reader, nmethod, VM_BLOB_CODE)};
    const uint64_t immutable = vm_field(reader, nmethod, VM_NMETHOD_IMMUTABLE_DATA);
    uint64_t end = 0;
    if (reader->description->fields[VM_NMETHOD_IMMUTABLE_DATA].bytes != 0) {
        records.first = immutable + vm_field(reader, nmethod, VM_NMETHOD_PCS);
        end = records.scopes = immutable + vm_field(reader, nmethod, VM_NMETHOD_SCOPES);
        records.metadata = vm_field(reader, nmethod, VM_BLOB_MUTABLE_DATA) +
                           vm_field(reader, nmethod, VM_BLOB_RELOCATION_BYTES);
    } else {
        records.first = vm_inner_address(reader, nmethod, VM_NMETHOD_PCS);
        end = vm_inner_address(reader, nmethod, VM_NMETHOD_DEPENDENCIES);
        records.scopes = vm_inner_address(reader, nmethod, VM_NMETHOD_SCOPES);
        records.metadata = vm_inner_address(reader, nmethod, VM_NMETHOD_METADATA);
    }
    const uint64_t count = (end - records.first) / vm_place(reader, VM_SIZE_OF_PC);
    records.count = count <= MOST_RECORDS ? count : 0;
    return records;
}

static uint64_t record_field(const DebugRecords *records, uint64_t index, VmFieldId field)
{
    const uint64_t record = records->first + index * vm_place(records->reader, VM_SIZE_OF_PC);
    return index < records->count ? vm_field(records->reader, record, field) : 0;
}

static uint64_t pc_of(const DebugRecords *records, uint64_t index)
{
    return records->code + (uint64_t)(int32_t)record_field(records, index, VM_PC_OFFSET);
}

// The first record at `pc` or after it.
static uint64_t record_from(const DebugRecords *records, uint64_t pc)
{
    uint64_t low = 0;
    uint64_t high = records->count;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (pc_of(records, middle) < pc) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Each scope gives its caller's, its method, its bytecode plus one, and at a safepoint its
// variables. Of too many, the innermost count for their caller.
static void read_scopes(const DebugRecords *records, uint64_t index, JavaScopes *scopes)
{
    VmReader *reader = records->reader;
    JavaScope innermost_first[DEEPEST_INLINING];
    size_t depth = 0;
    scopes->is_safepoint = false;
    uint64_t offset = record_field(records, index, VM_PC_SCOPE);
    for (; offset != 0 && depth < DEEPEST_INLINING; depth++) {
        uint64_t address = records->scopes + offset;
        offset = vm_take_packed(reader, &address);
        const uint64_t slot = vm_take_packed(reader, &address) - 1;
        innermost_first[depth].method = vm_word(reader, records->metadata + slot * sizeof slot);
        innermost_first[depth].bytecode_index = vm_take_packed(reader, &address) - 1;
        scopes->is_safepoint |= vm_take_packed(reader, &address) != 0;
    }
    scopes->count = offset == 0 ? MIN(depth, (size_t)MOST_JAVA_SCOPES) : 0;
    for (size_t level = 0; level < scopes->count; level++) {
        scopes->items[level] = innermost_first[depth - 1 - level];
    }
}

// Keeps the calls that the two share, and the method in which they part.
static void keep_shared(JavaScopes *scopes, const JavaScopes *other)
{
    size_t count = 0;
    for (bool is_same_call = true; is_same_call && count < MIN(scopes->count, other->count) &&
                                   scopes->items[count].method == other->items[count].method;
         count++) {
        is_same_call = scopes->items[count].bytecode_index == other->items[count].bytecode_index;
        if (!is_same_call) {
            scopes->items[count].bytecode_index = UNKNOWN_BYTECODE;
        }
    }
    scopes->count = count;
}

static void read_shared(const DebugRecords *records, uint64_t first, uint64_t past,
                        JavaScopes *scopes)
{
    read_scopes(records, first, scopes);
    for (uint64_t index = first + 1; index < past && scopes->count > 0; index++) {
        JavaScopes other;
        read_scopes(records, index, &other);
        keep_shared(scopes, &other);
    }
}

static bool has_poll(const DebugRecords *records, uint64_t first, uint64_t past)
{
    for (uint64_t index = first; index < past; index++) {
        if (machine_is_poll(records->reader, pc_of(records, index))) {
            return true;
        }
    }
    return false;
}

// A loop's poll belongs to the method that the loop is written in, and so does all of the loop.
// The records next to an instruction may be those of other loops.
static void read_loop(const DebugRecords *records, uint64_t pc, JavaScopes *scopes)
{
    const uint64_t next = record_from(records, pc);
    const uint64_t last = MIN(next + MOST_RECORDS_IN_LOOP / 2, records->count - 1);
    const uint64_t limit = MIN(pc + LONGEST_LOOP_BYTES, pc_of(records, last));
    uint64_t start = 0;
    for (uint64_t end = pc;
         end < limit && machine_pass_instruction(records->reader, &end, &start);) {
        if (start < records->code || start > pc) {
            continue;
        }
        const uint64_t first = record_from(records, start);
        const uint64_t past = record_from(records, end);
        scopes->is_in_bare_loop |= first == past;
        if (past - first <= MOST_RECORDS_IN_LOOP && has_poll(records, first, past)) {
            read_shared(records, first, past, scopes);
            scopes->is_in_bare_loop = false;
            return;
        }
    }
}

bool java_scopes_at(VmReader *reader, uint64_t nmethod, uint64_t pc, JavaScopes *scopes)
{
    const DebugRecords records = records_of(reader, nmethod);
    const uint64_t next = record_from(&records, pc);
    read_scopes(&records, next, scopes);
    const bool is_exact = scopes->count > 0 && pc_of(&records, next) == pc;
    // A record that is no safepoint covers all the instructions since the last.
    if (records.count == 0 || is_exact || (scopes->count > 0 && !scopes->is_safepoint)) {
        return is_exact;
    }
    read_shared(&records, next - 1, next + 1, scopes);
    JavaScopes loop = {};
    read_loop(&records, pc, &loop);
    if (loop.count > scopes->count) {
        *scopes = loop;
    }
    scopes->is_in_bare_loop = loop.is_in_bare_loop;
    return false;
}
