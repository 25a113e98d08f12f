// Finds a thread's state in CPython, and takes its frames.
#pragma once

#include "collectors/probes/runtimes/interpreters/walk.h"

// Offsets that all the versions share.
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_SIZE = 16,
    PYTHON_STRING_STATE = 32,
    PYTHON_BYTES_DATA = 32,
    PYTHON_THREAD_NEXT = 8,
};

// Those that differ. Except in an interpreter, 0 is for a member that the version lacks.
typedef struct PythonOffsets {
    __u16 runtime_interpreters;
    __u16 runtime_main_thread;
    __u16 interpreter_next;
    __u16 interpreter_threads;
    __u8 thread_id;
    __u8 thread_frame;
    __u8 thread_cframe;
    __u8 cframe_frame;
    __u8 cframe_previous;
    __u8 frame_previous;
    __u8 frame_code;
    __u8 frame_globals;
    __u8 frame_instruction;
    __u8 frame_origin; // is_entry in 3.11, and then owner
    __u8 frame_bytes;  // as far as it is read
    __u8 code_path;
    __u8 code_name; // the qualified one, where there is one
    __u8 code_first_line;
    __u8 code_lines; // the last member that is read
    __u8 code_instructions;
    __u8 ascii_data;
    __u8 compact_data;
    __u8 unused[6];
} PythonOffsets;

typedef struct PythonFacts {
    __u64 runtime;
    __u64 code_type;
    PythonOffsets offsets;
} PythonFacts;

enum {
    PYTHON_STRING_IS_COMPACT = 1 << 5,
    PYTHON_STRING_IS_ASCII = 1 << 6,
    PYTHON_FIRST_SHIM_OWNER = 3,
    PYTHON_REFERENCE_TAGS = 3,
    // A thread's id is its pthread_t, which lies this near its thread pointer.
    PYTHON_THREAD_NEARNESS = 4096,
    // That is at the top of its stack.
    PYTHON_LARGEST_STACK = 64 << 20,
};

WALK_FUNCTION const PythonFacts *python_facts(const InterpreterView *view)
{
    return (const PythonFacts *)view->facts;
}

// Keeps the state that fits best. One thread may have several, but runs in only one.
WALK_FUNCTION bool python_is_sought_thread(FrameWalk *walk, __u64 thread)
{
    const PythonOffsets *offsets = &python_facts(&walk->view)->offsets;
    const __u64 clue = walk->thread_pointer != 0 ? walk->thread_pointer : walk->stack_pointer;
    const __u64 distance =
        walk_word_at(thread + offsets->thread_id) + PYTHON_THREAD_NEARNESS - clue;
    if (distance > walk->distance || (distance == walk->distance && walk->frame != 0)) {
        return false;
    }
    walk->thread = thread;
    walk->distance = distance;
    walk->outer = offsets->thread_cframe != 0 ? walk_word_at(thread + offsets->thread_cframe) : 0;
    walk->frame = walk_word_at(offsets->thread_frame != 0 ? thread + offsets->thread_frame
                                                          : walk->outer + offsets->cframe_frame);
    return walk->frame != 0 && distance < 2ULL * PYTHON_THREAD_NEARNESS;
}

WALK_FUNCTION bool python_begin(FrameWalk *walk)
{
    const PythonFacts *facts = python_facts(&walk->view);
    if (walk->is_main_thread) {
        walk->thread_pointer = walk_word_at(facts->runtime + facts->offsets.runtime_main_thread);
    }
    walk->distance = walk->thread_pointer != 0 ? 2 * PYTHON_THREAD_NEARNESS : PYTHON_LARGEST_STACK;
    if (walk->thread != 0 && python_is_sought_thread(walk, walk->thread)) {
        return false;
    }
    walk->thread_group = walk_word_at(facts->runtime + facts->offsets.runtime_interpreters);
    walk->next_thread = walk_word_at(walk->thread_group + facts->offsets.interpreter_threads);
    return walk->thread_group != 0;
}

WALK_FUNCTION bool python_search(FrameWalk *walk)
{
    const PythonOffsets *offsets = &python_facts(&walk->view)->offsets;
    const __u64 thread = walk->next_thread;
    if (thread == 0) {
        walk->thread_group = walk_word_at(walk->thread_group + offsets->interpreter_next);
        walk->next_thread = walk_word_at(walk->thread_group + offsets->interpreter_threads);
        return walk->thread_group != 0;
    }
    walk->next_thread = walk_word_at(thread + PYTHON_THREAD_NEXT);
    return !python_is_sought_thread(walk, thread);
}

