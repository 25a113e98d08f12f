#include "collectors/probes/code/code.h"

#include <dwarf.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_PASSED_INSTRUCTIONS = 16 };

// The stack pointer's DWARF number, and how far the frame's address is from it at an entry.
static const struct {
    uint64_t stack_register;
    uint64_t entry_offset;
} frame_origins[] = {[X86_64] = {7, 8}, [X86_32] = {4, 4}, [ARM_64] = {31, 0}};

static bool choose_instruction_set(Code *code, const char *path, Error *error)
{
    const GElf_Half machine = code->file.header.e_machine;
    if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64) {
        return fail(error, "%s is not for x86 or arm64, whose instructions usetop can read", path);
    }
    code->set = machine == EM_AARCH64 ? ARM_64 : machine == EM_386 ? X86_32 : X86_64;
#ifndef HAVE_ZYDIS
    if (code->set != ARM_64) {
        return fail(error, "functions need Zydis on x86, and usetop was built without it");
    }
#endif
    return true;
}

static bool has_shadow_stack(pid_t id)
{
    Buffer status = {};
    Span features = {};
    const bool has_one = id != 0 && process_file_read(id, "status", &status) &&
                         span_find_line(buffer_span(&status), "x86_Thread_features:", &features) &&
                         span_starts_with(span_trim(features), "shstk");
    buffer_free(&status);
    return has_one;
}

bool code_open(Code *code, const ProgramFile *file, Error *error)
{
    *code = (Code){.spares_calls = has_shadow_stack(file->pid)};
    if (!elf_file_open(&code->file, file->descriptor, file->path, error)) {
        return false;
    }
    if (!choose_instruction_set(code, file->path, error)) {
        elf_file_close(&code->file);
        return false;
    }
    code->is_go = elf_file_is_go(&code->file);
    code->frames = dwarf_getcfi_elf(code->file.elf);
    ImageSymbols symbols = {};
    image_symbols_read(&symbols, &code->file, &(ImagePlace){file->pid, file->path});
    code->functions = symbols.functions;
    free(symbols.variables.items);
    return true;
}

void code_close(Code *code)
{
    symbol_table_free(&code->functions);
    dwarf_cfi_end(code->frames);
    elf_file_close(&code->file);
}

bool code_decode(const Code *code, uint64_t address, Instruction *instruction)
{
    char bytes[LONGEST_INSTRUCTION_BYTES];
    const uint64_t offset = elf_file_offset_of(&code->file, address, PF_X);
    const ssize_t count =
        offset != 0 ? pread(code->file.descriptor, bytes, sizeof bytes, (off_t)offset) : 0;
    const Span start = {bytes, (size_t)MAX(count, 0)};
    const bool is_valid = code->set == ARM_64
                              ? instruction_decode_arm(start, address, instruction)
                              : instruction_decode_x86(start, address, code->set, instruction);
    if (is_valid && code->spares_calls && instruction->flow == FLOW_CALL) {
        instruction->takes_breakpoint = false;
    }
    return is_valid;
}

// A function without a size reaches as far as its unwinding information.
static uint64_t end_by_frames(const Code *code, const Symbol *function)
{
    uint64_t end = function->start;
    for (Dwarf_Frame *frame = NULL; symbol_table_find(&code->functions, end) == function &&
                                    dwarf_cfi_addrframe(code->frames, end, &frame) == 0;) {
        Dwarf_Addr row_end = 0;
        dwarf_frame_info(frame, NULL, &row_end, NULL);
        free(frame);
        end = MAX(row_end, end + 1);
    }
    return end;
}

bool code_range_at(const Code *code, uint64_t address, CodeRange *range)
{
    const Symbol *function = symbol_table_find(&code->functions, address);
    if (function == NULL) {
        return false;
    }
    *range = (CodeRange){
        .start = function->start,
        .end =
            function->bytes > 0 ? function->start + function->bytes : end_by_frames(code, function),
        .name = symbol_name(&code->functions, function),
    };
    return code_range_holds(range, address);
}

bool code_range_is_stubs(const CodeRange *range)
{
    return strcmp(range->name, LINKAGE_STUBS_NAME) == 0;
}

bool code_is_in_frame(const Code *code, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(code->frames, address, &frame) != 0) {
        return false;
    }
    Dwarf_Op *rule = NULL;
    size_t count = 0;
    const bool is_in_frame = dwarf_frame_cfa(frame, &rule, &count) == 0 && count > 0 &&
                             (count > 1 || rule->atom != DW_OP_bregx ||
                              rule->number != frame_origins[code->set].stack_register ||
                              rule->number2 != frame_origins[code->set].entry_offset);
    free(frame);
    return is_in_frame;
}

uint64_t code_breakpoint_for(const Code *code, uint64_t address)
{
    Instruction instruction;
    for (int passed = 0;
         passed < MOST_PASSED_INSTRUCTIONS && code_decode(code, address, &instruction); passed++) {
        if (instruction.takes_breakpoint) {
            return address;
        }
        if (!instruction.can_be_passed) {
            break;
        }
        address = instruction_end(&instruction);
    }
    return 0;
}
