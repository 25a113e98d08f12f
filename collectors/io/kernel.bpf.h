// The members of kernel structs that this folder reads. libbpf finds their real offsets when it
// loads the programs; a name with ___ is the same struct as other kernels have it.
#pragma once

#include "collectors/bpf/owner.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct {
    unsigned int flags;
    int tgid;
    struct task_struct *real_parent;
    struct task_struct *group_leader;
    __u64 start_boottime;
    char comm[16];
    struct bio_list *bio_list;
};

// Memory.

struct page {
    unsigned long private;
};

// Before there were folios.
struct page___old {
    struct address_space *mapping;
    unsigned long index;
};

struct folio {
    struct address_space *mapping;
    unsigned long index;
    unsigned long _flags_1;
};

// From Linux 6.1 to 6.5.
struct folio___old {
    unsigned char _folio_order;
};

struct mm_struct {
    struct task_struct *owner;
};

struct vm_area_struct {
    struct mm_struct *vm_mm;
    struct anon_vma *anon_vma;
};

struct rb_node {
    struct rb_node *rb_left;
};

struct rb_root_cached {
    struct rb_node *rb_leftmost;
};

struct anon_vma {
    struct rb_root_cached rb_root;
};

struct anon_vma_chain {
    struct vm_area_struct *vma;
    struct rb_node rb;
};

// Files.

struct hlist_node {
    struct hlist_node *next;
};

struct hlist_head {
    struct hlist_node *first;
};

struct qstr {
    const unsigned char *name;
};

struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
    struct hlist_node d_alias;
};

struct dentry___old {
    union {
        struct hlist_node d_alias;
    } d_u;
};

struct super_block {
    __u32 s_dev;
    unsigned long s_magic;
    struct dentry *s_root;
    struct block_device *s_bdev;
    void *s_fs_info;
};

struct address_space {
    struct inode *host;
};

struct inode {
    unsigned short i_mode;
    struct super_block *i_sb;
    unsigned long i_ino;
    __u32 i_generation;
    struct hlist_head i_dentry;
};

// Before Linux 5.11.
struct inode___old {
    struct block_device *i_bdev;
};

struct file {
    struct address_space *f_mapping;
    struct inode *f_inode;
};

struct kiocb {
    struct file *ki_filp;
    long long ki_pos;
    void (*ki_complete)(struct kiocb *, long);
    int ki_flags;
};

struct iomap_dio {
    struct {
        struct task_struct *waiter;
    } submit;
};

// The block layer.

struct gendisk {
    int major;
    int first_minor;
    char disk_name[32];
    struct request_queue *queue;
    void *private_data;
};

struct request_queue {
    const struct blk_mq_ops *mq_ops;
    struct gendisk *disk;
};

struct block_device {
    struct gendisk *bd_disk;
    __u32 bd_dev;
    void *bd_holder;
    struct {
        int counter;
    } __bd_flags;
};

// Before Linux 6.10 and 6.6.
struct block_device___old {
    __u8 bd_partno;
    struct super_block *bd_super;
};

struct bio_vec {
    struct page *bv_page;
    unsigned int bv_offset;
};

struct bvec_iter {
    __u64 bi_sector;
    unsigned int bi_size;
};

struct bio_set {
    unsigned int front_pad;
};

struct bio {
    struct block_device *bi_bdev;
    unsigned int bi_opf;
    unsigned short bi_flags;
    struct bvec_iter bi_iter;
    void *bi_private;
    struct bio_vec *bi_io_vec;
    struct bio_set *bi_pool;
};

// Before Linux 5.12.
struct bio___old {
    struct gendisk *bi_disk;
};

struct request___old {
    struct gendisk *rq_disk;
};

struct request {
    struct bio *bio;
    unsigned int __data_len;
};

struct blkdev_dio {
    struct bio bio;
};

// Those of modules, which a kernel may lack.

struct loop_device {
    long long lo_offset;
    struct file *lo_backing_file;
};

struct dm_crypt_io {
    struct bio *base_bio;
};

struct xfs_inode {
    struct inode i_vnode;
};

struct btrfs_inode {
    struct inode vfs_inode;
};

struct btrfs_bio {
    struct btrfs_inode *inode; // from Linux 6.3; before, one of the next two is private
    __u64 file_offset;
    void *private;
    struct bio bio;
};

struct btrfs_dio_private___old {
    struct bio bio;
};

struct compressed_bio___old {
    struct inode *inode;
    __u64 start;
};

struct btrfs_device {
    struct block_device *bdev;
};

struct btrfs_fs_devices {
    struct btrfs_device *latest_dev;
};

struct btrfs_fs_info {
    struct btrfs_fs_devices *fs_devices;
};

#pragma clang attribute pop

enum pageflags { PG_head };
enum req_flag_bits { __REQ_SYNC, __REQ_META, __REQ_FUA, __REQ_PREFLUSH, __REQ_SWAP };

#define REQUEST_FLAG(name) (1U << bpf_core_enum_value(enum req_flag_bits, __REQ_##name))
#define OFFSET_OF(Type, member) bpf_core_field_offset(((Type *)0)->member)

enum { OPERATION_MASK = 0xff, OPERATION_READ = 0, OPERATION_WRITE = 1, SECTOR_BYTES = 512 };
enum { BIO_FLAG_CLONED = 1 << 1 };
enum { FILE_TYPE_MASK = 0170000, FILE_TYPE_REGULAR = 0100000, FILE_TYPE_BLOCK_DEVICE = 0060000 };

static __always_inline __u64 word_at(__u64 address)
{
    __u64 word = 0;
    bpf_probe_read_kernel(&word, sizeof word, (const void *)address);
    return word;
}

// A member that a folio has taken over from its first page. `READ` is DIRECT_READ or BPF_CORE_READ.
#define OF_FOLIO(READ, first, member)                                                 \
    (bpf_core_type_exists(struct folio) ? READ((const struct folio *)(first), member) \
                                        : READ((const struct page___old *)(first), member))
#define DIRECT_READ(pointer, member) ((pointer)->member)
