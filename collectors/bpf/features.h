// What this kernel's BPF offers, from its own types or by trying. Its version says little, since
// vendors backport. Only with libbpf, and after bpf_check().
#pragma once

#include <linux/bpf.h>

// For a helper that needs no particular attachment.
bool bpf_kernel_has_helper(enum bpf_prog_type type, enum bpf_func_id helper);
// Whether a program can be told which of its attachments it runs for.
bool bpf_kernel_has_cookies(void);
// Whether the types of modules can be read too.
bool bpf_kernel_describes_modules(void);

// These two read the kernel's types, which take megabytes until this thread's next bpf_load().

// For the name of a type or a function.
bool bpf_kernel_knows(const char *name);
// 0 where there is no such tracepoint.
unsigned bpf_tracepoint_arguments(const char *tracepoint);

void bpf_kernel_types_forget(void);
