// Takes the current thread's Python or Ruby frames. It needs no more than Linux 5.10.
#pragma once

#include "collectors/bpf/program.bpf.h"
#include "collectors/probes/runtimes/captures/layout.h"
#include "collectors/probes/runtimes/python/walk.h"
#include "collectors/probes/runtimes/ruby/walk.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct mm_struct___capture {
    unsigned long start_code;
    unsigned long end_code;
    unsigned long start_stack;
};

struct thread_struct___capture {
    unsigned long fsbase; // x86
    struct {
        unsigned long tp_value;
    } uw; // arm64
};

struct task_struct___capture {
    struct mm_struct___capture *mm;
    struct thread_struct___capture thread;
};

#pragma clang attribute pop

typedef const struct task_struct___capture *CapturedTask;

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_INTERPRETERS);
    __type(key, ProgramKey);
    __type(value, InterpreterView);
} interpreters SEC(".maps");

// By the kernel's tid: where its state was last found.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_REMEMBERED_THREADS);
    __type(key, __u32);
    __type(value, __u64);
} thread_states SEC(".maps");

// One for each CPU, which the loader sees to. They are too large for a per-CPU map.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(FrameWalk));
} frame_walks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, CAPTURE_RING_BYTES);
} captures SEC(".maps");

static __always_inline FrameWalk *own_frame_walk(void)
{
    return bpf_map_lookup_elem(&frame_walks, &(__u32){bpf_get_smp_processor_id()});
}

// Not static, so that the verifier follows each once. They cannot be given a pointer.
#define DEFINE_WALK_STEP(name, python, ruby)                                      \
    __noinline int name(void)                                                     \
    {                                                                             \
        FrameWalk *walk = own_frame_walk();                                       \
        if (walk == NULL) {                                                       \
            return false;                                                         \
        }                                                                         \
        return walk->view.kind == INTERPRETER_PYTHON ? python(walk) : ruby(walk); \
    }

DEFINE_WALK_STEP(capture_begin, python_begin, ruby_begin)
DEFINE_WALK_STEP(capture_search, python_search, ruby_search)
DEFINE_WALK_STEP(capture_step, python_step, ruby_step)

#define CAPTURE_BEGIN(walk) capture_begin()
#define CAPTURE_SEARCH(walk) capture_search()
#define CAPTURE_STEP(walk) capture_step()

__noinline int capture_frames(int only_hashes)
{
    FrameWalk *walk = own_frame_walk();
    if (walk != NULL) {
        walk->only_hashes = only_hashes != 0;
        WALK_ALL(walk, CAPTURE_BEGIN, CAPTURE_SEARCH, CAPTURE_STEP);
    }
    return 0;
}

// All zeros for a thread without memory.
static __always_inline ProgramKey current_program(void)
{
    const struct mm_struct___capture *memory =
        BPF_CORE_READ((CapturedTask)bpf_get_current_task(), mm);
    return (ProgramKey){BPF_CORE_READ(memory, start_code), BPF_CORE_READ(memory, end_code),
                        BPF_CORE_READ(memory, start_stack)};
}

static __always_inline __u64 current_thread_pointer(void)
{
    const CapturedTask task = (CapturedTask)bpf_get_current_task();
    if (bpf_core_field_exists(task->thread.fsbase)) {
        return BPF_CORE_READ(task, thread.fsbase);
    }
    return bpf_core_field_exists(task->thread.uw) ? BPF_CORE_READ(task, thread.uw.tp_value) : 0;
}

// NULL unless the program is an interpreter that usetop has announced.
static __always_inline FrameWalk *walk_current(const ProgramKey *program, __u64 stack_pointer,
                                               bool only_hashes)
{
    const InterpreterView *view = bpf_map_lookup_elem(&interpreters, program);
    FrameWalk *walk = own_frame_walk();
    if (view == NULL || walk == NULL) {
        return NULL;
    }
    const __u32 tid = (__u32)bpf_get_current_pid_tgid();
    const __u64 *remembered = bpf_map_lookup_elem(&thread_states, &tid);
    const __u64 guess = remembered != NULL ? *remembered : 0;
    walk->view = *view;
    walk->thread = guess;
    walk->thread_pointer = current_thread_pointer();
    walk->stack_pointer = stack_pointer;
    capture_frames(only_hashes);
    if (walk->thread != guess) {
        bpf_map_update_elem(&thread_states, &tid, &walk->thread, BPF_ANY);
    }
    return walk;
}

// usetop looks for it by thread and time, when it comes to the event that it belongs to.
static __always_inline bool send_capture(FrameWalk *walk, __u64 nanoseconds)
{
    walk->capture.head.nanoseconds = nanoseconds;
    walk->capture.head.tid = visible_tid((const void *)bpf_get_current_task());
    __u64 bytes = sizeof(CaptureHead) + walk->used_bytes;
    FOR_THE_VERIFIER(bytes);
    return bytes <= sizeof(Capture) &&
           bpf_ringbuf_output(&captures, &walk->capture, bytes, BPF_RB_NO_WAKEUP) == 0;
}
