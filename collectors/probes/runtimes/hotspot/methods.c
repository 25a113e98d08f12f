#include "collectors/probes/runtimes/hotspot/methods.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

// False unless it is a name, which is never empty and holds no NUL.
static bool read_symbol(VmReader *reader, uint64_t symbol, char *text, size_t capacity,
                        VmWitnesses *witnesses)
{
    const uint64_t whole_length = vm_field(reader, symbol, VM_SYMBOL_LENGTH);
    const size_t length = (size_t)MIN(whole_length, capacity - 1);
    const uint64_t address = symbol + vm_place(reader, VM_SYMBOL_TEXT);
    vm_read(reader, address, text, length);
    vm_witness(reader, witnesses, address, length);
    text[length] = '\0';
    return length > 0 && strlen(text) == length;
}

static bool read_constant(VmReader *reader, uint64_t pool, uint64_t index, char *text,
                          size_t capacity, VmWitnesses *witnesses)
{
    const uint64_t slot = pool + vm_place(reader, VM_SIZE_OF_POOL) + index * sizeof(uint64_t);
    vm_witness(reader, witnesses, slot, sizeof(uint64_t));
    return index > 0 && index < vm_field(reader, pool, VM_POOL_LENGTH) &&
           read_symbol(reader, vm_word(reader, slot), text, capacity, witnesses);
}

// A class file names its source without a folder, which by custom is that of its package.
static void name_source(VmReader *reader, uint64_t pool, const char *class_name, JavaName *name)
{
    const uint64_t holder = vm_field(reader, pool, VM_POOL_CLASS);
    const uint64_t index = vm_field(reader, pool, VM_POOL_SOURCE_INDEX) +
                           vm_field(reader, holder, VM_CLASS_SOURCE_INDEX);
    char file[sizeof name->source / 2];
    if (read_constant(reader, pool, index, file, sizeof file, &(VmWitnesses){})) {
        const char *slash = strrchr(class_name, '/');
        const size_t folder = slash != NULL ? (size_t)(slash + 1 - class_name) : 0;
        snprintf(name->source, sizeof name->source, "%.*s%s",
                 folder <= sizeof file ? (int)folder : 0, class_name, file);
    } else {
        snprintf(name->source, sizeof name->source, "[no source]");
    }
}

bool java_method_name(VmReader *reader, uint64_t method, JavaName *name, VmWitnesses *witnesses)
{
    const uint64_t constant_part =
        vm_witnessed_field(reader, witnesses, method, VM_METHOD_CONSTANT_PART);
    vm_witness(reader, witnesses, constant_part, (size_t)vm_place(reader, VM_SIZE_OF_METHOD));
    const uint64_t pool = vm_field(reader, constant_part, VM_METHOD_POOL);
    const uint64_t holder = vm_witnessed_field(reader, witnesses, pool, VM_POOL_CLASS);
    char class_name[sizeof name->symbol * 2 / 3];
    char method_name[sizeof name->symbol / 3];
    if (!read_symbol(reader, vm_witnessed_field(reader, witnesses, holder, VM_CLASS_NAME),
                     class_name, sizeof class_name, witnesses) ||
        !read_constant(reader, pool, vm_field(reader, constant_part, VM_METHOD_NAME_INDEX),
                       method_name, sizeof method_name, witnesses)) {
        return false;
    }
    // The name of a lambda's class ends in an address, which differs from run to run.
    char *address = strstr(class_name, "+0x");
    if (address != NULL) {
        *address = '\0';
    }
    name_source(reader, pool, class_name, name);
    for (char *slash = class_name; (slash = strchr(slash, '/')) != NULL;) {
        *slash = '.';
    }
    snprintf(name->symbol, sizeof name->symbol, "%s.%s", class_name, method_name);
    return true;
}

VmRange java_method_bytecodes(VmReader *reader, uint64_t method)
{
    const uint64_t constant_part = vm_field(reader, method, VM_METHOD_CONSTANT_PART);
    const uint64_t start = constant_part + vm_place(reader, VM_SIZE_OF_METHOD);
    return (VmRange){start, start + vm_field(reader, constant_part, VM_METHOD_CODE_BYTES)};
}

static uint32_t take_signed(VmReader *reader, uint64_t *address)
{
    const uint32_t folded = vm_take_packed(reader, address);
    return (folded >> 1) ^ -(folded & 1);
}

// The table follows the bytecodes. Each entry is a step from the last, mostly in a single byte.
size_t java_method_lines(VmReader *reader, uint64_t method, JavaLine lines[MOST_JAVA_LINES])
{
    enum { HAS_LINES = 1, LONG_STEP = 0xff, LINE_BITS = 3 };
    const uint64_t constant_part = vm_field(reader, method, VM_METHOD_CONSTANT_PART);
    if ((vm_field(reader, constant_part, VM_METHOD_FLAGS) & HAS_LINES) == 0) {
        return 0;
    }
    uint64_t address = java_method_bytecodes(reader, method).end;
    uint32_t bytecode = 0;
    uint32_t line = 0;
    for (size_t count = 0; count < MOST_JAVA_LINES; count++) {
        const uint32_t step = (uint32_t)vm_number(reader, address++, 1);
        if (step == 0) {
            return count;
        }
        bytecode += step == LONG_STEP ? take_signed(reader, &address) : step >> LINE_BITS;
        line += step == LONG_STEP ? take_signed(reader, &address) : step % (1 << LINE_BITS);
        lines[count] = (JavaLine){(uint16_t)bytecode, (uint16_t)line};
    }
    return 0;
}

uint32_t java_line_of(const JavaLine lines[], size_t count, uint64_t bytecode_index)
{
    JavaLine best = {};
    for (size_t index = 0; index < count && bytecode_index <= UINT16_MAX; index++) {
        if (lines[index].first_bytecode <= bytecode_index &&
            lines[index].first_bytecode >= best.first_bytecode) {
            best = lines[index];
        }
    }
    return best.line;
}
