#include "collectors/probes/code/body.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_PARTS = 64, MOST_PART_BYTES = 16 << 20 };

typedef enum ByteRole : uint8_t { UNREAD, START, INSIDE } ByteRole;

typedef struct CodePart {
    CodeRange range;
    ByteRole *marks; // one for each byte
} CodePart;

typedef struct BodyReader {
    const Code *code;
    uint64_t entry;
    uint64_t entry_breakpoint;
    CodePart parts[MOST_PARTS]; // the first holds the entry
    size_t part_count;
    ARRAY_OF(uint64_t) pending;
    ARRAY_OF(Instruction) referring;
    bool has_computed_jump;
    bool has_call;
    Steps *steps;
    Error *error;
} BodyReader;

static const CodePart *part_at(const BodyReader *reader, uint64_t address)
{
    for (size_t index = 0; index < reader->part_count; index++) {
        if (code_range_holds(&reader->parts[index].range, address)) {
            return &reader->parts[index];
        }
    }
    return NULL;
}

static ByteRole *mark_at(const CodePart *part, uint64_t address)
{
    return &part->marks[address - part->range.start];
}

static bool enter_part(BodyReader *reader, const CodeRange *range, uint64_t address)
{
    if (part_at(reader, address) == NULL) {
        if (reader->part_count == MOST_PARTS || range->end - range->start > MOST_PART_BYTES) {
            return fail(reader->error, "it is too large");
        }
        reader->parts[reader->part_count++] = (CodePart){
            *range, allocate_zeroed((size_t)(range->end - range->start), sizeof(ByteRole))};
    }
    ARRAY_PUSH(&reader->pending, address);
    return true;
}

static void add_step(BodyReader *reader, StepKind kind, const Instruction *instruction)
{
    const bool is_in_part = !code_range_holds(&reader->parts[0].range, instruction->address);
    ARRAY_PUSH(reader->steps, (CodeStep){kind, *instruction, is_in_part});
}

// Without symbols, a branch to the start of other code is most likely one to a cold part.
static bool is_tail_call(const BodyReader *reader, const Instruction *jump, const CodeRange *range)
{
    return jump->target == range->start && strstr(range->name, ".cold") == NULL &&
           (jump->flow == FLOW_JUMP || range->name[0] != '\0') &&
           !code_is_in_frame(reader->code, jump->address);
}

static bool follow_jump(BodyReader *reader, const Instruction *jump)
{
    CodeRange range;
    if (jump->target >= reader->entry && jump->target <= reader->entry_breakpoint) {
        add_step(reader, STEP_TAIL_CALL, jump);
        ARRAY_PUSH(&reader->pending, jump->target);
    } else if (part_at(reader, jump->target) != NULL) {
        ARRAY_PUSH(&reader->pending, jump->target);
    } else if (!code_range_at(reader->code, jump->target, &range) || code_range_is_stubs(&range)) {
        add_step(reader, STEP_UNKNOWN_JUMP, jump);
    } else if (is_tail_call(reader, jump, &range)) {
        add_step(reader, STEP_TAIL_CALL, jump);
    } else {
        return enter_part(reader, &range, jump->target);
    }
    return true;
}

static void follow_computed_jump(BodyReader *reader, const Instruction *jump,
                                 const Instruction *before)
{
    // One through a single slot of memory goes to another function.
    reader->has_computed_jump = reader->has_computed_jump || jump->reference == 0;
    if (!jump->is_switch && !before->sums_registers &&
        !code_is_in_frame(reader->code, jump->address)) {
        add_step(reader, STEP_UNKNOWN_JUMP, jump);
    }
}

// A call into its own function is a trick to get the address of the bytes that follow it.
static bool follow_call(BodyReader *reader, const Instruction *call)
{
    reader->has_call = true;
    add_step(reader, STEP_CALL, call);
    const CodePart *part = part_at(reader, call->target);
    return part == NULL || call->target == part->range.start ||
           call->target == instruction_end(call) ||
           fail(reader->error, "it calls into itself at %#" PRIx64, call->address);
}

static bool follow(BodyReader *reader, const Instruction *instruction, const Instruction *before)
{
    if (instruction->reference != 0) {
        ARRAY_PUSH(&reader->referring, *instruction);
    }
    if (instruction->flow == FLOW_CALL) {
        return follow_call(reader, instruction);
    }
    if (instruction->flow == FLOW_RETURN) {
        add_step(reader, STEP_RETURN, instruction);
    } else if (instruction->flow == FLOW_JUMP && instruction->target == 0) {
        follow_computed_jump(reader, instruction, before);
    } else if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH) {
        return follow_jump(reader, instruction);
    }
    return true;
}

