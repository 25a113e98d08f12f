// A kernel without cookies runs a uprobe's programs without preemption, so a place for each CPU
// does.
#include "collectors/probes/latency/trampoline.h"

#include <bpf/bpf.h>

// clang-format off
#define COPY(to, from) {BPF_ALU64 | BPF_MOV | BPF_X, to, from}
#define SET(to, number) {BPF_ALU64 | BPF_MOV | BPF_K, to, .imm = (number)}
#define ADD(to, number) {BPF_ALU64 | BPF_ADD | BPF_K, to, .imm = (number)}
#define SET_TO_MAP(to, map) \
    {BPF_LD | BPF_DW | BPF_IMM, to, BPF_PSEUDO_MAP_FD, .imm = bpf_map__fd(map)}, {}
#define STORE(base, offset, number) {BPF_ST | BPF_MEM | BPF_W, base, 0, offset, number}
#define SKIP_NEXT_IF_ZERO(tested) {BPF_JMP | BPF_JEQ | BPF_K, tested, .off = 1}
#define CALL(helper) {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_##helper}
#define EXIT {BPF_JMP | BPF_EXIT}
// clang-format on

int trampoline_load(const struct latency_bpf *all, const struct bpf_program *program,
                    uint32_t cookie)
{
    enum { KEY_ON_STACK = -4 };
    const struct bpf_insn code[] = {
        COPY(BPF_REG_6, BPF_REG_1),

        STORE(BPF_REG_10, KEY_ON_STACK, 0),
        SET_TO_MAP(BPF_REG_1, all->maps.left_cookies),
        COPY(BPF_REG_2, BPF_REG_10),
        ADD(BPF_REG_2, KEY_ON_STACK),
        CALL(map_lookup_elem),
        SKIP_NEXT_IF_ZERO(BPF_REG_0),
        STORE(BPF_REG_0, 0, (int32_t)cookie),

        COPY(BPF_REG_1, BPF_REG_6),
        SET_TO_MAP(BPF_REG_2, all->maps.trampoline_target),
        SET(BPF_REG_3, 0),
        CALL(tail_call),

        SET(BPF_REG_0, 0),
        EXIT,
    };
    const int next = bpf_program__fd(program);
    if (bpf_map_update_elem(bpf_map__fd(all->maps.trampoline_target), &(uint32_t){0}, &next,
                            BPF_ANY) != 0) {
        return -1;
    }
    return bpf_prog_load(BPF_PROG_TYPE_KPROBE, "trampoline", "Dual MIT/GPL", code, LENGTH_OF(code),
                         NULL);
}
