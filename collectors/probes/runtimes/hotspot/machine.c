#include "collectors/probes/runtimes/hotspot/machine.h"

#include "base/allocate.h"
#include "collectors/probes/code/instruction.h"

#include <sys/param.h>

#if defined __x86_64__

// The bytes before and from an instruction. A question mark stands for any.
typedef struct CodePattern {
    const char *before;
    const char *from;
    JavaFrameState state;
} CodePattern;

// clang-format off
static const CodePattern frame_patterns[] = {
    {"", "\x89\x84\x24??\xff\xff", JAVA_FRAME_ABSENT},                 // touching the stack's pages
    {"", "\x89\x84\x24??\xfe\xff", JAVA_FRAME_ABSENT},
    {"", "\x55", JAVA_FRAME_ABSENT},                                   // push rbp
    {"\x55", "\x48\x8b\xec", JAVA_FRAME_POINTER_SAVED},                // mov rbp, rsp
    {"\x55", "\x48?\xec", JAVA_FRAME_POINTER_SAVED},                   // sub rsp
    {"\x55\x48\x8b\xec", "", JAVA_FRAME_POINTER_SAVED},
    {"\x48\x81\xec????", "\x48\x89?\x24", JAVA_FRAME_EMPTY},           // sub rsp, and saving rbp
    {"\x48\x83\xec?", "\x48\x89\x2c\x24", JAVA_FRAME_EMPTY},
    {"", "\x5d", JAVA_FRAME_POINTER_SAVED},                            // pop rbp
    {"\x5d", "\x49\x3b", JAVA_FRAME_ABSENT},                           // the poll before a return
    {"\x5d", "\x4d\x8b", JAVA_FRAME_ABSENT},                           // the same in Java 11
    {"", "\x41\x85\x02\xc3", JAVA_FRAME_ABSENT},
    {"\x5d", "\xe9", JAVA_FRAME_ABSENT},                               // passing on an exception
    {"\xc9", "\x49?\x7f\x08", JAVA_FRAME_ABSENT},                      // leave, in a native wrapper
    {"", "\x0f\x87????\xc3", JAVA_FRAME_ABSENT},                       // a last branch, and ret
    {"", "\x0f\x85????\xc3", JAVA_FRAME_ABSENT},
    {"", "\xc3", JAVA_FRAME_ABSENT},
};
// clang-format on

static bool matches(VmReader *reader, uint64_t address, const char *pattern)
{
    for (; *pattern != '\0'; pattern++, address++) {
        if (*pattern != '?' && vm_number(reader, address, 1) != (uint8_t)*pattern) {
            return false;
        }
    }
    return true;
}

static bool follows(VmReader *reader, uint64_t pc, const char *pattern)
{
    return matches(reader, pc - strlen(pattern), pattern);
}

// A method's entry is overwritten when it is replaced, so only the instructions nearby count.
JavaFrameState machine_frame_state(VmReader *reader, uint64_t pc, uint64_t)
{
    for (size_t index = 0; index < LENGTH_OF(frame_patterns); index++) {
        const CodePattern *pattern = &frame_patterns[index];
        if (matches(reader, pc, pattern->from) && follows(reader, pc, pattern->before)) {
            return pattern->state;
        }
    }
    return JAVA_FRAME_WHOLE;
}

// The entries of some built-in methods never make a frame.
JavaFrameState machine_entry_state(VmReader *reader, VmRange entry, uint64_t pc)
{
    enum { MOST_BYTES_BEFORE_FRAME = 1024 };
    const char *const frame_is_begun = "\x50\x55\x48\x8b\xec"; // push rax, push rbp, mov rbp, rsp
    const uint64_t last = MIN(pc, entry.start + MOST_BYTES_BEFORE_FRAME);
    for (uint64_t address = entry.start; address <= last; address++) {
        if (follows(reader, address, frame_is_begun)) {
            return JAVA_FRAME_WHOLE;
        }
    }
    return JAVA_FRAME_ABSENT;
}

bool machine_follows_call(VmReader *reader, uint64_t pc, uint64_t *callee)
{
    enum { CALL_REGISTER = 0xd0ff, ANY_REGISTER = 0x0700 };
    *callee = 0;
    if (follows(reader, pc, "\x49\xba????????\x41\xff\xd2")) { // mov r10, CALLEE, and call r10
        *callee = vm_word(reader, pc - 3 - sizeof(uint64_t));
    } else if (follows(reader, pc, "\xe8????")) {
        *callee = pc + (uint64_t)(int32_t)vm_number(reader, pc - sizeof(int32_t), sizeof(int32_t));
    }
    return *callee != 0 ||
           (vm_number(reader, pc - 2, 2) & ~(uint64_t)ANY_REGISTER) == CALL_REGISTER;
}

// test [REGISTER], eax
bool machine_is_poll(VmReader *reader, uint64_t pc)
{
    enum { LAST_PLAIN_OPERAND = 0x07, SHORT_OFFSET = 0x40 };
    pc += matches(reader, pc, "\x41");
    return matches(reader, pc, "\x85") &&
           (vm_number(reader, pc + 1, 1) & ~(uint64_t)SHORT_OFFSET) <= LAST_PLAIN_OPERAND;
}

static bool decode(Span code, uint64_t pc, Instruction *instruction)
{
    return instruction_decode_x86(code, pc, X86_64, instruction);
}

#else

JavaFrameState machine_frame_state(VmReader *, uint64_t pc, uint64_t frame_complete)
{
    return pc >= frame_complete ? JAVA_FRAME_WHOLE : JAVA_FRAME_UNKNOWN;
}

// The method is stored soon after the frame pointer is set.
JavaFrameState machine_entry_state(VmReader *, VmRange entry, uint64_t pc)
{
    enum { MOST_BYTES_BEFORE_FRAME = 384 };
    return pc - entry.start > MOST_BYTES_BEFORE_FRAME ? JAVA_FRAME_WHOLE : JAVA_FRAME_UNKNOWN;
}

static bool decode(Span code, uint64_t pc, Instruction *instruction)
{
    return instruction_decode_arm(code, pc, instruction);
}

bool machine_follows_call(VmReader *reader, uint64_t pc, uint64_t *callee)
{
    char code[sizeof(uint32_t)];
    Instruction call = {};
    const bool is_call = vm_read(reader, pc - sizeof code, code, sizeof code) &&
                         decode((Span){code, sizeof code}, pc - sizeof code, &call) &&
                         call.flow == FLOW_CALL;
    *callee = call.target;
    return is_call;
}

// ldr wzr, [REGISTER]
bool machine_is_poll(VmReader *reader, uint64_t pc)
{
    return (vm_number(reader, pc, sizeof(uint32_t)) & 0xfffffc1f) == 0xb940001f;
}

#endif

bool machine_pass_instruction(VmReader *reader, uint64_t *pc, uint64_t *jump_target)
{
    char code[LONGEST_INSTRUCTION_BYTES];
    Instruction instruction;
    if (!vm_read(reader, *pc, code, sizeof code) ||
        !decode((Span){code, sizeof code}, *pc, &instruction)) {
        return false;
    }
    const bool jumps = instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP;
    *jump_target = jumps ? instruction.target : 0;
    *pc = instruction_end(&instruction);
    return true;
}
