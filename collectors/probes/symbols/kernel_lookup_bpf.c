#include "collectors/probes/symbols/kernel_lookup.h"

#include "base/allocate.h"
#include "base/span.h"
#include "collectors/bpf/loader.h"
#include "collectors/probes/symbols/kernel_lookup.skel.h"

#include <bpf/bpf.h>
#include <stdlib.h>

struct KernelLookup {
    struct kernel_lookup_bpf *program;
};

KernelLookup *kernel_lookup_open(void)
{
    if (!bpf_check(&(Error){})) {
        return NULL;
    }
    struct kernel_lookup_bpf *program = allocation_checked(kernel_lookup_bpf__open());
    if (!bpf_load(program->skeleton, &(Error){})) {
        kernel_lookup_bpf__destroy(program);
        return NULL;
    }
    KernelLookup *lookup = NEW(KernelLookup);
    lookup->program = program;
    return lookup;
}

void kernel_lookup_close(KernelLookup *lookup)
{
    if (lookup != NULL) {
        kernel_lookup_bpf__destroy(lookup->program);
        free(lookup);
    }
}

const char *kernel_lookup_name(KernelLookup *lookup, uint64_t address)
{
    struct bpf_test_run_opts run;
    memset(&run, 0, sizeof run); // libbpf refuses padding that is not zero.
    run.sz = sizeof run;
    run.ctx_in = &address;
    run.ctx_size_in = sizeof address;
    const int program = bpf_program__fd(lookup->program->progs.name_address);
    const char *name = lookup->program->bss->name;
    const bool is_named = bpf_prog_test_run_opts(program, &run) == 0 && run.retval == 0 &&
                          !span_starts_with(span_of(name), "0x");
    return is_named ? name : NULL;
}
