// Tells usetop the path of a file, from its inode. That works for one that is closed or deleted.
#pragma once

#include "collectors/io/kernel.bpf.h"
#include "collectors/io/layout.h"

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 512 << 10);
} paths SEC(".maps");

typedef struct PathDraft {
    __u64 is_in_use; // by a program that this one has interrupted
    __u64 length;
    __u64 next; // the dentry whose name is to be added
    IoPath path;
} PathDraft;

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, PathDraft);
} path_drafts SEC(".maps");

enum { MOST_PATH_DEPTH = 256 };

static __always_inline PathDraft *own_draft(void)
{
    return bpf_map_lookup_elem(&path_drafts, &(__u32){0});
}

// NULL where the kernel has forgotten its name, or it never had one.
static __always_inline const struct dentry *first_name_of(const struct inode *inode)
{
    const void *alias = BPF_CORE_READ(inode, i_dentry.first);
    if (alias == NULL) {
        return NULL;
    }
    if (bpf_core_field_exists(((struct dentry___old *)0)->d_u)) {
        return alias - OFFSET_OF(struct dentry___old, d_u);
    }
    return alias - OFFSET_OF(struct dentry, d_alias);
}

// Returns whether there was one.
__noinline int add_name(void)
{
    PathDraft *draft = own_draft();
    if (draft == NULL) {
        return false;
    }
    const struct dentry *entry = (const void *)draft->next;
    const struct dentry *parent = BPF_CORE_READ(entry, d_parent);
    const unsigned char *name = BPF_CORE_READ(entry, d_name.name);
    const __u64 length = draft->length;
    if (parent == entry || length >= IO_PATH_BYTES) {
        return false;
    }
    const long added = bpf_probe_read_kernel_str(&draft->path.names[length], IO_NAME_BYTES, name);
    if (added <= 0) {
        return false;
    }
    draft->length = length + (__u64)added;
    draft->next = (__u64)parent;
    return true;
}

// Returns whether it could.
__noinline int announce_path(__u64 file, __u64 address)
{
    const struct inode *inode = (const void *)address;
    PathDraft *draft = own_draft();
    if (draft == NULL || draft->is_in_use) {
        return false;
    }
    *(volatile __u64 *)&draft->is_in_use = true;
    draft->length = 0;
    draft->next = (__u64)first_name_of(inode);
#pragma nounroll
    for (int depth = 0; depth < MOST_PATH_DEPTH; depth++) {
        if (!add_name()) {
            break;
        }
    }
    draft->path.file = file;
    draft->path.filesystem = BPF_CORE_READ(inode, i_sb, s_dev);
    draft->path.reaches_root = draft->next == (__u64)BPF_CORE_READ(inode, i_sb, s_root);
    const __u64 bytes = __builtin_offsetof(IoPath, names) + draft->length;
    const bool is_sent = bytes <= sizeof(IoPath) &&
                         bpf_ringbuf_output(&paths, &draft->path, bytes, BPF_RB_NO_WAKEUP) == 0;
    draft->is_in_use = false;
    return is_sent;
}