WALK_FUNCTION void python_find_text(const PythonOffsets *offsets, __u64 string, RemoteText *text)
{
    struct {
        __u64 length, hash, state;
    } head = {};
    if (!WALK_READ(string + PYTHON_OBJECT_SIZE, &head, sizeof head) ||
        (head.state & PYTHON_STRING_IS_COMPACT) == 0) {
        return;
    }
    const bool is_ascii = (head.state & PYTHON_STRING_IS_ASCII) != 0;
    text->address = string + (is_ascii ? offsets->ascii_data : offsets->compact_data);
    text->width = head.state >> 2 & 7;
    text->bytes = head.length * text->width;
}

// Until 3.10 native code calls each frame, 3.11 marks those that it does, and from 3.12 a shim on
// the native stack stands before them. The frame is in the block.
WALK_FUNCTION void python_note_entry(FrameWalk *walk, __u64 frame)
{
    const PythonOffsets *offsets = &python_facts(&walk->view)->offsets;
    const __u8 origin = (__u8)walk_field(walk, offsets->frame_origin);
    if (walk->view.minor_version >= 12) {
        const bool is_shim = origin >= PYTHON_FIRST_SHIM_OWNER;
        walk->taken.flags = is_shim ? FRAME_IS_ENTRY | FRAME_IS_HIDDEN : 0;
        walk->taken.native_place = is_shim ? frame : 0;
    } else if (offsets->frame_origin == 0 || origin != 0) {
        walk->taken.flags = FRAME_IS_ENTRY;
        walk->taken.native_place = walk->outer;
        walk->outer = walk->outer != 0 ? walk_word_at(walk->outer + offsets->cframe_previous) : 0;
    }
}

// An instruction takes 2 bytes. A frame that has not begun stands before the first.
WALK_FUNCTION __u32 python_position(const FrameWalk *walk, __u64 code)
{
    const PythonOffsets *offsets = &python_facts(&walk->view)->offsets;
    const __u64 field = walk_field(walk, offsets->frame_instruction);
    const __s32 index = offsets->code_instructions != 0
                            ? (__s32)(field - code - offsets->code_instructions) >> 1
                            : (__s32)field >> (walk->view.minor_version == 9);
    return index > 0 ? (__u32)index : 0;
}

WALK_FUNCTION bool python_step(FrameWalk *walk)
{
    const PythonFacts *facts = python_facts(&walk->view);
    const PythonOffsets *offsets = &facts->offsets;
    const __u64 frame = walk->frame;
    if (frame == 0) {
        return walk_complete(walk);
    }
    if (!walk_read_block(walk, frame, offsets->frame_bytes)) {
        return false;
    }
    const __u64 code = walk_field(walk, offsets->frame_code) & ~(__u64)PYTHON_REFERENCE_TAGS;
    walk->frame = walk_field(walk, offsets->frame_previous);
    walk->taken = (CapturedFrame){.position = python_position(walk, code)};
    walk->taken.code.owner = offsets->frame_globals ? walk_field(walk, offsets->frame_globals) : 0;
    python_note_entry(walk, frame);
    RemoteText name = {};
    RemoteText path = {};
    if ((walk->taken.flags & FRAME_IS_HIDDEN) != 0) {
        return walk_add_frame(walk, &name, &path);
    }
    if (!walk_read_block(walk, code, (__u8)(offsets->code_lines + 8)) ||
        walk_field(walk, PYTHON_OBJECT_TYPE) != facts->code_type) {
        return false;
    }
    // From 3.13, code without a first line checks what each __init__ returns.
    if (walk->view.minor_version >= 13 && (__u32)walk_field(walk, offsets->code_first_line) == 0) {
        return true;
    }
    walk->taken.code.address = code;
    walk->taken.code.detail = walk_field(walk, offsets->code_lines);
    walk->taken.code.method = walk_field(walk, offsets->code_name);
    python_find_text(offsets, walk->taken.code.method, &name);
    if (walk_wants_path(walk, walk_field(walk, offsets->code_path))) {
        python_find_text(offsets, walk->last_path, &path);
    }
    return walk_add_frame(walk, &name, &path);
}
