#include "collectors/probes/stacks/stack.h"

#include "collectors/probes/runtimes/hosted.h"

void stack_add_kernel(Stack *stack, Symbolizer *symbolizer, const uint64_t addresses[],
                      size_t count)
{
    for (size_t index = 0; index < count && addresses[index] != 0 && stack_has_room(stack);
         index++) {
        stack_add(stack, symbolizer_kernel(symbolizer, addresses[index] - (index > 0)));
    }
}

const Function *stack_function_at(Symbolizer *symbolizer, pid_t pid, uint64_t address)
{
    Unwinding unwinding = {.registers.values[REGISTER_PC] = address, .was_interrupted = true};
    Stack stack;
    stack.count = 0;
    runtimes_step(symbolizer, pid, &unwinding, &stack);
    return stack.count > 0 ? stack.frames[0]->whole : symbolizer_user(symbolizer, pid, address);
}

void stack_add_user(Stack *stack, Symbolizer *symbolizer, pid_t pid, const uint64_t addresses[],
                    size_t count)
{
    if (count > 0 && addresses[0] != 0) {
        stack_add(stack, symbolizer_user(symbolizer, pid, addresses[0]));
    }
    for (size_t index = 1; index < count && addresses[index] != 0 && stack_has_room(stack);
         index++) {
        // Code without frame pointers sends the kernel off into data.
        const Function *function = symbolizer_site(symbolizer, pid, addresses[index] - 1).function;
        if (function == NULL) {
            return;
        }
        stack_add(stack, function);
    }
}

// For code with no unwinding information, such as a JIT compiler's. On both architectures the
// frame pointer leads to the caller's, with the return address next to it.
static UnwindStep follow_frame_pointer(Unwinding *unwinding)
{
    uint64_t *values = unwinding->registers.values;
    const uint64_t frame = values[REGISTER_FRAME];
    if (frame == 0) {
        return UNWIND_AT_OUTERMOST;
    }
    if (frame < values[REGISTER_STACK] ||
        !unwinding_read(unwinding, frame, &values[REGISTER_FRAME]) ||
        !unwinding_read(unwinding, frame + sizeof(uint64_t), &values[REGISTER_PC])) {
        return UNWIND_STUCK;
    }
    values[REGISTER_STACK] = frame + 2 * sizeof(uint64_t);
    unwinding->was_interrupted = false;
    return UNWIND_TO_CALLER;
}

static UnwindStep step_out(const CodeSite *site, Unwinding *unwinding)
{
#ifdef HAVE_ELFUTILS
    if (site->rule != NULL) {
        return frame_rule_apply(site->rule, unwinding);
    }
#else
    (void)site;
#endif
    return follow_frame_pointer(unwinding);
}

bool stack_plain_rule(const CodeSite *site, PlainRule *plain)
{
    if (site->generated_rule != NULL) {
        *plain = *site->generated_rule;
        return true;
    }
#ifdef HAVE_ELFUTILS
    if (site->rule != NULL) {
        return frame_rule_make_plain(site->rule, plain);
    }
#else
    (void)site;
#endif
    const int32_t word = sizeof(uint64_t);
    *plain = (PlainRule){PLAIN_FROM_FRAME_POINTER, 2 * word, -word, -2 * word};
    return true;
}

const Function *stack_cut_label(Symbolizer *symbolizer)
{
    return symbolizer_label(symbolizer, FRAME_OF_LABEL, "[cut stack]");
}

typedef struct StackWalk {
    Stack *stack;
    Symbolizer *symbolizer;
    pid_t pid;
    const FrameVisitor *visitor;
} StackWalk;

static UnwindStep step_over_generated(const StackWalk *walk, uint64_t pc, Unwinding *unwinding)
{
    Stack *stack = walk->stack;
    const uint64_t instruction = pc - !unwinding->was_interrupted;
    const PlainRule *rule = &unwinding->generated_rule;
    unwinding->generated_rule = (PlainRule){};
    const UnwindStep step = runtimes_step(walk->symbolizer, walk->pid, unwinding, stack);
    if (walk->visitor != NULL && (rule->base == PLAIN_AT_END || rule->frame_offset != 0)) {
        const CodeSite site = {stack->frames[stack->count - 1], .generated_rule = rule};
        walk->visitor->see(walk->visitor->context, instruction, &site);
    }
    return step;
}

static UnwindStep step_over_native(const StackWalk *walk, uint64_t pc, Unwinding *unwinding)
{
    const uint64_t instruction = pc - !unwinding->was_interrupted;
    const CodeSite site = symbolizer_site(walk->symbolizer, walk->pid, instruction);
    if (walk->visitor != NULL) {
        walk->visitor->see(walk->visitor->context, instruction, &site);
    }
    if (site.function == NULL) {
        if (walk->stack->count == 0) {
            stack_add(walk->stack, symbolizer_user(walk->symbolizer, walk->pid, pc));
        }
        return UNWIND_STUCK;
    }
    stack_add(walk->stack, site.function);
    return step_out(&site, unwinding);
}

bool stack_unwind(Stack *stack, Symbolizer *symbolizer, pid_t pid, Unwinding *unwinding,
                  const FrameVisitor *visitor)
{
    const StackWalk walk = {stack, symbolizer, pid, visitor};
    NativeFrames native;
    native.first = stack->count;
    native.thread = unwinding;
    UnwindStep step = UNWIND_TO_CALLER;
    while (step == UNWIND_TO_CALLER && stack_has_room(stack)) {
        const uint64_t pc = unwinding->registers.values[REGISTER_PC] & CODE_ADDRESS_MASK;
        const uint64_t stack_pointer = unwinding->registers.values[REGISTER_STACK];
        size_t added = stack->count;
        if (pc == 0 && stack->count > native.first) {
            step = UNWIND_AT_OUTERMOST;
        } else if ((step = step_over_generated(&walk, pc, unwinding)) == UNWIND_NOT_MINE) {
            step = step_over_native(&walk, pc, unwinding);
        }
        for (; added < stack->count; added++) {
            native.stack_pointers[added] = stack_pointer;
        }
    }
    native.is_whole = step == UNWIND_AT_OUTERMOST;
    runtimes_weave(symbolizer, pid, &native, stack);
    if (!native.is_whole) {
        stack_add(stack, stack_cut_label(symbolizer));
    }
    return native.is_whole;
}

static bool is_standard_library(const Function *function)
{
    return symbol_matches("java.* jdk.* sun.*", function->symbol) ||
           (symbol_matches("*/lib*/python3*/* */lib*/ruby/3* <frozen* <internal:*",
                           function->source) &&
            strstr(function->source, "-packages/") == NULL);
}

const Function *stack_program_frame(const Function *const frames[], size_t count)
{
    const Function *innermost = NULL;
    for (size_t index = 0; index < count; index++) {
        if (frames[index]->source != NULL && !is_standard_library(frames[index])) {
            return frames[index];
        }
        innermost = innermost == NULL && frames[index]->source != NULL ? frames[index] : innermost;
    }
    return innermost;
}
