#include "collectors/probes/runtimes/hotspot/code_heap.h"

#include "base/span.h"
#include "collectors/probes/runtimes/hotspot/interpreter.h"
#include "collectors/probes/runtimes/hotspot/trust.h"

#include <sys/param.h>

enum {
    MOST_HEAPS = 8,
    MOST_SEGMENT_SHIFT = 16,
    MOST_ROUTINES = 2000,
    MOST_HOPS = 16384,
    FREE_SEGMENT = 0xff,
    MOST_FRAME_WORDS = 1 << 17,
    CALL_STUB_REACH_BYTES = 256,
};

// A heap has a byte for each segment, which says how far to go back towards its block's first.
static uint64_t block_in_heap(VmReader *reader, uint64_t heap, uint64_t pc)
{
    const uint64_t memory = heap + vm_place(reader, VM_HEAP_MEMORY);
    const VmRange range = {vm_field(reader, memory, VM_SPACE_START),
                           vm_field(reader, memory, VM_SPACE_END)};
    const uint64_t shift = vm_field(reader, heap, VM_HEAP_SEGMENT_SHIFT);
    if (!vm_range_has(range, pc) || shift > MOST_SEGMENT_SHIFT) {
        return 0;
    }
    const uint64_t map =
        vm_field(reader, heap + vm_place(reader, VM_HEAP_SEGMENT_MAP), VM_SPACE_START);
    uint64_t segment = (pc - range.start) >> shift;
    for (int hop = 0; hop < MOST_HOPS; hop++) {
        const uint64_t distance = vm_number(reader, map + segment, 1);
        if (distance == 0) {
            return range.start + (segment << shift);
        }
        if (distance == FREE_SEGMENT || distance > segment) {
            break;
        }
        segment -= distance;
    }
    return 0;
}

// Empty where the code has been freed.
static VmRange blob_at(VmReader *reader, uint64_t pc, VmWitnesses *witnesses)
{
    const uint64_t heaps = vm_field(reader, 0, VM_CODE_HEAPS);
    const uint64_t count = MIN(vm_field(reader, heaps, VM_ARRAY_LENGTH), (uint64_t)MOST_HEAPS);
    const uint64_t items = vm_field(reader, heaps, VM_ARRAY_ITEMS);
    uint64_t block = 0;
    for (uint64_t index = 0; index < count && block == 0; index++) {
        block = block_in_heap(reader, vm_word(reader, items + index * sizeof items), pc);
    }
    if (block == 0 || vm_field(reader, block, VM_BLOCK_IS_USED) == 0) {
        return (VmRange){};
    }
    const uint64_t blob = block + vm_place(reader, VM_SIZE_OF_BLOCK);
    vm_witness(reader, witnesses, block, (size_t)(blob - block));
    return (VmRange){blob, blob + vm_witnessed_field(reader, witnesses, blob, VM_BLOB_BYTES)};
}

static JavaCodeKind kind_of(const VmDescription *description, const JavaCodeQuery *query)
{
    const VmRange call_stub = {description->call_stub_return - CALL_STUB_REACH_BYTES,
                               description->call_stub_return + CALL_STUB_REACH_BYTES};
    const Span name = span_of(query->blob_name);
    if (span_ends_with(name, "nmethod")) {
        return JAVA_COMPILED;
    }
    if (vm_range_has(description->interpreter, query->pc)) {
        return JAVA_INTERPRETER;
    }
    if (vm_range_has(call_stub, query->pc)) {
        return JAVA_CALL_STUB;
    }
    if (span_starts_with(name, "StubRoutines (continuation")) {
        return JAVA_THAW;
    }
    return span_ends_with(name, "adapters") ? JAVA_ADAPTER : JAVA_STUB;
}

// One blob holds many routines, such as those that copy arrays. Their list is not among the
// described structures, so an entry counts only if its range makes sense.
static void name_routine(VmReader *reader, JavaCodeQuery *query)
{
    struct {
        uint64_t next, group, name;
        VmRange code;
    } routine = {vm_word(reader, reader->description->routines)};
    for (int count = 0;
         count < MOST_ROUTINES && vm_read(reader, routine.next, &routine, sizeof routine);
         count++) {
        if (vm_range_has(routine.code, query->pc) &&
            vm_range_has(query->place.blob, routine.code.start) &&
            vm_range_has(query->place.blob, routine.code.end - 1)) {
            vm_string(reader, routine.name, query->blob_name, sizeof query->blob_name);
            return;
        }
    }
}

