#include "collectors/probes/latency/call_plan.h"

#include "collectors/probes/markers/arguments.h"

#include <inttypes.h>
#include <stdlib.h>

// Beyond these, a tail call counts as a departure.
enum { MOST_FOLLOWED_FUNCTIONS = 32 };

// How a machine calls a function, written as a marker's arguments are.
typedef struct Convention {
    const char *arguments;
    const char *go_arguments;
    const char *stack_pointer;
    const char *goroutine;
    const char *first_saved; // of SAVED_REGISTERS in a row that a function has to preserve
    const char *link;        // the register that holds the return address, unless the stack does
    uint8_t return_address_bytes;
} Convention;

static const Convention conventions[] = {
    [X86_64] = {"8@%rdi 8@%rsi 8@%rdx 8@%rcx 8@%r8 8@%r9",
                "8@%rax 8@%rbx 8@%rcx 8@%rdi 8@%rsi 8@%r8 8@%r9 8@%r10 8@%r11", "8@%rsp", "8@%r14",
                "8@%r15", .return_address_bytes = 8},
    [X86_32] = {"4@4(%esp) 4@8(%esp) 4@12(%esp) 4@16(%esp) 4@20(%esp) 4@24(%esp)", "", "4@%esp",
                .first_saved = "8@%r15", .return_address_bytes = 4},
    [ARM_64] = {"8@x0 8@x1 8@x2 8@x3 8@x4 8@x5 8@x6 8@x7",
                "8@x0 8@x1 8@x2 8@x3 8@x4 8@x5 8@x6 8@x7", "8@sp", "8@x28", "8@x19", "8@x30"},
};

typedef struct Planner {
    CallPlan *plan;
    const Code *code;
    Addresses followed;
} Planner;

static void add_role(CallPlan *plan, uint64_t address, CallRole role)
{
    for (size_t index = 0; index < plan->breakpoints.count; index++) {
        if (plan->breakpoints.items[index].address == address) {
            plan->breakpoints.items[index].roles |= role;
            return;
        }
    }
    ARRAY_PUSH(&plan->breakpoints, (Breakpoint){address, role});
}

// Reads the function, and makes sure that its entry and every way out can take a breakpoint.
static bool read_function(const Code *code, uint64_t entry, Steps *steps, Error *error)
{
    if (!body_read(code, entry, steps, error)) {
        return false;
    }
    uint64_t refused = code_breakpoint_for(code, entry) == 0 ? entry : 0;
    for (size_t index = 0; index < steps->count; index++) {
        const Instruction *exit = &steps->items[index].instruction;
        if (exit->flow != FLOW_CALL &&
            (!exit->takes_breakpoint || (exit->flow == FLOW_BRANCH &&
                                         code_breakpoint_for(code, instruction_end(exit)) == 0))) {
            refused = exit->address;
        }
    }
    return refused == 0 ||
           fail(error, "its instruction at %#" PRIx64 " cannot take a breakpoint", refused);
}

// Whether the call can be seen to go on there. The function is planned later.
static bool follow_tail_call(Planner *planner, uint64_t target)
{
    const uint64_t breakpoint = code_breakpoint_for(planner->code, target);
    for (size_t index = 0; index < planner->followed.count; index++) {
        if (code_breakpoint_for(planner->code, planner->followed.items[index]) == breakpoint) {
            return true;
        }
    }
    Steps steps = {};
    const bool is_followed = planner->followed.count < MOST_FOLLOWED_FUNCTIONS &&
                             read_function(planner->code, target, &steps, &(Error){});
    free(steps.items);
    if (is_followed) {
        ARRAY_PUSH(&planner->followed, target);
    }
    return is_followed;
}

static void plan_jump(Planner *planner, const CodeStep *step)
{
    const Instruction *jump = &step->instruction;
    const bool is_followed =
        step->kind == STEP_TAIL_CALL && follow_tail_call(planner, jump->target);
    add_role(planner->plan, jump->address, is_followed ? CALL_JUMPS : CALL_DEPARTS);
    planner->plan->has_departures = planner->plan->has_departures || !is_followed;
    if (jump->flow == FLOW_BRANCH) {
        add_role(planner->plan, code_breakpoint_for(planner->code, instruction_end(jump)),
                 CALL_STAYS);
    }
}

static bool plan_function(Planner *planner, uint64_t entry, bool is_timed, Error *error)
{
    Steps steps = {};
    const bool is_read = read_function(planner->code, entry, &steps, error);
    if (is_read) {
        add_role(planner->plan, code_breakpoint_for(planner->code, entry),
                 is_timed ? CALL_ENTERS : CALL_ARRIVES);
    }
    for (size_t index = 0; is_read && index < steps.count; index++) {
        const CodeStep *step = &steps.items[index];
        if (step->kind == STEP_RETURN) {
            add_role(planner->plan, step->instruction.address,
                     is_timed && !step->is_in_part ? CALL_RETURNS : CALL_MAY_RETURN);
        } else if (step->kind != STEP_CALL) {
            plan_jump(planner, step);
        }
    }
    free(steps.items);
    return is_read;
}

bool call_plan_add_function(CallPlan *plan, const Code *code, uint64_t entry, Error *error)
{
    Planner planner = {plan, code};
    ARRAY_PUSH(&planner.followed, entry);
    bool is_planned = true;
    for (size_t index = 0; is_planned && index < planner.followed.count; index++) {
        is_planned = plan_function(&planner, planner.followed.items[index], index == 0, error);
    }
    free(planner.followed.items);
    return is_planned;
}

bool call_plan_add_caller(CallPlan *plan, const Code *code, const Instruction *call)
{
    const uint64_t after = code_breakpoint_for(code, instruction_end(call));
    const bool varies = call->target == 0;
    if (after == 0 || (varies && !call->takes_breakpoint)) {
        return false;
    }
    add_role(plan, after, CALL_RESUMES);
    if (varies) {
        add_role(plan, call->address, CALL_REPLACES);
    }
    return true;
}

static void locate(const char *argument, Operand *operand)
{
    if (argument != NULL) {
        argument_locate(span_of(argument), operand);
    }
}

UprobePlace call_plan_place(const Code *code, const Breakpoint *breakpoint)
{
    const Convention *convention = &conventions[code->set];
    UprobePlace place = {
        .edge = (breakpoint->roles & CALL_ENTERS) != 0 ? EDGE_START : EDGE_END,
        .offset = elf_file_offset_of(&code->file, breakpoint->address, PF_X),
    };
    CallOperands *call = &place.operands.call;
    call->roles = breakpoint->roles;
    call->return_address_bytes = convention->return_address_bytes;
    locate(convention->stack_pointer, &call->stack_pointer);
    locate(convention->link, &call->link);
    if (code->is_go) {
        locate(convention->goroutine, &call->goroutine);
    } else {
        locate(convention->first_saved, &call->first_saved);
    }
    return place;
}

const char *call_plan_arguments(const Code *code)
{
    return code->is_go ? conventions[code->set].go_arguments : conventions[code->set].arguments;
}
