#include "collectors/probes/timers/function_names.h"

#include "collectors/probes/timers/layout.h"

#include <bpf/bpf.h>
#include <stdio.h>

#define AS_CALLBACK(name, role) {name, role},

static const Callback with_roles[] = {EACH_FUNCTION_WITH_ROLE(AS_CALLBACK)};

bool function_roles_enter(KernelSymbols *kernel, int callbacks, Error *error)
{
    if (!kernel_symbols_read(kernel)) {
        return fail(error, "on this kernel the probe needs the addresses in /proc/kallsyms, which "
                           "are hidden (kernel.kptr_restrict, CAP_SYSLOG)");
    }
    for (size_t place = 0; place < kernel->table.symbols.count; place++) {
        const Symbol *symbol = &kernel->table.symbols.items[place];
        for (size_t index = 0; index < LENGTH_OF(with_roles); index++) {
            if (strcmp(symbol_name(&kernel->table, symbol), with_roles[index].name) == 0) {
                bpf_map_update_elem(callbacks, &symbol->start, &with_roles[index], BPF_ANY);
            }
        }
    }
    return true;
}

void function_name_write(const KernelSymbols *kernel, uint64_t address, char *name, size_t room)
{
    const Symbol *symbol = symbol_table_find(&kernel->table, address);
    const bool is_known = symbol != NULL && symbol->start == address;
    snprintf(name, room, "%s", is_known ? symbol_name(&kernel->table, symbol) : "[unknown]");
    char *before_module = strchr(name, '\t');
    if (before_module != NULL) {
        *before_module = ' ';
    }
}
