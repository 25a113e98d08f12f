#include "base/allocate.h"
#include "collectors/probes/code/instruction.h"
#include "tests/unit/support/expect.h"

#include <endian.h>

enum { HERE = 0x10000 };

TEST(arm_instructions_show_their_flow)
{
    static const struct {
        uint32_t word;
        ControlFlow flow;
        uint64_t target;
        bool takes_breakpoint;
    } cases[] = {
        {0xa9bf7bfd, FLOW_ONWARD, 0, true},        // stp x29, x30, [sp, -16]!
        {0x17ffffff, FLOW_JUMP, HERE - 4, true},   // b
        {0x94000010, FLOW_CALL, HERE + 64, true},  // bl
        {0x54ffffc1, FLOW_BRANCH, HERE - 8, true}, // b.ne
        {0xb4000040, FLOW_BRANCH, HERE + 8, true}, // cbz x0
        {0x3707ffe0, FLOW_BRANCH, HERE - 4, true}, // tbnz w0, 0
        {0xd65f03c0, FLOW_RETURN, 0, true},        // ret
        {0xd61f0200, FLOW_JUMP, 0, true},          // br x16
        {0xd63f0020, FLOW_CALL, 0, true},          // blr x1
        {0xd65f0bff, FLOW_RETURN, 0, false},       // retaa
        {0x885ffc20, FLOW_ONWARD, 0, false},       // ldaxr w0, [x1]
        {0xd4000001, FLOW_ONWARD, 0, false},       // svc 0
        {0xd4207d00, FLOW_TRAP, 0, false},         // brk 1000
    };
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        const uint32_t word = htole32(cases[index].word);
        Instruction read;
        assert_true(instruction_decode_arm((Span){(const char *)&word, sizeof word}, HERE, &read));
        assert_int_equal(read.flow, cases[index].flow);
        assert_int_equal(read.target, cases[index].target);
        assert_int_equal(read.takes_breakpoint, cases[index].takes_breakpoint);
    }
}

TEST(x86_instructions_that_the_kernel_would_spoil_take_no_breakpoint)
{
#ifndef HAVE_ZYDIS
    skip();
#endif
    static const struct {
        const char *bytes;
        bool takes_breakpoint;
    } cases[] = {
        {"\xf3\x0f\x1e\xfa", true},      // endbr64
        {"\xf3\xc3", true},              // rep ret
        {"\xc5\xf8\x77", false},         // vzeroupper, with the opcode of ja
        {"\xc4\xe2\x7d\x78\xc1", false}, // vpbroadcastb, with that of js
        {"\x49\x90", false},             // xchg r8, rax
        {"\x0f\x1f\x44\x01\x01", false}, // a NOP of five bytes
        {"\xf0\xff\x07", false},         // lock inc
        {"\x3e\xff\xe0", false},         // notrack jmp
        {"\x0f\x05", false},             // syscall
        {"\x9c", false},                 // pushf
    };
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        Instruction read;
        assert_true(instruction_decode_x86(span_of(cases[index].bytes), HERE, X86_64, &read));
        assert_int_equal(read.bytes, strlen(cases[index].bytes));
        assert_int_equal(read.takes_breakpoint, cases[index].takes_breakpoint);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arm_instructions_show_their_flow),
        cmocka_unit_test(x86_instructions_that_the_kernel_would_spoil_take_no_breakpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
