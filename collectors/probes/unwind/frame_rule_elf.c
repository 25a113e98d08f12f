#include "collectors/probes/unwind/frame_rule.h"

#include "base/allocate.h"

#include <dwarf.h>

enum {
    MAX_OPERATIONS = 128,
    MAX_OPERANDS_PENDING = 8,
    // The canonical frame address, from which most registers are found, is worked out first.
    TARGET_FRAME_ADDRESS = UINT8_MAX,
};

typedef struct Operation {
    uint8_t target; // the register that its expression yields
    uint8_t code;
    uint8_t source; // the register that it reads
    int32_t number;
} Operation;

struct FrameRule {
    uint8_t return_register;
    bool is_outermost;
    bool is_signal_frame;
    size_t count;
    Operation operations[]; // one DWARF expression after another
};

typedef struct Program {
    Operation operations[MAX_OPERATIONS];
    size_t count;
} Program;

// Everything that reads a register becomes DW_OP_bregx, and every constant DW_OP_consts.
static Operation simplify(const Dwarf_Op *operation, uint8_t target)
{
    const uint8_t code = operation->atom;
    const int32_t number = (int32_t)operation->number;
    const uint8_t source = operation->number < UINT8_MAX ? (uint8_t)number : UINT8_MAX;
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
        return (Operation){target, DW_OP_bregx, (uint8_t)(code - DW_OP_breg0), number};
    }
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
        return (Operation){target, DW_OP_consts, 0, code - DW_OP_lit0};
    }
    if (code >= DW_OP_const1u && code <= DW_OP_consts) {
        return (Operation){target, DW_OP_consts, 0, number};
    }
    if (code == DW_OP_bregx || code == DW_OP_regx) {
        return (Operation){target, DW_OP_bregx, source, (int32_t)operation->number2};
    }
    return (Operation){target, code, 0, number};
}

// An expression for a register gives the place where it was saved, unless it says otherwise.
static bool add_expression(Program *program, uint8_t target, const Dwarf_Op *source, size_t count)
{
    if (count == 0 || program->count + count >= MAX_OPERATIONS) {
        return false;
    }
    for (size_t index = 0; index < count; index++) {
        program->operations[program->count++] = simplify(&source[index], target);
    }
    const uint8_t last = source[count - 1].atom;
    if (target != TARGET_FRAME_ADDRESS && last != DW_OP_stack_value && last != DW_OP_regx) {
        program->operations[program->count++] = (Operation){target, DW_OP_deref};
    }
    return true;
}

FrameRule *frame_rule_new(Dwarf_Frame *frame)
{
    FrameRule head = {};
    const int return_register = dwarf_frame_info(frame, NULL, NULL, &head.is_signal_frame);
    Program program = {};
    Dwarf_Op *expression = NULL;
    size_t count = 0;
    if (return_register < 0 || return_register >= REGISTER_COUNT ||
        dwarf_frame_cfa(frame, &expression, &count) != 0 ||
        !add_expression(&program, TARGET_FRAME_ADDRESS, expression, count)) {
        return NULL;
    }
    head.return_register = (uint8_t)return_register;
    for (int number = 0; number < REGISTER_COUNT; number++) {
        Dwarf_Op room[3];
        if (dwarf_frame_register(frame, number, room, &expression, &count) != 0) {
            continue;
        }
        // No operations mean "unchanged" with a NULL expression, and "undefined" with any other.
        head.is_outermost |= number == return_register && count == 0 && expression != NULL;
        add_expression(&program, (uint8_t)number, expression, count);
    }
    head.count = program.count;
    FrameRule *rule = allocate(sizeof head + program.count * sizeof(Operation));
    *rule = head;
    memcpy(rule->operations, program.operations, program.count * sizeof(Operation));
    return rule;
}

typedef struct Machine {
    const Unwinding *unwinding;
    uint64_t frame_address;
    uint64_t operands[MAX_OPERANDS_PENDING];
    size_t depth;
} Machine;

static bool push(Machine *machine, uint64_t value)
{
    if (machine->depth == MAX_OPERANDS_PENDING) {
        return false;
    }
    machine->operands[machine->depth++] = value;
    return true;
}

static bool pop(Machine *machine, uint64_t *value)
{
    if (machine->depth == 0) {
        return false;
    }
    *value = machine->operands[--machine->depth];
    return true;
}

