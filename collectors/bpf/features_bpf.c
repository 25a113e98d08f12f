#include "collectors/bpf/features.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdio.h>

static thread_local struct btf *kernel_types;

bool bpf_kernel_has_helper(enum bpf_prog_type type, enum bpf_func_id helper)
{
    return libbpf_probe_bpf_helper(type, helper, NULL) == 1;
}

bool bpf_kernel_has_cookies(void)
{
    return bpf_kernel_has_helper(BPF_PROG_TYPE_TRACEPOINT, BPF_FUNC_get_attach_cookie);
}

bool bpf_kernel_describes_modules(void)
{
    return bpf_kernel_knows("btf_module");
}

// NULL where there is none.
static const struct btf_type *type_named(const char *name)
{
    if (kernel_types == NULL) {
        kernel_types = btf__load_vmlinux_btf();
    }
    const int id = kernel_types != NULL ? btf__find_by_name(kernel_types, name) : -1;
    return id > 0 ? btf__type_by_id(kernel_types, (uint32_t)id) : NULL;
}

bool bpf_kernel_knows(const char *name)
{
    return type_named(name) != NULL;
}

// Its type is a pointer to a function, whose first parameter is not the tracepoint's own.
unsigned bpf_tracepoint_arguments(const char *tracepoint)
{
    char name[96];
    snprintf(name, sizeof name, "btf_trace_%s", tracepoint);
    const struct btf_type *type = type_named(name);
    while (type != NULL && (btf_is_typedef(type) || btf_is_ptr(type))) {
        type = btf__type_by_id(kernel_types, type->type);
    }
    return type != NULL && btf_is_func_proto(type) ? btf_vlen(type) - 1U : 0;
}

void bpf_kernel_types_forget(void)
{
    btf__free(kernel_types);
    kernel_types = NULL;
}
