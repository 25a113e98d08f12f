#include "collectors/probes/runtimes/hotspot/frames.h"

constexpr uint64_t WORD = sizeof(uint64_t);
enum {
    MOST_WORDS_PUSHED_BY_METHOD = 12,
    MOST_WORDS_PUSHED_BY_STUB = 32,
    MOST_ARGUMENT_BYTES = 64 << 10, // with the callee's local variables
};

typedef struct JavaCaller {
    uint64_t pc; // 0 where the stack's copy does not reach
    uint64_t stack_pointer;
    uint64_t frame_pointer;
} JavaCaller;

typedef struct JavaWalk {
    JavaCache *cache;
    const RuntimeHost *host;
    Unwinding *thread;
    JavaPlace place;
    uint64_t stack_pointer;
    uint64_t frame_pointer;
} JavaWalk;

static uint64_t word_at(const JavaWalk *walk, uint64_t address)
{
    uint64_t word = 0;
    unwinding_read(walk->thread, address, &word);
    return word;
}

static uint64_t slot_of(const JavaWalk *walk, uint64_t frame_pointer, int slot)
{
    return word_at(walk, frame_pointer + (uint64_t)(int64_t)slot);
}

// Only an interrupted frame has its registers.
static uint64_t register_of(const JavaWalk *walk, int number)
{
    return walk->thread->was_interrupted ? walk->thread->registers.values[number] : 0;
}

static bool lies_past_copy(const JavaWalk *walk, uint64_t address)
{
    return address > walk->thread->stack_address &&
           !unwinding_read(walk->thread, address, &(uint64_t){});
}

// With the frame pointer untouched.
static JavaCaller returning_at(const JavaWalk *walk, uint64_t slot)
{
    return (JavaCaller){word_at(walk, slot) & CODE_ADDRESS_MASK, slot + WORD, walk->frame_pointer};
}

// With the frame pointer saved below the return address.
static JavaCaller above_frame(const JavaWalk *walk, uint64_t frame_end)
{
    JavaCaller caller = returning_at(walk, frame_end - WORD);
    caller.frame_pointer = word_at(walk, frame_end - 2 * WORD);
    return caller;
}

static JavaCaller by_frame_pointer(const JavaWalk *walk)
{
    return above_frame(walk, walk->frame_pointer + 2 * WORD);
}

static bool find_return(const JavaWalk *walk, uint64_t pc, JavaPlace *place)
{
    return java_cache_code(walk->cache, walk->thread, pc, false, place, NULL) &&
           place->can_be_returned_to;
}

// Stacks are full of old return addresses, so the frame that one leads to must make sense too.
static bool leads_on(const JavaWalk *walk, JavaCaller caller)
{
    JavaPlace place;
    if (!find_return(walk, caller.pc, &place)) {
        return false;
    }
    if (place.kind == JAVA_COMPILED) {
        const uint64_t frame_end = caller.stack_pointer + place.frame_bytes;
        return lies_past_copy(walk, frame_end - WORD) ||
               find_return(walk, above_frame(walk, frame_end).pc, &place);
    }
    if (place.kind == JAVA_INTERPRETER && place.state != JAVA_FRAME_ABSENT) {
        return caller.frame_pointer >= caller.stack_pointer &&
               java_cache_method(walk->cache, walk->thread,
                                 slot_of(walk, caller.frame_pointer, SLOT_OF_METHOD), 0, NULL);
    }
    return place.kind != JAVA_CALL_STUB || caller.frame_pointer >= caller.stack_pointer;
}

static bool go_to(const JavaWalk *walk, JavaCaller caller)
{
    Unwinding *thread = walk->thread;
    if (caller.pc == 0 || caller.stack_pointer < walk->stack_pointer + !thread->was_interrupted) {
        return false;
    }
    thread->registers.values[REGISTER_PC] = caller.pc;
    thread->registers.values[REGISTER_STACK] = caller.stack_pointer;
    thread->registers.values[REGISTER_FRAME] = caller.frame_pointer;
    thread->was_interrupted = false;
    return true;
}