// Compilers and linkers use these few, for realigned stacks and the procedure linkage table.
static bool combine(Machine *machine, uint8_t code)
{
    uint64_t left = 0;
    uint64_t right = 0;
    if (!pop(machine, &right) || !pop(machine, &left)) {
        return false;
    }
    switch (code) {
    case DW_OP_plus:
        return push(machine, left + right);
    case DW_OP_minus:
        return push(machine, left - right);
    case DW_OP_mul:
        return push(machine, left * right);
    case DW_OP_and:
        return push(machine, left & right);
    case DW_OP_shl:
        return right < 64 && push(machine, left << right);
    case DW_OP_ge:
        return push(machine, (int64_t)left >= (int64_t)right);
    default:
        return false;
    }
}

static bool execute(Machine *machine, const Operation *operation)
{
    const uint64_t number = (uint64_t)(int64_t)operation->number;
    uint64_t top = 0;
    switch (operation->code) {
    case DW_OP_bregx:
        return operation->source < REGISTER_COUNT &&
               push(machine, machine->unwinding->registers.values[operation->source] + number);
    case DW_OP_call_frame_cfa:
        return push(machine, machine->frame_address);
    case DW_OP_consts:
        return push(machine, number);
    case DW_OP_plus_uconst:
        return pop(machine, &top) && push(machine, top + number);
    case DW_OP_deref:
        return pop(machine, &top) && unwinding_read(machine->unwinding, top, &top) &&
               push(machine, top);
    case DW_OP_stack_value:
        return true;
    default:
        return combine(machine, operation->code);
    }
}

// Runs the expression that starts at `*next`, and moves on to the one after it.
static bool evaluate(Machine *machine, const FrameRule *rule, size_t *next, uint64_t *value)
{
    const uint8_t target = rule->operations[*next].target;
    bool is_sound = true;
    machine->depth = 0;
    for (; *next < rule->count && rule->operations[*next].target == target; ++*next) {
        is_sound = is_sound && execute(machine, &rule->operations[*next]);
    }
    return is_sound && pop(machine, value);
}

UnwindStep frame_rule_apply(const FrameRule *rule, Unwinding *unwinding)
{
    if (rule->is_outermost) {
        return UNWIND_AT_OUTERMOST;
    }
    Machine machine = {.unwinding = unwinding};
    size_t next = 0;
    if (!evaluate(&machine, rule, &next, &machine.frame_address)) {
        return UNWIND_STUCK;
    }
    Registers caller = unwinding->registers;
    caller.values[REGISTER_STACK] = machine.frame_address;
    while (next < rule->count) {
        // A register that cannot be read keeps its value: in an epilogue it has been popped.
        const uint8_t target = rule->operations[next].target;
        if (!evaluate(&machine, rule, &next, &caller.values[target]) &&
            target == rule->return_register) {
            return UNWIND_STUCK;
        }
    }
    caller.values[REGISTER_PC] = caller.values[rule->return_register];
    unwinding->registers = caller;
    unwinding->was_interrupted = rule->is_signal_frame;
    return UNWIND_TO_CALLER;
}

// Where a register is saved, from the frame address: 0 if it is not. False for any other rule.
static bool find_saved_offset(const FrameRule *rule, uint8_t target, int32_t *offset)
{
    *offset = 0;
    for (size_t index = 0; index < rule->count; index++) {
        const Operation *operation = &rule->operations[index];
        if (operation->target != target) {
            continue;
        }
        if (operation->code == DW_OP_plus_uconst) {
            *offset += operation->number;
        } else if (operation->code != DW_OP_call_frame_cfa && operation->code != DW_OP_deref) {
            return false;
        }
    }
    return true;
}

bool frame_rule_make_plain(const FrameRule *rule, PlainRule *plain)
{
    *plain = (PlainRule){PLAIN_AT_END};
    if (rule->is_outermost) {
        return true;
    }
    const Operation *first = &rule->operations[0];
    const bool is_offset =
        first->code == DW_OP_bregx && (rule->count == 1 || first[1].target != TARGET_FRAME_ADDRESS);
    const bool is_from_frame = first->source == REGISTER_FRAME;
    plain->base = is_from_frame ? PLAIN_FROM_FRAME_POINTER : PLAIN_FROM_STACK_POINTER;
    plain->frame_offset = first->number;
    return is_offset && (is_from_frame || first->source == REGISTER_STACK) &&
           !rule->is_signal_frame &&
           find_saved_offset(rule, rule->return_register, &plain->return_offset) &&
           find_saved_offset(rule, REGISTER_FRAME, &plain->frame_pointer_offset);
}
