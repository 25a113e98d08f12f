// An interpreter's frames as they are taken out of a process, by a BPF program or by usetop.
//
// Names are copied at once, since the code that bears them may be freed a moment later.
#pragma once

#include <linux/types.h>

enum {
    MOST_CAPTURED_FRAMES = 480,
    MOST_CAPTURED_BYTES = 60 << 10,
    MOST_CAPTURED_TEXT_BYTES = 256,
    MOST_SEARCHED_THREADS = 2048,
    INTERPRETER_FACT_WORDS = 10,
};

typedef enum InterpreterKind { INTERPRETER_PYTHON, INTERPRETER_RUBY } InterpreterKind;

// All that a walk has to know of one process.
typedef struct InterpreterView {
    __u32 kind;
    __u32 minor_version;
    __u64 facts[INTERPRETER_FACT_WORDS]; // a PythonFacts or a RubyFacts
} InterpreterView;

enum {
    FRAME_IS_ENTRY = 1 << 0,     // native code called it
    FRAME_IS_HIDDEN = 1 << 1,    // it only marks an entry
    FRAME_IS_NATIVE = 1 << 2,    // a method that is written in C
    FRAME_REPEATS_PATH = 1 << 3, // the latest path before it is its own too
    FRAME_PATH_IS_CUT = 1 << 4,  // at its beginning
};

// With its name and path, this tells a function from a later one at the same address.
typedef struct CapturedCode {
    __u64 address;
    __u64 detail; // where its lines or instructions are; for a native method, its function
    __u64 owner;  // its class, or its module's variables
    __u64 method; // the interpreter's key for its name
} CapturedCode;

// Its name and its path follow, each padded to 8 bytes.
typedef struct CapturedFrame {
    CapturedCode code;
    __u64 native_place; // for an entry, an address in the interpreter's native frame; 0 if unknown
    __u32 position;     // the index of the instruction
    __u32 flags;
    __u16 name_bytes;
    __u16 path_bytes;
    __u16 name_width; // the bytes of a code point; 0 for UTF-8
    __u16 path_width;
} CapturedFrame;

enum {
    CAPTURE_IS_WHOLE = 1 << 0,
    CAPTURE_AWAITS_LOCK = 1 << 1, // the thread stands in line for the interpreter's lock
};

typedef struct CaptureHead {
    __u64 nanoseconds;
    __u32 tid;
    __u16 kind;
    __u16 flags;
} CaptureHead;

#define PADDED_TEXT_BYTES(bytes) (((bytes) + 7U) & ~7U)
#define LARGEST_FRAME_BYTES (sizeof(CapturedFrame) + 2ULL * MOST_CAPTURED_TEXT_BYTES)

// Only the used part is sent. The innermost frame is the first.
typedef struct Capture {
    CaptureHead head;
    __u64 frames[(MOST_CAPTURED_BYTES + LARGEST_FRAME_BYTES) / 8];
} Capture;
