// Include this before a generated BPF skeleton.
#pragma once

#include <bpf/libbpf.h>

#ifdef __clang_analyzer__
// The analyzer assumes that a system library frees nothing, and would see each skeleton leak.
// NOLINTNEXTLINE(readability-redundant-declaration)
void bpf_object__destroy_skeleton(struct bpf_object_skeleton *s)
    __attribute__((ownership_takes(malloc, 1)));
#endif
