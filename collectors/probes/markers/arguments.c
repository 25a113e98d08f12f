#include "collectors/probes/markers/arguments.h"

#include <ctype.h>

// On arm64 an argument has spaces of its own: "8@[sp, 16]".
bool argument_take(Span *rest, Span *argument)
{
    if (!span_take_word(rest, argument)) {
        return false;
    }
    for (Span more; span_ends_with(*argument, ",") && span_take_word(rest, &more);) {
        argument->length = (size_t)(more.bytes + more.length - argument->bytes);
    }
    return true;
}

bool argument_numbered(const char *arguments, size_t number, Span *argument)
{
    for (Span rest = span_of(arguments); argument_take(&rest, argument);) {
        if (--number == 0) {
            return true;
        }
    }
    return false;
}

// The earliest markers give no size, and mean a long.
static void take_size(Span *argument, Operand *operand, bool *is_float)
{
    Span rest = *argument;
    int64_t size = 0;
    const bool has_number = span_take_signed(&rest, &size) && size >= -16 && size <= 16;
    *is_float = span_take_prefix(&rest, "f");
    if (has_number && span_take_prefix(&rest, "@")) {
        *argument = rest;
    } else {
        size = -(int64_t)sizeof(long);
    }
    *operand = (Operand){.base = NO_REGISTER,
                         .index = NO_REGISTER,
                         .bytes = (uint8_t)(size < 0 ? -size : size),
                         .is_signed = size < 0};
}

void argument_append_type(Buffer *out, Span argument)
{
    Operand operand;
    bool is_float = false;
    take_size(&argument, &operand, &is_float);
    const char *integer = operand.is_signed ? "int" : "uint";
    buffer_printf(out, "%s%d", is_float ? "float" : integer, operand.bytes * 8);
}

static Span take_name(Span *rest)
{
    *rest = span_trim(*rest);
    Span name = {rest->bytes, 0};
    while (name.length < rest->length && isalnum((unsigned char)name.bytes[name.length])) {
        name.length++;
    }
    *rest = (Span){rest->bytes + name.length, rest->length - name.length};
    return name;
}

static bool take_x86_register(Span *rest, __s8 *place)
{
    // In the order of pt_regs.
    static const char *const names[][4] = {
        {"r15", "r15d", "r15w", "r15b"}, {"r14", "r14d", "r14w", "r14b"},
        {"r13", "r13d", "r13w", "r13b"}, {"r12", "r12d", "r12w", "r12b"},
        {"rbp", "ebp", "bp", "bpl"},     {"rbx", "ebx", "bx", "bl"},
        {"r11", "r11d", "r11w", "r11b"}, {"r10", "r10d", "r10w", "r10b"},
        {"r9", "r9d", "r9w", "r9b"},     {"r8", "r8d", "r8w", "r8b"},
        {"rax", "eax", "ax", "al"},      {"rcx", "ecx", "cx", "cl"},
        {"rdx", "edx", "dx", "dl"},      {"rsi", "esi", "si", "sil"},
        {"rdi", "edi", "di", "dil"},     [19] = {"rsp", "esp", "sp", "spl"},
    };
    if (!span_take_prefix(rest, "%")) {
        return false;
    }
    const Span name = take_name(rest);
    for (size_t index = 0; index < LENGTH_OF(names); index++) {
        for (size_t width = 0; width < LENGTH_OF(names[0]) && names[index][0] != NULL; width++) {
            if (span_equals(name, names[index][width])) {
                *place = (__s8)index;
                return true;
            }
        }
    }
    return false;
}

static bool take_constant(Span *rest, Operand *operand)
{
    int64_t constant = 0;
    const bool is_taken = span_take_signed(rest, &constant);
    operand->constant = constant;
    return is_taken;
}

// "16(%rdi,%rax,8)", of which any part may be missing.
static bool take_x86_address(Span *rest, Operand *operand)
{
    operand->is_in_memory = true;
    take_constant(rest, operand);
    if (!span_take_prefix(rest, "(") ||
        (!span_starts_with(*rest, ",") && !take_x86_register(rest, &operand->base)) ||
        (span_take_prefix(rest, ",") && !take_x86_register(rest, &operand->index))) {
        return false;
    }
    uint64_t scale = 1;
    if (span_take_prefix(rest, ",") && (!span_take_unsigned(rest, &scale) || scale == 0)) {
        return false;
    }
    operand->index_shift = (uint8_t)__builtin_ctzll(scale);
    return span_take_prefix(rest, ")");
}

static bool take_arm_register(Span *rest, __s8 *place)
{
    enum { STACK_POINTER = 31 };
    Span name = take_name(rest);
    uint64_t number = STACK_POINTER;
    const bool is_known = span_take_prefix(&name, "sp") ||
                          ((span_take_prefix(&name, "x") || span_take_prefix(&name, "w")) &&
                           span_take_unsigned(&name, &number) && number < STACK_POINTER);
    *place = (__s8)number;
    return is_known && name.length == 0;
}

// What follows the bracket of "[x0]", "[sp, 16]" or "[x0, x1]".
static bool take_arm_address(Span *rest, Operand *operand)
{
    operand->is_in_memory = true;
    return take_arm_register(rest, &operand->base) &&
           (!span_take_prefix(rest, ",") || take_constant(rest, operand) ||
            take_arm_register(rest, &operand->index)) &&
           span_take_prefix(rest, "]");
}

static bool take_place(Span *rest, Operand *operand)
{
    if (span_starts_with(*rest, "%")) {
        return take_x86_register(rest, &operand->base);
    }
    if (span_ends_with(*rest, ")")) {
        return take_x86_address(rest, operand);
    }
    if (span_take_prefix(rest, "[")) {
        return take_arm_address(rest, operand);
    }
    if (span_take_prefix(rest, "$")) {
        return take_constant(rest, operand);
    }
    return take_constant(rest, operand) || take_arm_register(rest, &operand->base);
}

bool argument_locate(Span argument, Operand *operand)
{
    take_size(&argument, operand, &(bool){false});
    return operand->bytes > 0 && operand->bytes <= sizeof(uint64_t) &&
           take_place(&argument, operand) && argument.length == 0;
}
