// The interpreter's own native frames give way to the program's, so that the time which it spends
// on a function's behalf is that function's own. Libraries, extensions and the kernel stay.
#include "collectors/probes/runtimes/interpreters/interpreter.h"

typedef enum NativeRole {
    ROLE_UNKNOWN,
    ROLE_FOREIGN,
    ROLE_STARTER,   // foreign, and says nothing at the root of a stack
    ROLE_CONDITION, // foreign: it waits on a condition variable
    ROLE_OVERHEAD,  // foreign, but only part of how the interpreter is linked
    ROLE_OWN,
    ROLE_TELLING, // the interpreter's, and kept
} NativeRole;

// Unless it is embedded in another program.
static bool has_own_file(const Interpreter *interpreter)
{
    return runtime_is_likely_in(interpreter->language->runtime,
                                object_name(interpreter->host->object));
}

static NativeRole judge(const Interpreter *interpreter, const Function *function)
{
    const Language *language = interpreter->language;
    const char *object = function->object != NULL ? function->object : "";
    if (strcmp(object, object_name(interpreter->host->object)) == 0) {
        if (symbol_matches(language->telling_symbols, function->symbol)) {
            return ROLE_TELLING;
        }
        const bool is_own = has_own_file(interpreter) || !function_has_name(function) ||
                            symbol_matches(language->own_symbols, function->symbol);
        return is_own ? ROLE_OWN : ROLE_FOREIGN;
    }
    // Its own compiler's code.
    if (strcmp(object, "[jit]") == 0 && !function_has_name(function)) {
        return ROLE_OWN;
    }
    if (symbol_matches("*pthread_cond_*wait*", function->symbol)) {
        return ROLE_CONDITION;
    }
    if (symbol_matches("__tls_get_addr*", function->symbol)) {
        return ROLE_OVERHEAD;
    }
    const bool is_starter =
        symbol_matches(C_LIBRARY_FILES, object) || runtime_is_likely_in(language->runtime, object);
    return is_starter ? ROLE_STARTER : ROLE_FOREIGN;
}

static NativeRole role_at(const Weaving *weaving, size_t index)
{
    const Function *function = weaving->stack->frames[index];
    NativeRole *role =
        key_map_get_or_add(&weaving->interpreter->roles, (Key){(uintptr_t)function}, sizeof *role);
    if (*role == ROLE_UNKNOWN) {
        *role = judge(weaving->interpreter, function);
    }
    return *role;
}

size_t weaving_find(const Weaving *weaving, size_t index, bool is_interpreters)
{
    while (index < weaving->stack->count &&
           (role_at(weaving, index) >= ROLE_OWN) != is_interpreters) {
        index++;
    }
    return index;
}

// Without its thread pointer, a thread that runs no such code could be taken for its neighbour.
static bool can_be_told_apart(const Weaving *weaving)
{
    const NativeFrames *native = weaving->native;
    return weaving_find(weaving, native->first, true) < weaving->stack->count ||
           (!native->is_whole && has_own_file(weaving->interpreter) &&
            native->thread->late.tid == weaving->interpreter->host->pid);
}

// Empty if the frames cannot be had.
static Span read_late(const Weaving *weaving, FrameWalk *walk)
{
    Interpreter *interpreter = weaving->interpreter;
    const Unwinding *thread = weaving->native->thread;
    const LateReading *late = &thread->late;
    if (late->tid == 0 || interpreter->readiness != READY || !can_be_told_apart(weaving)) {
        return (Span){};
    }
    memset(walk, 0, offsetof(FrameWalk, capture.frames));
    walk->view = interpreter->view;
    walk->stack_pointer = thread->stack_address;
    walk->is_main_thread = late->tid == interpreter->host->pid;
    if (!outside_file_work(&interpreter->host->memory, interpreter->language->walk, walk,
                           sizeof *walk) ||
        !late->still_holds(late)) {
        return (Span){};
    }
    return (Span){(const char *)&walk->capture, sizeof(CaptureHead) + (size_t)walk->used_bytes};
}

static bool awaits_lock_at(const Weaving *weaving, size_t index)
{
    return index > weaving->native->first && role_at(weaving, index - 1) == ROLE_CONDITION &&
           role_at(weaving, index) >= ROLE_OWN &&
           (!weaving->interpreter->language->has_other_conditions ||
            (weaving->flags & CAPTURE_AWAITS_LOCK) != 0);
}

static void add_native(const Weaving *weaving, size_t index, Stack *woven)
{
    const Interpreter *interpreter = weaving->interpreter;
    if (awaits_lock_at(weaving, index)) {
        stack_add(woven, function_named(interpreter->host->functions, FRAME_OF_USER,
                                        object_name(interpreter->host->object),
                                        span_of(interpreter->language->lock_wait)));
    }
    const NativeRole role = role_at(weaving, index);
    if (role != ROLE_OWN && role != ROLE_OVERHEAD) {
        stack_add(woven, weaving->stack->frames[index]);
    }
}

// Whether some other program calls the interpreter.
static bool has_foreign_root(const Weaving *weaving, size_t index)
{
    for (; index < weaving->stack->count; index++) {
        if (role_at(weaving, index) == ROLE_FOREIGN) {
            return true;
        }
    }
    return false;
}

// Returns whether the stack is whole. A root that only starts the interpreter is left out, so that
// stacks which are deeper than their copy still grow from the same frame as the others.
static bool merge(const Weaving *weaving, Stack *woven)
{
    size_t next = weaving->native->first;
    for (size_t index = 0; index < weaving->count; index++) {
        const InterpretedFrame *frame = &weaving->frames[index];
        for (; next < frame->place && stack_has_room(woven); next++) {
            add_native(weaving, next, woven);
        }
        if (frame->function != NULL && stack_has_room(woven)) {
            stack_add(woven, frame->function);
        }
    }
    const bool is_whole = (weaving->flags & CAPTURE_IS_WHOLE) != 0;
    if (!is_whole || !has_foreign_root(weaving, next)) {
        return is_whole && stack_has_room(woven);
    }
    for (; next < weaving->stack->count && stack_has_room(woven); next++) {
        add_native(weaving, next, woven);
    }
    return weaving->native->is_whole && stack_has_room(woven);
}

void interpreter_weave(void *state, NativeFrames *native, Stack *stack)
{
    Weaving weaving;
    weaving.interpreter = state;
    weaving.native = native;
    weaving.stack = stack;
    weaving.count = 0;
    interpreter_view(state);
    FrameWalk walk;
    const Span captured = native->thread->captured;
    const Span capture = captured.length > 0 ? captured : read_late(&weaving, &walk);
    if (capture.length == 0 ||
        ((const CaptureHead *)capture.bytes)->kind != weaving.interpreter->language->kind) {
        return;
    }
    interpreter_name_frames(&weaving, capture);
    if (weaving.count > 0) {
        weaving.interpreter->language->place(&weaving);
    } else if ((weaving.flags & CAPTURE_AWAITS_LOCK) != 0) { // A new thread has no frames yet.
        weaving.frames[weaving.count++] = (InterpretedFrame){.place = stack->count};
    } else {
        return;
    }
    Stack woven;
    woven.count = native->first;
    native->is_whole = merge(&weaving, &woven);
    for (stack->count = native->first; stack->count < woven.count;) {
        stack_add(stack, woven.frames[stack->count]);
    }
}