static bool claim_bytes(const CodePart *part, const Instruction *instruction)
{
    if (instruction_end(instruction) > part->range.end) {
        return false;
    }
    ByteRole *marks = mark_at(part, instruction->address);
    const size_t starts = instruction->has_lock_prefix ? 2 : 1;
    if (starts == 2 && marks[1] == START) {
        marks[0] = START;
        return true;
    }
    for (size_t index = 0; index < instruction->bytes; index++) {
        if (marks[index] != UNREAD) {
            return false;
        }
        marks[index] = index < starts ? START : INSIDE;
    }
    return true;
}

// Assembly may run on into the next function, over the padding between them.
static bool run_on(BodyReader *reader, uint64_t address)
{
    CodeRange range;
    for (Instruction padding; !code_range_at(reader->code, address, &range);
         address = instruction_end(&padding)) {
        if (!code_decode(reader->code, address, &padding) || !padding.is_padding ||
            padding.flow != FLOW_ONWARD) {
            return true;
        }
    }
    return enter_part(reader, &range, address);
}

// Reads until the flow turns away, or meets what was read before.
static bool read_from(BodyReader *reader, uint64_t address)
{
    const CodePart *part = part_at(reader, address);
    Instruction before = {.flow = FLOW_TRAP}; // the last that was no padding
    while (address < part->range.end && *mark_at(part, address) != START) {
        Instruction instruction;
        if (!code_decode(reader->code, address, &instruction) || !claim_bytes(part, &instruction)) {
            return fail(reader->error, "its bytes at %#" PRIx64 " may be no instruction", address);
        }
        if (!follow(reader, &instruction, &before)) {
            return false;
        }
        if (instruction.flow >= FLOW_JUMP) {
            return true;
        }
        before = instruction.is_padding ? before : instruction;
        address = instruction_end(&instruction);
    }
    const bool goes_on = before.flow == FLOW_ONWARD || before.flow == FLOW_BRANCH;
    return address < part->range.end || !goes_on || run_on(reader, address);
}

static bool read_pending(BodyReader *reader)
{
    while (reader->pending.count > 0) {
        if (!read_from(reader, reader->pending.items[--reader->pending.count])) {
            return false;
        }
    }
    return true;
}

static bool refers_to_gap(const BodyReader *reader)
{
    for (size_t index = 0; index < reader->referring.count; index++) {
        const uint64_t address = reader->referring.items[index].reference;
        const CodePart *part = part_at(reader, address);
        if (part != NULL && *mark_at(part, address) == UNREAD) {
            return true;
        }
    }
    return false;
}

// Without a computed jump, or a call that can throw, nothing leads there.
static bool read_gaps(BodyReader *reader)
{
    if (!reader->has_computed_jump && (!reader->has_call || refers_to_gap(reader))) {
        return true;
    }
    for (const CodePart *part = reader->parts; part < reader->parts + reader->part_count; part++) {
        for (uint64_t address = part->range.start; address < part->range.end; address++) {
            if (*mark_at(part, address) == UNREAD &&
                !(read_from(reader, address) && read_pending(reader))) {
                return false;
            }
        }
    }
    return true;
}

// To take the address of an instruction is usual: for a label, a callback or a return.
static bool check_references(const BodyReader *reader)
{
    for (size_t index = 0; index < reader->referring.count; index++) {
        const Instruction *user = &reader->referring.items[index];
        const CodePart *part = part_at(reader, user->reference);
        const ByteRole mark = part != NULL ? *mark_at(part, user->reference) : UNREAD;
        if (mark == INSIDE || (mark == START && !user->only_points)) {
            return fail(reader->error, "it has data among its instructions, at %#" PRIx64,
                        user->reference);
        }
    }
    return true;
}

bool body_read(const Code *code, uint64_t entry, Steps *steps, Error *error)
{
    CodeRange range;
    if (!code_range_at(code, entry, &range)) {
        return fail(error, "its size is unknown");
    }
    BodyReader reader = {code, entry, code_breakpoint_for(code, entry), .steps = steps,
                         .error = error};
    const bool is_read = enter_part(&reader, &range, entry) && read_pending(&reader) &&
                         read_gaps(&reader) && check_references(&reader);
    for (size_t index = 0; index < reader.part_count; index++) {
        free(reader.parts[index].marks);
    }
    free(reader.pending.items);
    free(reader.referring.items);
    return is_read;
}
