// Finds a thread's execution context in CRuby, and takes its frames.
#pragma once

#include "collectors/probes/runtimes/interpreters/walk.h"

// Offsets that all the versions share.
enum {
    RUBY_VM_MAIN_RACTOR = 32,
    RUBY_VM_MAIN_THREAD = 40,
    RUBY_THREAD_RACTOR = 24,
    RUBY_THREAD_VM = 32,
    RUBY_CONTEXT_STACK = 0,
    RUBY_CONTEXT_STACK_WORDS = 8,
    RUBY_CONTEXT_FRAME = 16,
    RUBY_MACHINE_STACK_BYTES = 16, // from the stack's start
    RUBY_FRAME_PC = 0,
    RUBY_FRAME_ISEQ = 16,
    RUBY_FRAME_ENVIRONMENT = 32,
    RUBY_ISEQ_BODY = 16,
    RUBY_BODY_SIZE = 4,
    RUBY_BODY_INSTRUCTIONS = 8,
    RUBY_BODY_PATH = 64,
    RUBY_BODY_LABEL = 80,
    RUBY_SVAR_METHOD = 8,
    RUBY_METHOD_DEFINITION = 16,
    RUBY_METHOD_OWNER = 32,
    RUBY_DEFINITION_FUNCTION = 8,
    RUBY_DEFINITION_NAME = 32,
    RUBY_STRING_LENGTH = 16,
    RUBY_STRING_DATA = 24,
    RUBY_ARRAY_EMBEDDED = 16,
    RUBY_ARRAY_DATA = 32,
};

// Those that differ, where 0 is for a member that the version lacks.
typedef struct RubyOffsets {
    __u8 thread_context;
    __u8 thread_ready_link; // in the queue for the GVL
    __u8 context_machine_stack;
    __u8 frame_bytes;
    __u8 body_lines;
    __u8 class_name;
    __u8 class_attached;
    __u8 singleton_bit;
} RubyOffsets;

typedef struct RubyFacts {
    __u64 vm;
    __u64 names; // the table from IDs to strings
    RubyOffsets offsets;
} RubyFacts;

// In the first word of an object.
enum {
    RUBY_TYPE_MASK = 0x1f,
    RUBY_TYPE_CLASS = 0x02,
    RUBY_TYPE_MODULE = 0x03,
    RUBY_TYPE_STRING = 0x05,
    RUBY_TYPE_ARRAY = 0x07,
    RUBY_MEMO_MASK = 0xf01f,
    RUBY_MEMO_SVAR = 0x201a,
    RUBY_MEMO_METHOD = 0x601a,
    RUBY_STRING_IS_APART = 1 << 13,
    RUBY_ARRAY_IS_EMBEDDED = 1 << 13,
};

// In the flags of an environment.
enum {
    RUBY_FRAME_KIND_MASK = 0x7fff0001,
    RUBY_FRAME_OF_C_METHOD = 0x55550001,
    RUBY_FRAME_HAS_NO_ISEQ = 0x80,
    RUBY_ENVIRONMENT_IS_LOCAL = 0x02,
    RUBY_ENVIRONMENT_TAGS = 3,
    RUBY_MOST_NESTED_BLOCKS = 8,
};

// The three words that end at a frame's environment pointer.
typedef struct RubyEnvironment {
    __u64 method;
    __u64 outer;
    __u64 flags;
} RubyEnvironment;

WALK_FUNCTION const RubyFacts *ruby_facts(const InterpreterView *view)
{
    return (const RubyFacts *)view->facts;
}

// By the native stack, which also tells the fiber, and the thread that an M:N scheduler runs.
WALK_FUNCTION bool ruby_is_sought_thread(FrameWalk *walk, __u64 thread)
{
    const RubyFacts *facts = ruby_facts(&walk->view);
    const RubyOffsets *offsets = &facts->offsets;
    const __u8 stack_bytes = (__u8)(offsets->context_machine_stack + RUBY_MACHINE_STACK_BYTES);
    if (walk_word_at(thread + RUBY_THREAD_VM) != facts->vm ||
        !walk_read_block(walk, walk_word_at(thread + offsets->thread_context),
                         (__u8)(stack_bytes + 8)) ||
        walk_field(walk, offsets->context_machine_stack) - walk->stack_pointer >=
            walk_field(walk, stack_bytes)) {
        return false;
    }
    walk->thread = thread;
    walk->frame = walk_field(walk, RUBY_CONTEXT_FRAME);
    // The outermost frame is only a stopper.
    walk->outer = walk_field(walk, RUBY_CONTEXT_STACK) +
                  walk_field(walk, RUBY_CONTEXT_STACK_WORDS) * 8 - offsets->frame_bytes;
    const __u64 link = thread + offsets->thread_ready_link;
    const __u64 neighbour = walk_word_at(link);
    walk->capture.head.flags = neighbour != 0 && neighbour != link ? CAPTURE_AWAITS_LOCK : 0;
    return walk->frame != 0;
}

WALK_FUNCTION bool ruby_begin(FrameWalk *walk)
{
    if (walk->thread != 0 && ruby_is_sought_thread(walk, walk->thread)) {
        return false;
    }
    walk->thread_group = walk_word_at(ruby_facts(&walk->view)->vm + RUBY_VM_MAIN_THREAD);
    walk->next_thread = walk->thread_group;
    return true;
}

