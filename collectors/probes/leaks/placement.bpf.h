// Where the kernel puts a mapping within the free area that it has found for it.
#pragma once

#include "collectors/bpf/program.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct mm_struct___size {
    unsigned long total_vm;
};

struct vm_area_struct___offset {
    unsigned long vm_start;
    unsigned long vm_pgoff;
    struct file *vm_file;
};

struct vm_unmapped_area_info {
    unsigned long flags;
    unsigned long length;
    unsigned long align_mask;
};

#pragma clang attribute pop

enum { AREA_IS_TOP_DOWN = 1, SMALLEST_HUGE_PAGE_BYTES = 64 << 10 };

typedef struct FreeArea {
    __u64 address; // 0 if none was sought
    __u64 bytes;
    bool is_top_down;
    bool is_aligned; // for hugetlbfs
} FreeArea;

static __always_inline FreeArea free_area_of(__u64 address,
                                             const struct vm_unmapped_area_info *request)
{
    return (FreeArea){address, BPF_CORE_READ(request, length),
                      (BPF_CORE_READ(request, flags) & AREA_IS_TOP_DOWN) != 0,
                      BPF_CORE_READ(request, align_mask) >= SMALLEST_HUGE_PAGE_BYTES / 2};
}

static __always_inline __u64 page_start(__u64 address)
{
    return address & ~((__u64)surroundings.page_bytes - 1);
}

static long note_file_offset(void *task, const struct vm_area_struct___offset *area, __u64 *place)
{
    *place = BPF_CORE_READ(area, vm_file) != NULL
                 ? *place - area->vm_start + area->vm_pgoff * surroundings.page_bytes
                 : 0;
    return 0;
}

// 0 for anonymous memory, and also while another thread changes the address space.
static __always_inline __u64 file_offset_at(__u64 address)
{
    __u64 place = address;
    return bpf_find_vma(bpf_get_current_task_btf(), address, note_file_offset, &place, 0) == 0
               ? place
               : 0;
}

// To line a mapping up with transparent huge pages, the kernel seeks an area that is longer by one
// of them, or for shared memory by a small page less. See __thp_get_unmapped_area() and
// shmem_get_unmapped_area().
static __always_inline __u64 place_in_area(const FreeArea *area, __u64 bytes, __u64 file_offset)
{
    const __u64 padding = area->bytes - page_start(bytes + surroundings.page_bytes - 1);
    if (padding == 0 || area->is_aligned) {
        return area->address;
    }
    const __u64 huge_page_mask = (padding - 1) | surroundings.page_bytes;
    const __u64 shift = (file_offset - area->address) & huge_page_mask;
    const bool fits_at_both_ends = shift == 0 && padding > huge_page_mask;
    return area->address + (fits_at_both_ends && area->is_top_down ? padding : shift);
}
