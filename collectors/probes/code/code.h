// The machine code of an ELF file. Addresses are those of the file. Only with elfutils.
#pragma once

#include "collectors/probes/code/instruction.h"
#include "collectors/probes/files/elf_file.h"
#include "collectors/probes/markers/files.h"
#include "collectors/probes/symbols/image_symbols.h"

typedef struct Code {
    ElfFile file;
    InstructionSet set;
    bool is_go;
    SymbolTable functions;
    Dwarf_CFI *frames; // NULL without .eh_frame
    // The kernel pushes a probed call's return address itself, and not on a shadow stack.
    bool spares_calls;
} Code;

typedef struct CodeRange {
    uint64_t start;
    uint64_t end;
    const char *name; // empty without a symbol
} CodeRange;

// The file has to stay open. After a failure there is nothing to close.
bool code_open(Code *code, const ProgramFile *file, Error *error);
void code_close(Code *code);

// Only an address at which an instruction is known to start gives a true one.
bool code_decode(const Code *code, uint64_t address, Instruction *instruction);

// The function, or the split-off part of one, that holds the address. False where that is unknown.
bool code_range_at(const Code *code, uint64_t address, CodeRange *range);
bool code_range_is_stubs(const CodeRange *range);

// Whether the function is known to have a frame on the stack there, and so not to be leaving.
bool code_is_in_frame(const Code *code, uint64_t address);

// Where a breakpoint finds what one at this instruction would: there, or a little further on.
// 0 where there is no such place.
uint64_t code_breakpoint_for(const Code *code, uint64_t address);

static inline bool code_range_holds(const CodeRange *range, uint64_t address)
{
    return address >= range->start && address < range->end;
}