// For where the JVM says that the caller is.
static bool go_to_stated(const JavaWalk *walk, JavaCaller caller)
{
    return find_return(walk, caller.pc, &(JavaPlace){}) && go_to(walk, caller);
}

// For where it may be.
static bool go_to_likely(const JavaWalk *walk, JavaCaller caller)
{
    return caller.stack_pointer - walk->stack_pointer < MOST_ARGUMENT_BYTES &&
           leads_on(walk, caller) && go_to(walk, caller);
}

static bool go_to_native(const JavaWalk *walk, JavaCaller caller)
{
    return caller.pc != 0 &&
           symbolizer_site(walk->host->symbolizer, walk->host->pid, caller.pc - 1).rule != NULL &&
           go_to(walk, caller);
}

// Before the callee has a frame. Arguments for the interpreter have moved the stack pointer, and a
// compiled caller's own is in a register.
static bool leave_passage(const JavaWalk *walk)
{
    const uint64_t returns[] = {returning_at(walk, walk->stack_pointer).pc,
                                register_of(walk, REGISTER_PARKED_RETURN),
                                returning_at(walk, walk->stack_pointer + WORD).pc};
    for (size_t index = 0; index < LENGTH_OF(returns); index++) {
        const uint64_t stacks[] = {register_of(walk, REGISTER_CALLER_STACK),
                                   walk->stack_pointer + WORD, walk->stack_pointer};
        for (size_t choice = 0; choice < LENGTH_OF(stacks); choice++) {
            if (go_to_likely(walk,
                             (JavaCaller){returns[index], stacks[choice], walk->frame_pointer})) {
                return true;
            }
        }
    }
    return false;
}

// An adapter that calls the JVM leaves its stack pointer in a register that the callees preserve.
static bool leave_call_of_adapter(const JavaWalk *walk)
{
    const uint64_t slot = walk->thread->registers.values[REGISTER_CALLER_STACK];
    return go_to_likely(walk, returning_at(walk, slot));
}

// Those few instructions count for the caller.
static bool leave_after_return(const JavaWalk *walk)
{
    JavaCaller caller = returning_at(walk, walk->stack_pointer);
    caller.stack_pointer = register_of(walk, REGISTER_LEAVING_STACK);
    if (go_to_likely(walk, caller)) {
        return true;
    }
    caller.pc = register_of(walk, REGISTER_LEAVING_RETURN);
    return go_to_likely(walk, caller);
}

// While the frame is being built, what it lacks is still in registers.
static uint64_t slot_or_register(const JavaWalk *walk, int slot, int number)
{
    const bool is_stored = walk->frame_pointer + (uint64_t)(int64_t)slot >= walk->stack_pointer;
    return is_stored ? slot_of(walk, walk->frame_pointer, slot) : register_of(walk, number);
}

static void name_method(const JavaWalk *walk, uint64_t method, uint64_t bytecode, Stack *stack)
{
    const size_t count = stack->count--; // in the place of the interpreter's own name
    java_cache_method(walk->cache, walk->thread, method, bytecode, stack);
    stack->count = count;
}

static bool leave_interpreter(const JavaWalk *walk, Stack *stack)
{
    if (walk->place.state == JAVA_FRAME_ABSENT) {
        name_method(walk, register_of(walk, REGISTER_METHOD), 0, stack);
        return leave_passage(walk);
    }
    if (walk->place.state == JAVA_FRAME_MAY_BE_GONE && leave_after_return(walk)) {
        stack->count--;
        return true;
    }
    const uint64_t bytecode = walk->thread->was_interrupted
                                  ? register_of(walk, REGISTER_BYTECODE)
                                  : slot_of(walk, walk->frame_pointer, SLOT_OF_BYTECODE);
    if (walk->frame_pointer < walk->stack_pointer ||
        (walk->place.state == JAVA_FRAME_UNKNOWN && walk->thread->was_interrupted)) {
        return false;
    }
    name_method(walk, slot_or_register(walk, SLOT_OF_METHOD, REGISTER_METHOD), bytecode, stack);
    JavaCaller caller = by_frame_pointer(walk);
    caller.stack_pointer = slot_or_register(walk, SLOT_OF_CALLER_STACK, REGISTER_CALLER_STACK);
    return go_to_stated(walk, caller);
}

