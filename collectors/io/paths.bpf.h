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
    IoPath path;
} PathDraft;

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, PathDraft);
} path_drafts SEC(".maps");

typedef struct PathWalk {
    const struct dentry *next;
    PathDraft *draft;
} PathWalk;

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

static long add_name(__u32 depth, PathWalk *walk)
{
    const struct dentry *entry = walk->next;
    const struct dentry *parent = BPF_CORE_READ(entry, d_parent);
    const __u64 length = walk->draft->length;
    if (parent == entry || length >= IO_PATH_BYTES) {
        return 1;
    }
    const long added = bpf_probe_read_kernel_str(&walk->draft->path.names[length], IO_NAME_BYTES,
                                                 BPF_CORE_READ(entry, d_name.name));
    if (added <= 0) {
        return 1;
    }
    walk->draft->length = length + (__u64)added;
    walk->next = parent;
    return 0;
}

// Returns whether it could.
__noinline int announce_path(__u64 file, __u64 address)
{
    const struct inode *inode = (const void *)address;
    PathDraft *draft = bpf_map_lookup_elem(&path_drafts, &(__u32){0});
    if (draft == NULL || draft->is_in_use) {
        return false;
    }
    *(volatile __u64 *)&draft->is_in_use = true;
    draft->length = 0;
    PathWalk walk = {first_name_of(inode), draft};
    bpf_loop(IO_PATH_BYTES / 2, add_name, &walk, 0);
    draft->path.file = file;
    draft->path.filesystem = BPF_CORE_READ(inode, i_sb, s_dev);
    draft->path.reaches_root = walk.next == BPF_CORE_READ(inode, i_sb, s_root);
    const __u64 bytes = __builtin_offsetof(IoPath, names) + draft->length;
    const bool is_sent = bytes <= sizeof(IoPath) &&
                         bpf_ringbuf_output(&paths, &draft->path, bytes, BPF_RB_NO_WAKEUP) == 0;
    draft->is_in_use = false;
    return is_sent;
}
