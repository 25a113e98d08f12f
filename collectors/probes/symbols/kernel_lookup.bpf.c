// Has the kernel name one of its addresses. usetop runs it itself, and attaches it to nothing.
//
// It leaves out program.bpf.h, for whose types libbpf would first read all of the kernel's.
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

char program_license[] SEC("license") = "Dual MIT/GPL";

char name[512];

SEC("raw_tp")
int name_address(const struct bpf_raw_tracepoint_args *context)
{
    static const char format[] = "%ps";
    __u64 address = context->args[0];
    return bpf_snprintf(name, sizeof name, format, &address, sizeof address) <= 0;
}
