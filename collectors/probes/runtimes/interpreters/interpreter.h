// What Python and Ruby share: from a capture to named frames, woven into a native stack.
#pragma once

#include "collectors/probes/runtimes/interpreters/walk.h"
#include "collectors/probes/runtimes/runtime.h"

typedef struct Interpreter Interpreter;

typedef enum Readiness { READY, READY_LATER, READY_NEVER } Readiness;

// The line of each instruction, or 0.
typedef ARRAY_OF(uint32_t) CodeLines;
enum { MOST_CODE_POSITIONS = 1 << 16 };

typedef struct InterpretedFrame {
    const CapturedFrame *captured;
    const Function *function; // NULL for a hidden one
    size_t place;             // the index of the native frame that it goes before
} InterpretedFrame;

// The native frames of one stack, and the interpreter's that are to go among them.
typedef struct Weaving {
    Interpreter *interpreter;
    const NativeFrames *native;
    const Stack *stack;
    InterpretedFrame frames[MOST_CAPTURED_FRAMES];
    size_t count;
    uint16_t flags; // of the capture
} Weaving;

typedef struct Language {
    const Runtime *runtime;
    InterpreterKind kind;
    const char *lock_wait;       // the frame that stands for waiting for the interpreter's lock
    bool has_other_conditions;   // so that not each wait on a condition variable is for that lock
    const char *own_symbols;     // patterns that tell its functions in a program that embeds it
    const char *telling_symbols; // those that stay in stacks, as they are work of their own

    // Fills the view. It explains a READY_NEVER.
    Readiness (*prepare)(Interpreter *interpreter);
    OutsideWork walk; // of a FrameWalk
    // These two are called once for each function. They have to expect that it has been freed.
    const Function *(*name)(Interpreter *interpreter, const CapturedFrame *frame, const char *name,
                            const char *path);
    void (*read_lines)(Interpreter *interpreter, const CapturedCode *code, CodeLines *lines);
    // Sets the frames' places.
    void (*place)(Weaving *weaving);
} Language;

struct Interpreter {
    const Language *language;
    RuntimeHost *host;
    InterpreterView view; // zeroed until it is ready
    Readiness readiness;
    unsigned attempts;
    int64_t retry_nanoseconds;
    KeyMap codes;
    KeyMap roles; // of native functions
};

// For the members of a Runtime.
void *interpreter_new(const Language *language, RuntimeHost *host);
void interpreter_free(void *state);
const InterpreterView *interpreter_view(void *state);
void interpreter_weave(void *state, NativeFrames *native, Stack *stack);

// Adds the capture's frames, without their places.
void interpreter_name_frames(Weaving *weaving, Span capture);
// The first native frame from that index on that is, or is not, the interpreter's. Where there is
// none, it is the stack's count.
size_t weaving_find(const Weaving *weaving, size_t index, bool is_interpreters);
