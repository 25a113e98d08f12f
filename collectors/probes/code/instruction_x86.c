#include "collectors/probes/code/instruction.h"

#ifdef HAVE_ZYDIS

#include <Zydis/Zydis.h>

enum { LOCK_PREFIX = 0xf0, NOP_OPCODE = 0x90 };

static ControlFlow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return FLOW_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_TRAP;
    default:
        return decoded->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_ONWARD;
    }
}

// Data that is taken for code soon comes to one of these. Two zero bytes are an addition.
static bool is_implausible(const ZydisDecodedInstruction *decoded, Span code)
{
    return (code.length >= 2 && code.bytes[0] == 0 && code.bytes[1] == 0) ||
           decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
           ((decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0 &&
            decoded->mnemonic != ZYDIS_MNEMONIC_HLT);
}

static bool has_refused_prefix(const ZydisDecodedInstruction *decoded)
{
    static const uint8_t refused[] = {LOCK_PREFIX, 0x26, 0x2e, 0x36, 0x3e};
    for (size_t index = 0; index < decoded->raw.prefix_count; index++) {
        if (memchr(refused, decoded->raw.prefixes[index].value, sizeof refused) != NULL) {
            return true;
        }
    }
    return false;
}

// The kernel picks what to emulate by the opcode's byte alone, and so takes some vector
// instructions for jumps and an exchange for a NOP. It may rewrite a long NOP as a call. The rest
// it steps through, with signals held back and a flag set that PUSHF would show.
static bool takes_breakpoint(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_WIDENOP:
        return false;
    default:
        break;
    }
    const bool is_one_byte_opcode = decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
    return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && !has_refused_prefix(decoded) &&
           (is_one_byte_opcode || decoded->opcode_map == ZYDIS_OPCODE_MAP_0F) &&
           !(is_one_byte_opcode && decoded->opcode == NOP_OPCODE && decoded->length > 1) &&
           decoded->mnemonic != ZYDIS_MNEMONIC_PUSHFQ && decoded->mnemonic != ZYDIS_MNEMONIC_PUSHFD;
}

static void take_operand(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                         Instruction *instruction)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
        ZydisCalcAbsoluteAddress(decoded, operand, instruction->address, &instruction->target);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
               operand->mem.base == ZYDIS_REGISTER_RIP) {
        ZydisCalcAbsoluteAddress(decoded, operand, instruction->address, &instruction->reference);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
               (operand->reg.value == ZYDIS_REGISTER_RSP ||
                operand->reg.value == ZYDIS_REGISTER_ESP) &&
               (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
        instruction->can_be_passed = false;
    }
}

bool instruction_decode_x86(Span code, uint64_t address, InstructionSet set,
                            Instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder,
                     set == X86_64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
                     set == X86_64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, code.bytes, code.length, &decoded, operands)) ||
        is_implausible(&decoded, code)) {
        return false;
    }
    const ControlFlow flow = flow_of(&decoded);
    *instruction = (Instruction){
        .address = address,
        .bytes = decoded.length,
        .flow = flow,
        .only_points = decoded.mnemonic == ZYDIS_MNEMONIC_LEA,
        .takes_breakpoint = flow != FLOW_TRAP && takes_breakpoint(&decoded),
        .can_be_passed = flow == FLOW_ONWARD,
        .is_padding =
            decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
        .has_lock_prefix = (uint8_t)code.bytes[0] == LOCK_PREFIX,
        .sums_registers = decoded.mnemonic == ZYDIS_MNEMONIC_ADD &&
                          operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                          operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                          operands[0].size == decoded.stack_width,
        .is_switch = (decoded.attributes & ZYDIS_ATTRIB_HAS_NOTRACK) != 0,
    };
    for (size_t index = 0; index < decoded.operand_count; index++) {
        take_operand(&decoded, &operands[index], instruction);
    }
    return true;
}

#else

bool instruction_decode_x86(Span, uint64_t, InstructionSet, Instruction *)
{
    return false;
}

#endif
