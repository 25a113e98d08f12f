// Every instruction of arm64 is one word, and the liked shows in a few bits.
#include "collectors/probes/code/instruction.h"

#include <endian.h>

enum { WORD_BYTES = 4, NOP_WORD = 0xd503201f };

typedef struct Pattern {
    uint32_t mask;
    uint32_t value;
    ControlFlow flow;
    uint8_t distance_shift; // of the field that holds a distance in words
    uint8_t distance_bits;
    bool is_unsteppable;
} Pattern;

// The first that fits holds.
static const Pattern patterns[] = {
    {0xfc000000, 0x14000000, FLOW_JUMP, 0, 26},                    // b
    {0xfc000000, 0x94000000, FLOW_CALL, 0, 26},                    // bl
    {0xff000000, 0x54000000, FLOW_BRANCH, 5, 19},                  // b.cond
    {0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19},                  // cbz, cbnz
    {0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14},                  // tbz, tbnz
    {0xfffffc1f, 0xd65f0000, FLOW_RETURN},                         // ret
    {0xfffffc1f, 0xd61f0000, FLOW_JUMP},                           // br
    {0xfffffc1f, 0xd63f0000, FLOW_CALL},                           // blr
    {0xfffffbff, 0xd65f0bff, FLOW_RETURN, .is_unsteppable = true}, // retaa, retab
    {0xfefff800, 0xd61f0800, FLOW_JUMP, .is_unsteppable = true},   // braa and the like
    {0xfefff800, 0xd63f0800, FLOW_CALL, .is_unsteppable = true},   // blraa and the like
    {0xffe0001f, 0xd4200000, FLOW_TRAP, .is_unsteppable = true},   // brk
    {0xffff0000, 0x00000000, FLOW_TRAP, .is_unsteppable = true},   // udf
    {0xff000000, 0xd4000000, FLOW_ONWARD, .is_unsteppable = true}, // svc
    {0x3f800000, 0x08000000, FLOW_ONWARD, .is_unsteppable = true}, // exclusive loads and stores
    {0x3b000000, 0x18000000, FLOW_ONWARD, 5, 19},                  // ldr of a literal
    {0, 0, FLOW_ONWARD},
};

static uint64_t address_in(uint32_t word, const Pattern *pattern, uint64_t address)
{
    if (pattern->distance_bits == 0) {
        return 0;
    }
    const uint64_t sign = UINT64_C(1) << (pattern->distance_bits - 1);
    const uint64_t field = (word >> pattern->distance_shift) & (2 * sign - 1);
    return address + ((field ^ sign) - sign) * WORD_BYTES;
}

bool instruction_decode_arm(Span code, uint64_t address, Instruction *instruction)
{
    uint32_t word = 0;
    if (code.length < WORD_BYTES || address % WORD_BYTES != 0) {
        return false;
    }
    memcpy(&word, code.bytes, sizeof word);
    word = le32toh(word);
    const Pattern *pattern = patterns;
    while ((word & pattern->mask) != pattern->value) {
        pattern++;
    }
    const uint64_t named = address_in(word, pattern, address);
    // None can be passed: a breakpoint after an exclusive load makes its store fail for ever.
    *instruction = (Instruction){
        .address = address,
        .bytes = WORD_BYTES,
        .flow = pattern->flow,
        .target = pattern->flow != FLOW_ONWARD ? named : 0,
        .reference = pattern->flow == FLOW_ONWARD ? named : 0,
        .takes_breakpoint = !pattern->is_unsteppable,
        .is_padding = word == NOP_WORD || word == 0,
    };
    return true;
}
