#include "collectors/probes/why/frames.h"

#include "collectors/waiting/memory.h"
#include "collectors/waiting/reader.h"

enum { COPIED_STACK_BYTES = 16 << 10, MOST_FRAMES_WITHOUT_POINTER = 6 };

typedef struct Unwinder {
    WaitReader *reader;
    Symbolizer *symbolizer;
    WatchedTask task;
    Unwinding start;
    uint64_t turns; // on a CPU, by then
} Unwinder;

// Whether the instruction before a return address is x86-64's direct call of that function.
static bool returns_from(const Unwinder *unwinder, uint64_t address, const Function *function)
{
    enum { CALL_OPCODE = 0xe8 };
    const WatchedTask task = unwinder->task;
    uint8_t call[1 + sizeof(int32_t)] = {};
    if (symbolizer_site(unwinder->symbolizer, task.pid, address - 1).function == NULL ||
        memory_read(unwinder->reader, task, address - sizeof call, call, sizeof call) == 0) {
        return false;
    }
    int32_t distance = 0;
    memcpy(&distance, call + 1, sizeof distance);
    const uint64_t callee = address + (uint64_t)(int64_t)distance;
    return call[0] == CALL_OPCODE &&
           symbolizer_site(unwinder->symbolizer, task.pid, callee).function == function;
}

// /proc does not give the frame pointer. It points just below the address to which the function
// returns. 0 if there is none such.
static uint64_t find_frame_pointer(const Unwinder *unwinder, const Function *function)
{
    const Unwinding *start = &unwinder->start;
    uint64_t word = 0;
    for (uint64_t frame = start->stack_address; unwinding_read(start, frame + sizeof word, &word);
         frame += sizeof word) {
        if (returns_from(unwinder, word, function)) {
            return frame;
        }
    }
    return 0;
}

static bool unwind(const Unwinder *unwinder, uint64_t frame_pointer, Stack *stack)
{
    Unwinding unwinding = unwinder->start;
    unwinding.registers.values[REGISTER_FRAME] = frame_pointer;
    stack->count = 0;
    return stack_unwind(stack, unwinder->symbolizer, unwinder->task.pid, &unwinding, NULL);
}

static bool sleeps_on(const LateReading *late)
{
    const Unwinder *unwinder = late->context;
    ThreadState thread;
    return thread_state_read(unwinder->reader->files, unwinder->task, &thread) &&
           thread.letter != 'R' && thread.account.turns == unwinder->turns;
}

bool sleeper_stack_read(WaitReader *reader, Symbolizer *symbolizer, const ThreadState *thread,
                        Stack *stack)
{
    // Code that is followed by its frame pointer would take 0 for the stack's end.
    const uint64_t unknown_frame_pointer = 1;
    char bytes[COPIED_STACK_BYTES];
    const size_t length =
        CAN_UNWIND && thread->has_registers
            ? memory_read(reader, thread->task, thread->stack_pointer, bytes, sizeof bytes)
            : 0;
    if (length == 0) {
        return false;
    }
    Unwinder unwinder = {
        reader,
        symbolizer,
        thread->task,
        {.stack_address = thread->stack_pointer, .stack = {bytes, length}, .was_interrupted = true},
        thread->account.turns};
    unwinder.start.late = (LateReading){thread->task.tid, sleeps_on, &unwinder};
    unwinder.start.registers.values[REGISTER_STACK] = thread->stack_pointer;
    unwinder.start.registers.values[REGISTER_PC] = thread->pc;
    if (!unwind(&unwinder, unknown_frame_pointer, stack) && stack->count > 1 &&
        stack->count <= MOST_FRAMES_WITHOUT_POINTER) {
        const uint64_t frame_pointer =
            find_frame_pointer(&unwinder, stack->frames[stack->count - 2]);
        if (frame_pointer != 0) {
            unwind(&unwinder, frame_pointer, stack);
        }
    }
    return true;
}

static bool is_plumbing(const Function *function)
{
    return symbol_matches(C_LIBRARY_FILES " libstdc++* [[]vdso]", function->object) ||
           symbol_matches("_start WaitEventSetWait* WaitLatch* os::* Platform* Parker::* "
                          "Monitor::wait* ObjectMonitor::* ObjectSynchronizer::* PyThread_* "
                          "*PyEval_* *PyObject_* *PyFunction_* Py_*Main *PyRun_* PyVectorcall_* "
                          "runtime.* InterpreterRuntime::* std::* __gthread_*",
                          function->symbol);
}

const Function *telling_frame(const Stack *stack)
{
    const Function *of_program = stack_program_frame(stack->frames, stack->count);
    if (of_program != NULL) {
        return of_program;
    }
    const Function *plainest = NULL;
    for (size_t index = 0; index < stack->count; index++) {
        const Function *function = stack->frames[index];
        if (function_has_name(function) && !is_plumbing(function)) {
            return function;
        }
        const bool is_public =
            function_has_name(function) && !symbol_matches("__*", function->symbol);
        plainest = plainest == NULL && is_public ? function : plainest;
    }
    return plainest != NULL || stack->count == 0 ? plainest : stack->frames[0];
}