static JavaCaller by_frame_state(const JavaWalk *walk, JavaFrameState state)
{
    const uint64_t frame_end = walk->stack_pointer + walk->place.frame_bytes;
    if (state == JAVA_FRAME_POINTER_SAVED) {
        return above_frame(walk, walk->stack_pointer + 2 * WORD);
    }
    if (state == JAVA_FRAME_ABSENT || walk->place.frame_bytes == 0) {
        return returning_at(walk, walk->stack_pointer);
    }
    return state == JAVA_FRAME_EMPTY ? returning_at(walk, frame_end - WORD)
                                     : above_frame(walk, frame_end);
}

// A frame that is to be deoptimized returns to a handler, which says nothing of what is inlined.
static void name_original_call(const JavaWalk *walk, Stack *stack)
{
    const uint64_t pc = word_at(walk, walk->stack_pointer + walk->place.original_pc_offset);
    const size_t count = stack->count--;
    if (!vm_range_has(walk->place.blob, pc) ||
        !java_cache_code(walk->cache, walk->thread, pc, false, &(JavaPlace){}, stack)) {
        stack->count = count;
    }
}

// Of a frame that is up to so many words larger than it seems.
static bool leave_borrowed_room(const JavaWalk *walk, uint64_t frame_end, uint64_t most_words)
{
    for (uint64_t words = 0; words <= most_words; words++) {
        if (go_to_likely(walk, above_frame(walk, frame_end + words * WORD))) {
            return true;
        }
    }
    return false;
}

static bool leave_compiled(const JavaWalk *walk, Stack *stack)
{
    if (walk->place.is_deoptimized) {
        name_original_call(walk, stack);
    }
    const JavaCaller stated = by_frame_state(walk, walk->place.state);
    if (go_to_stated(walk, stated)) {
        return true;
    }
    if (stated.pc == 0 && lies_past_copy(walk, stated.stack_pointer - WORD)) {
        return false;
    }
    if (walk->thread->was_interrupted &&
        go_to_likely(walk, returning_at(walk, walk->stack_pointer))) {
        return true;
    }
    // Some instructions stand for a sequence that borrows room on the stack.
    return leave_borrowed_room(walk, walk->stack_pointer + walk->place.frame_bytes,
                               MOST_WORDS_PUSHED_BY_METHOD);
}

static bool go_to_caller_of_blob(const JavaWalk *walk, JavaCaller caller)
{
    JavaPlace place;
    return walk->place.state == JAVA_FRAME_WHOLE && find_return(walk, caller.pc, &place) &&
           vm_range_has(walk->place.blob, place.callee) && go_to(walk, caller);
}

// Some stubs have a frame of a stated size, some keep a frame pointer, and the rest push a little.
static bool leave_stub(const JavaWalk *walk)
{
    const JavaCaller framed = by_frame_pointer(walk);
    // A method's entry barrier pushes a word before it makes its frame.
    JavaCaller past_cookie = returning_at(walk, framed.stack_pointer);
    past_cookie.frame_pointer = framed.frame_pointer;
    if (go_to_caller_of_blob(walk, framed) || go_to_caller_of_blob(walk, past_cookie)) {
        return true;
    }
    const JavaCaller stated = by_frame_state(walk, walk->place.state);
    if (walk->thread->was_interrupted ? go_to_likely(walk, stated) : go_to_stated(walk, stated)) {
        return true;
    }
    for (uint64_t words = 0; words < MOST_WORDS_PUSHED_BY_STUB; words++) {
        const JavaCaller caller = returning_at(walk, walk->stack_pointer + words * WORD);
        if (go_to_likely(walk, caller.stack_pointer == framed.stack_pointer ? framed : caller)) {
            return true;
        }
    }
    return go_to_native(walk, stated) || go_to_likely(walk, framed) || go_to_native(walk, framed);
}