// A thread begins with its link in a ring, of which one member is no thread.
WALK_FUNCTION bool ruby_search(FrameWalk *walk)
{
    const __u64 thread = walk->next_thread;
    walk->next_thread = walk_word_at(thread);
    return !ruby_is_sought_thread(walk, thread) && walk->next_thread != 0 &&
           walk->next_thread != walk->thread_group;
}

WALK_FUNCTION void ruby_find_text(const InterpreterView *view, __u64 string, RemoteText *text)
{
    struct {
        __u64 flags, class, length, data;
    } head = {};
    if (!WALK_READ(string, &head, sizeof head) ||
        (head.flags & RUBY_TYPE_MASK) != RUBY_TYPE_STRING) {
        return;
    }
    const bool is_apart = (head.flags & RUBY_STRING_IS_APART) != 0;
    if (!is_apart && view->minor_version == 1) { // Its length is among the flags.
        text->address = string + RUBY_STRING_LENGTH;
        text->bytes = head.flags >> 14 & 0x1f;
    } else {
        text->address = is_apart ? head.data : string + RUBY_STRING_DATA;
        text->bytes = head.length;
    }
}

// A file that was named by another path than its real one has an array of the two.
WALK_FUNCTION __u64 ruby_path_string(__u64 path)
{
    const bool is_pair = (walk_word_at(path) & RUBY_TYPE_MASK) == RUBY_TYPE_ARRAY;
    return is_pair ? walk_word_at(path + RUBY_ARRAY_EMBEDDED) : path;
}

WALK_FUNCTION bool ruby_read_environment(__u64 pointer, RubyEnvironment *environment)
{
    return WALK_READ((pointer & ~(__u64)RUBY_ENVIRONMENT_TAGS) - 16, environment,
                     sizeof *environment);
}

// A block belongs to the method around it. Returns the method's C function, if it has one.
WALK_FUNCTION __u64 ruby_take_method(FrameWalk *walk, RubyEnvironment *environment)
{
    for (int depth = 0; (environment->flags & RUBY_ENVIRONMENT_IS_LOCAL) == 0; depth++) {
        if (depth == RUBY_MOST_NESTED_BLOCKS ||
            !ruby_read_environment(environment->outer, environment)) {
            return 0;
        }
    }
    if (!walk_read_block(walk, environment->method, RUBY_METHOD_OWNER + 8) ||
        ((walk_field(walk, 0) & RUBY_MEMO_MASK) == RUBY_MEMO_SVAR &&
         !walk_read_block(walk, walk_field(walk, RUBY_SVAR_METHOD), RUBY_METHOD_OWNER + 8)) ||
        (walk_field(walk, 0) & RUBY_MEMO_MASK) != RUBY_MEMO_METHOD) {
        return 0;
    }
    walk->taken.code.owner = walk_field(walk, RUBY_METHOD_OWNER);
    if (!walk_read_block(walk, walk_field(walk, RUBY_METHOD_DEFINITION),
                         RUBY_DEFINITION_NAME + 8)) {
        return 0;
    }
    walk->taken.code.method = walk_field(walk, RUBY_DEFINITION_NAME);
    return walk_field(walk, RUBY_DEFINITION_FUNCTION);
}

WALK_FUNCTION bool ruby_step(FrameWalk *walk)
{
    if (walk->frame == 0 || walk->frame >= walk->outer) {
        return walk_complete(walk);
    }
    RubyEnvironment environment = {};
    if (!walk_read_block(walk, walk->frame, RUBY_FRAME_ENVIRONMENT + 8) ||
        !ruby_read_environment(walk_field(walk, RUBY_FRAME_ENVIRONMENT), &environment)) {
        return false;
    }
    walk->frame += ruby_facts(&walk->view)->offsets.frame_bytes;
    const __u64 pc = walk_field(walk, RUBY_FRAME_PC);
    const __u64 iseq = walk_field(walk, RUBY_FRAME_ISEQ);
    const bool is_native = (environment.flags & RUBY_FRAME_KIND_MASK) == RUBY_FRAME_OF_C_METHOD;
    if (!is_native && (environment.flags & RUBY_FRAME_HAS_NO_ISEQ) != 0) {
        return true;
    }
    walk->taken = (CapturedFrame){.flags = is_native ? FRAME_IS_NATIVE : 0};
    walk->taken.code.detail = ruby_take_method(walk, &environment);
    RemoteText name = {};
    RemoteText path = {};
    if (!is_native) {
        walk->taken.code.address = walk_word_at(iseq + RUBY_ISEQ_BODY);
        if (!walk_read_block(walk, walk->taken.code.address, RUBY_BODY_LABEL + 8)) {
            return false;
        }
        // The pc has passed the instruction that is running.
        const __u64 start = walk_field(walk, RUBY_BODY_INSTRUCTIONS);
        walk->taken.code.detail = start;
        walk->taken.position = pc > start ? (__u32)((pc - start) / 8 - 1) : 0;
        ruby_find_text(&walk->view, walk_field(walk, RUBY_BODY_LABEL), &name);
        if (walk_wants_path(walk, walk_field(walk, RUBY_BODY_PATH))) {
            ruby_find_text(&walk->view, ruby_path_string(walk->last_path), &path);
        }
    }
    return walk_add_frame(walk, &name, &path);
}