static bool name_scopes(VmReader *reader, const JavaScopes *scopes, JavaCodeQuery *query)
{
    for (size_t level = 0; level < scopes->count; level++) {
        const JavaScope *scope = &scopes->items[level];
        if (!java_method_name(reader, scope->method, &query->methods[level], &(VmWitnesses){})) {
            return false;
        }
        JavaLine lines[MOST_JAVA_LINES];
        const size_t count = scope->bytecode_index != UNKNOWN_BYTECODE
                                 ? java_method_lines(reader, scope->method, lines)
                                 : 0;
        query->lines[level] = java_line_of(lines, count, scope->bytecode_index);
    }
    query->method_count = scopes->count;
    return true;
}

// Where it has no address, the offset is from the start of the code.
static uint64_t verified_entry_of(VmReader *reader, uint64_t nmethod)
{
    const uint64_t code = vm_inner_address(reader, nmethod, VM_BLOB_CODE);
    const uint64_t entry = vm_field(reader, nmethod, VM_NMETHOD_VERIFIED_ENTRY);
    return entry < code ? code + entry : entry;
}

static bool describe_method(VmReader *reader, JavaCodeQuery *query)
{
    JavaPlace *place = &query->place;
    const uint64_t nmethod = place->blob.start;
    const uint64_t pc = query->pc;
    vm_witnessed_field(reader, &query->witnesses, nmethod, VM_NMETHOD_COMPILE_ID);
    if (place->state == JAVA_FRAME_WHOLE && pc <= verified_entry_of(reader, nmethod)) {
        place->state = JAVA_FRAME_ABSENT;
    }
    place->is_deoptimized =
        pc == vm_inner_address(reader, nmethod, VM_NMETHOD_DEOPT_HANDLER) ||
        pc == vm_inner_address(reader, nmethod, VM_NMETHOD_DEOPT_HANDLE_HANDLER);
    place->original_pc_offset = (uint32_t)vm_field(reader, nmethod, VM_NMETHOD_ORIGINAL_PC);
    place->can_be_returned_to |= place->is_deoptimized;

    JavaScopes scopes = {};
    if (place->state == JAVA_FRAME_WHOLE && !place->is_deoptimized) {
        // A thread that stops at a poll returns to it.
        place->can_be_returned_to |= java_scopes_at(reader, nmethod, pc, &scopes);
    }
    place->is_in_bare_loop = scopes.is_in_bare_loop;
    const uint64_t method = vm_field(reader, nmethod, VM_NMETHOD_METHOD);
    if (scopes.count == 0 || scopes.items[0].method != method) {
        scopes = (JavaScopes){{{method, UNKNOWN_BYTECODE}}, 1};
    }
    return name_scopes(reader, &scopes, query);
}

static bool describe(VmReader *reader, JavaCodeQuery *query)
{
    JavaPlace *place = &query->place;
    const uint64_t pc = query->pc;
    place->blob = blob_at(reader, pc, &query->witnesses);
    if (!vm_range_has(place->blob, pc)) {
        return false;
    }
    const uint64_t blob = place->blob.start;
    vm_string(reader, vm_witnessed_field(reader, &query->witnesses, blob, VM_BLOB_NAME),
              query->blob_name, sizeof query->blob_name);
    place->kind = kind_of(reader->description, query);
    if (span_starts_with(span_of(query->blob_name), "StubRoutines")) {
        name_routine(reader, query);
    }
    const bool follows_call = machine_follows_call(reader, pc, &place->callee);
    // These two are returned to without having made a call.
    place->can_be_returned_to =
        follows_call || place->kind == JAVA_INTERPRETER || place->kind == JAVA_THAW;
    if (place->kind == JAVA_THAW && !follows_call && !query->was_interrupted) {
        strcpy(query->blob_name, "[frames on the heap]");
    }
    const uint64_t words = vm_field(reader, blob, VM_BLOB_FRAME_WORDS);
    place->frame_bytes = words <= MOST_FRAME_WORDS ? (uint32_t)(words * sizeof words) : 0;
    if (place->kind == JAVA_INTERPRETER) {
        place->state = interpreter_frame_state(reader, pc);
    } else if (query->was_interrupted) {
        place->state = machine_frame_state(reader, pc,
                                           vm_inner_address(reader, blob, VM_BLOB_CODE) +
                                               vm_field(reader, blob, VM_BLOB_FRAME_COMPLETE));
    }
    return query->blob_name[0] != '\0' &&
           (place->kind != JAVA_COMPILED || describe_method(reader, query));
}

void java_code_look_up(int memory, void *message)
{
    JavaCodeQuery *query = message;
    VmReader reader;
    vm_reader_start(&reader, memory, &query->description);
    if (describe(&reader, query)) {
        // It may have been replaced meanwhile.
        vm_reader_start(&reader, memory, &query->description);
        query->is_found = vm_witnesses_agree(&reader, &query->witnesses);
        query->unloaded_classes = vm_unloaded_classes(&reader);
    }
}
