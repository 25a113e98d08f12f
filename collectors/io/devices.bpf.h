// A device is the address of its block_device. Where bios name only their disk, it is that of the
// gendisk, and partitions are not told apart.
#pragma once

#include "collectors/io/kernel.bpf.h"
#include "collectors/io/layout.h"

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1); // the loader sets it
    __type(key, __u32);
    __type(value, IoDevice);
} devices SEC(".maps");

static __always_inline bool devices_are_disks(void)
{
    return bpf_core_field_exists(((struct bio___old *)0)->bi_disk);
}

// The bio must come with its type.
static __always_inline const struct gendisk *disk_of_bio(const struct bio *bio)
{
    return devices_are_disks() ? ((const struct bio___old *)bio)->bi_disk : bio->bi_bdev->bd_disk;
}

static __always_inline __u64 device_of_bio(const struct bio *bio)
{
    return devices_are_disks() ? (__u64)BPF_CORE_READ((const struct bio___old *)bio, bi_disk)
                               : (__u64)BPF_CORE_READ(bio, bi_bdev);
}

// Where devices are disks, the bios of a cloned request still name the upper one.
static __always_inline __u64 device_of_request(const struct request *request)
{
    return devices_are_disks()
               ? (__u64)BPF_CORE_READ((const struct request___old *)request, rq_disk)
               : device_of_bio(request->bio);
}

static __always_inline __u64 as_device(const struct block_device *device)
{
    return devices_are_disks() ? (__u64)BPF_CORE_READ(device, bd_disk) : (__u64)device;
}

static __always_inline __u32 number_of_device(__u64 device)
{
    const struct gendisk *disk = (const void *)device;
    return devices_are_disks()
               ? BPF_CORE_READ(disk, major) << IO_MINOR_BITS | BPF_CORE_READ(disk, first_minor)
               : BPF_CORE_READ((const struct block_device *)device, bd_dev);
}

// One that is not known counts as held.
static __always_inline bool has_holder(__u64 device)
{
    return devices_are_disks() ||
           BPF_CORE_READ((const struct block_device *)device, bd_holder) != NULL;
}

// `cache` is the inode that holds the device's own pages.
static __always_inline bool is_mounted(__u64 device, const struct inode *cache)
{
    const struct inode___old *old_cache = (const void *)cache;
    const struct block_device *partition = bpf_core_field_exists(old_cache->i_bdev)
                                               ? BPF_CORE_READ(old_cache, i_bdev)
                                           : devices_are_disks() ? NULL
                                                                 : (const void *)device;
    const struct block_device___old *old = (const void *)partition;
    if (bpf_core_field_exists(old->bd_super)) {
        return partition == NULL || BPF_CORE_READ(old, bd_super) != NULL;
    }
    const struct super_block *holder = BPF_CORE_READ(partition, bd_holder);
    return BPF_CORE_READ(holder, s_bdev) == partition;
}

static __always_inline __u32 partition_number(const struct block_device *device)
{
    const struct block_device___old *old = (const void *)device;
    if (bpf_core_field_exists(old->bd_partno)) {
        return BPF_CORE_READ(old, bd_partno);
    }
    return (__u8)BPF_CORE_READ(device, __bd_flags.counter);
}

static __always_inline void describe_device(__u64 device, __u32 number)
{
    IoDevice description = {0};
    const struct gendisk *disk = (const void *)device;
    if (!devices_are_disks()) {
        disk = BPF_CORE_READ((const struct block_device *)device, bd_disk);
        description.partition = partition_number((const void *)device);
    }
    bpf_core_read_str(description.disk, sizeof description.disk, &disk->disk_name);
    bpf_map_update_elem(&devices, &number, &description, BPF_ANY);
}
