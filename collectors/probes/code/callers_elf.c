#include "collectors/probes/code/callers.h"

#include <endian.h>
#include <stdlib.h>

enum {
    X86_CALL = 0xe8,
    X86_CALL_BY_SLOT = 0x15, // after 0xff
    X86_CALL_BYTES = 5,
    ARM_CALL_BYTES = 4,
    LONGEST_STUB_INSTRUCTIONS = 2,
};

typedef struct CallerSearch {
    const Code *code;
    Addresses callees;
    size_t most;
    Steps *calls;
} CallerSearch;

static void find_slots_in(Elf *elf, Elf_Scn *section, const char *symbol, Addresses *slots)
{
    GElf_Shdr header;
    GElf_Shdr table_header;
    if (gelf_getshdr(section, &header) == NULL || header.sh_type != SHT_RELA ||
        gelf_getshdr(elf_getscn(elf, header.sh_link), &table_header) == NULL) {
        return;
    }
    Elf_Data *relocations = elf_getdata(section, NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(relocations, index, &relocation) != NULL; index++) {
        GElf_Sym entry;
        const char *name = gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &entry) != NULL
                               ? elf_strptr(elf, table_header.sh_link, entry.st_name)
                               : NULL;
        if (name != NULL && strcmp(name, symbol) == 0) {
            ARRAY_PUSH(slots, relocation.r_offset);
        }
    }
}

void linkage_slots_find(const ElfFile *file, const char *symbol, Addresses *slots)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) != NULL;) {
        find_slots_in(file->elf, section, symbol, slots);
    }
}

bool call_ending_at(const Code *code, uint64_t address, Instruction *call)
{
    CodeRange caller;
    Steps steps = {};
    const bool is_read = code_range_at(code, address - 1, &caller) &&
                         body_read(code, caller.start, &steps, &(Error){});
    bool is_found = false;
    for (size_t index = 0; is_read && !is_found && index < steps.count; index++) {
        *call = steps.items[index].instruction;
        is_found = call->flow == FLOW_CALL && instruction_end(call) == address;
    }
    free(steps.items);
    // A call that ends its function never returns.
    return is_found && address < caller.end;
}

static bool is_callee(const CallerSearch *search, uint64_t address)
{
    for (size_t index = 0; index < search->callees.count; index++) {
        if (search->callees.items[index] == address) {
            return true;
        }
    }
    return false;
}

static bool leads_to_callee(const CallerSearch *search, uint64_t target)
{
    if (is_callee(search, target)) {
        return true;
    }
    const Symbol *symbol = symbol_table_find(&search->code->functions, target);
    if (symbol == NULL ||
        strcmp(symbol_name(&search->code->functions, symbol), LINKAGE_STUBS_NAME) != 0) {
        return false;
    }
    Instruction step;
    for (int count = 0;
         count < LONGEST_STUB_INSTRUCTIONS && code_decode(search->code, target, &step); count++) {
        if (step.flow == FLOW_JUMP) {
            return is_callee(search, step.reference);
        }
        target = instruction_end(&step);
    }
    return false;
}

// What these bytes would call, if they were the end of a call; or 0. It only spares decoding.
static uint64_t apparent_target(InstructionSet set, Span code, uint64_t address, uint64_t *end)
{
    if (set == ARM_64) {
        Instruction call = {};
        *end = address + ARM_CALL_BYTES;
        return instruction_decode_arm(code, address, &call) && call.flow == FLOW_CALL ? call.target
                                                                                      : 0;
    }
    const uint8_t opcode = (uint8_t)code.bytes[0];
    if (code.length < X86_CALL_BYTES || (opcode != X86_CALL && opcode != X86_CALL_BY_SLOT)) {
        return 0;
    }
    uint32_t distance = 0;
    memcpy(&distance, code.bytes + 1, sizeof distance);
    *end = address + X86_CALL_BYTES;
    return *end + (uint64_t)(int64_t)(int32_t)le32toh(distance);
}

static void search_segment(const CallerSearch *search, const GElf_Phdr *segment)
{
    const Elf_Data *data = elf_getdata_rawchunk(search->code->file.elf, (int64_t)segment->p_offset,
                                                (size_t)segment->p_filesz, ELF_T_BYTE);
    for (size_t at = 0; data != NULL && at < data->d_size && search->calls->count < search->most;
         at++) {
        const Span rest = {(const char *)data->d_buf + at, data->d_size - at};
        uint64_t end = 0;
        const uint64_t target =
            apparent_target(search->code->set, rest, segment->p_vaddr + at, &end);
        CodeStep call = {STEP_CALL};
        if (target != 0 && leads_to_callee(search, target) &&
            call_ending_at(search->code, end, &call.instruction)) {
            ARRAY_PUSH(search->calls, call);
        }
    }
}

void callers_find(const Code *code, const Addresses *callees, size_t most, Steps *calls)
{
    const CallerSearch search = {code, *callees, most, calls};
    for (size_t index = 0; index < code->file.segments.count; index++) {
        if ((code->file.segments.items[index].p_flags & PF_X) != 0) {
            search_segment(&search, &code->file.segments.items[index]);
        }
    }
}
