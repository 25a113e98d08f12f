// What the walks of all interpreters share. BPF programs compile it, and so does usetop, for its
// helper. A walk is made of steps, so that the kernel's verifier has to follow only one of them.
#pragma once

#include "collectors/probes/runtimes/interpreters/layout.h"

#include <stdbool.h>

#ifdef __bpf__
#define WALK_FUNCTION static __always_inline
#define WALK_READ(address, out, bytes) \
    (bpf_probe_read_user(out, bytes, (const void *)(address)) == 0)
// Keeps the compiler from dropping a check that only the verifier needs.
#define FOR_THE_VERIFIER(value) asm volatile("" : "+r"(value))
#else
#include "collectors/probes/runtimes/interpreters/pages.h"
#define WALK_FUNCTION static inline
#define WALK_READ pages_read
#define FOR_THE_VERIFIER(value) (void)(value)
#endif

enum { WALK_BLOCK_WORDS = 32, HASHED_NAME_WORDS = 4 };

typedef struct FrameWalk {
    InterpreterView view;
    __u64 thread_pointer; // 0 where only the two below are known
    __u64 stack_pointer;
    bool is_main_thread;
    bool only_hashes; // which is enough to tell whether the frames have been seen before

    __u64 thread;       // the interpreter's state for it: at first a guess or 0, and then as found
    __u64 distance;     // how badly that fits
    __u64 next_thread;  // to consider
    __u64 thread_group; // that it is in
    __u64 frame;        // the next to take; 0 at the end
    __u64 outer;        // what else the interpreter has to remember from frame to frame
    __u64 last_path;
    __u64 hash;
    __u64 used_bytes;
    __u64 block[WALK_BLOCK_WORDS]; // the struct that was read last
    CapturedFrame taken;
    Capture capture;
} FrameWalk;

typedef struct RemoteText {
    __u64 address; // 0 if there is none
    __u64 bytes;
    __u16 width;
} RemoteText;

// 0 where nothing can be read.
WALK_FUNCTION __u64 walk_word_at(__u64 address)
{
    __u64 word = 0;
    return WALK_READ(address, &word, sizeof word) ? word : 0;
}

WALK_FUNCTION bool walk_read_block(FrameWalk *walk, __u64 address, __u8 bytes)
{
    return WALK_READ(address, walk->block, bytes);
}

// What lies from that offset of the block to the end of its word.
WALK_FUNCTION __u64 walk_field(const FrameWalk *walk, __u8 offset)
{
    return walk->block[offset / 8] >> offset % 8 * 8;
}

WALK_FUNCTION void walk_reset(FrameWalk *walk)
{
    walk->frame = walk->last_path = walk->hash = walk->used_bytes = 0;
    walk->capture.head.kind = (__u16)walk->view.kind;
    walk->capture.head.flags = 0;
}

// Always false, since no step follows.
WALK_FUNCTION bool walk_complete(FrameWalk *walk)
{
    walk->capture.head.flags |= CAPTURE_IS_WHOLE;
    return false;
}

// Whether the path has to be looked up.
WALK_FUNCTION bool walk_wants_path(FrameWalk *walk, __u64 path)
{
    const bool is_repeated = path == walk->last_path;
    walk->taken.flags |= is_repeated ? FRAME_REPEATS_PATH : 0;
    walk->last_path = path;
    return !is_repeated && !walk->only_hashes;
}

#ifdef __bpf__
WALK_FUNCTION void walk_hash_frame(FrameWalk *walk, const RemoteText *name)
{
    __u64 words[HASHED_NAME_WORDS] = {};
    __u64 bytes = name->bytes;
    FOR_THE_VERIFIER(bytes);
    bpf_probe_read_user(words, bytes < sizeof words ? bytes : sizeof words,
                        (const void *)name->address);
    const CapturedCode *code = &walk->taken.code;
    __u64 hash = mix(mix(walk->hash, code->address), code->detail + walk->taken.position);
    hash = mix(mix(hash, code->owner), code->method);
    for (int index = 0; index < HASHED_NAME_WORDS; index++) {
        hash = mix(hash, words[index]);
    }
    walk->hash = hash;
}
#else
WALK_FUNCTION void walk_hash_frame(FrameWalk *, const RemoteText *)
{
}
#endif

// Returns how many bytes it copied.
WALK_FUNCTION __u64 walk_copy_text(void *out, const RemoteText *text)
{
    __u64 bytes = text->bytes;
    FOR_THE_VERIFIER(bytes);
    bytes = bytes < MOST_CAPTURED_TEXT_BYTES ? bytes : MOST_CAPTURED_TEXT_BYTES;
    return WALK_READ(text->address, out, (unsigned long)bytes) ? bytes : 0;
}

// Adds the frame that was taken. False when there is no room for it.
WALK_FUNCTION bool walk_add_frame(FrameWalk *walk, const RemoteText *name, RemoteText *path)
{
    if (walk->only_hashes) {
        walk_hash_frame(walk, name);
        return true;
    }
    const __u64 used = walk->used_bytes;
    if (used > MOST_CAPTURED_BYTES) {
        return false;
    }
    CapturedFrame *frame = (CapturedFrame *)((char *)walk->capture.frames + (used & ~7ULL));
    *frame = walk->taken;
    if (path->bytes > MOST_CAPTURED_TEXT_BYTES) {
        path->address += path->bytes - MOST_CAPTURED_TEXT_BYTES;
        frame->flags |= FRAME_PATH_IS_CUT;
    }
    frame->name_width = name->width;
    frame->path_width = path->width;
    frame->name_bytes = (__u16)walk_copy_text(frame + 1, name);
    __u64 name_room = PADDED_TEXT_BYTES(frame->name_bytes);
    FOR_THE_VERIFIER(name_room);
    if (name_room > MOST_CAPTURED_TEXT_BYTES) {
        return false;
    }
    frame->path_bytes = (__u16)walk_copy_text((char *)(frame + 1) + name_room, path);
    walk->used_bytes += sizeof *frame + name_room + PADDED_TEXT_BYTES(frame->path_bytes);
    return true;
}

// A whole walk, from an interpreter's three steps. Each returns whether there is more to do.
#define WALK_ALL(walk, begin, search, step)                                       \
    do {                                                                          \
        walk_reset(walk);                                                         \
        if (begin(walk)) {                                                        \
            for (int tried = 0; tried < MOST_SEARCHED_THREADS && search(walk);) { \
                tried++;                                                          \
            }                                                                     \
        }                                                                         \
        for (int taken = 0; taken < MOST_CAPTURED_FRAMES && step(walk);) {        \
            taken++;                                                              \
        }                                                                         \
    } while (0)