static bool leave(const JavaWalk *walk, Stack *stack)
{
    if (walk->place.kind == JAVA_INTERPRETER) {
        return leave_interpreter(walk, stack);
    }
    if (walk->place.state == JAVA_FRAME_UNKNOWN) {
        return false;
    }
    switch (walk->place.kind) {
    case JAVA_COMPILED:
        return leave_compiled(walk, stack);
    case JAVA_ADAPTER:
        return leave_passage(walk) || leave_call_of_adapter(walk);
    case JAVA_CALL_STUB:
        return go_to_native(walk, walk->place.state == JAVA_FRAME_WHOLE
                                      ? by_frame_pointer(walk)
                                      : by_frame_state(walk, walk->place.state));
    case JAVA_THAW: // on to the carrier thread, past the record of the continuation's entry
        return leave_borrowed_room(walk, walk->stack_pointer + 2 * WORD, MOST_WORDS_PUSHED_BY_STUB);
    default:
        return leave_stub(walk);
    }
}

// The same step for a BPF program, given the caller's stack pointer if that was found.
static PlainRule plain_rule_of(const JavaWalk *walk, uint64_t caller_stack)
{
    const int32_t word = WORD;
    PlainRule rule = {PLAIN_FROM_FRAME_POINTER, 2 * word, -word, -2 * word};
    const JavaCodeKind kind = walk->place.kind;
    if (walk->place.state != JAVA_FRAME_WHOLE || walk->place.is_deoptimized) {
        return (PlainRule){};
    }
    if (kind == JAVA_INTERPRETER) {
        rule.stack_pointer_offset = SLOT_OF_CALLER_STACK - rule.frame_offset;
        rule.telling_offsets[0] = SLOT_OF_METHOD - rule.frame_offset;
        rule.telling_offsets[1] = SLOT_OF_BYTECODE - rule.frame_offset;
    } else if (kind == JAVA_THAW) {
        rule.base = PLAIN_AT_END;
    } else if (caller_stack == 0 ? kind == JAVA_COMPILED
                                 : caller_stack == walk->stack_pointer + walk->place.frame_bytes) {
        rule.base = PLAIN_FROM_STACK_POINTER;
        rule.frame_offset = (int32_t)walk->place.frame_bytes;
    } else if (kind == JAVA_COMPILED ||
               (kind != JAVA_CALL_STUB && caller_stack != walk->frame_pointer + 2 * WORD)) {
        return (PlainRule){};
    }
    return rule;
}

UnwindStep java_step(JavaCache *cache, const RuntimeHost *host, Unwinding *unwinding, Stack *stack,
                     JavaPlace *place)
{
    const uint64_t *registers = unwinding->registers.values;
    JavaWalk walk = {
        cache, host, unwinding, {}, registers[REGISTER_STACK], registers[REGISTER_FRAME]};
    if (!java_cache_code(cache, unwinding, registers[REGISTER_PC] & CODE_ADDRESS_MASK,
                         unwinding->was_interrupted, &walk.place, stack)) {
        stack_add(stack,
                  function_named(host->functions, FRAME_OF_USER, "[jit]", span_of("[unknown]")));
        return UNWIND_STUCK;
    }
    *place = walk.place;
    const bool is_at_call = !unwinding->was_interrupted;
    const bool has_left = leave(&walk, stack);
    if (is_at_call) {
        unwinding->generated_rule = plain_rule_of(&walk, has_left ? registers[REGISTER_STACK] : 0);
    }
    return has_left ? UNWIND_TO_CALLER : UNWIND_STUCK;
}
