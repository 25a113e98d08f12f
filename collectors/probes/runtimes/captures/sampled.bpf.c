// Runs at each sample of a perf event, which it lets through, and sends an interpreter's frames.
#include "collectors/bpf/registers.bpf.h"
#include "collectors/probes/runtimes/captures/capture.bpf.h"

// The first may come before the interpreter is mapped.
enum { MOST_CALLS_FOR_STRANGER = 8 };

// The programs that are no known interpreter, and how often usetop was woken for each.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_INTERPRETERS);
    __type(key, ProgramKey);
    __type(value, __u32);
} strangers SEC(".maps");

static __always_inline __u64 user_stack_pointer(void)
{
    const struct pt_regs___whole *registers =
        entry_registers_of(surroundings.has_task_helpers ? (const void *)bpf_get_current_task_btf()
                                                         : (const void *)bpf_get_current_task());
    return BPF_CORE_READ(registers, sp);
}

// Otherwise usetop would look only when its buffers fill, and an interpreter's first tenth of a
// second would have no frames.
static __always_inline void call_for_look(const ProgramKey *program)
{
    __u32 *calls = map_find_or_add(&strangers, program, &(__u32){0});
    if (calls != NULL && *calls < MOST_CALLS_FOR_STRANGER) {
        ++*calls;
        bpf_ringbuf_output(&captures, &(__u32){0}, sizeof(__u32), BPF_RB_FORCE_WAKEUP);
    }
}

SEC("perf_event")
int take_frames(void *sample)
{
    const __u64 now = bpf_ktime_get_ns();
    const ProgramKey program = current_program();
    FrameWalk *walk = walk_current(&program, user_stack_pointer(), false);
    if (walk != NULL) {
        send_capture(walk, now);
    } else {
        call_for_look(&program);
    }
    return 1;
}
