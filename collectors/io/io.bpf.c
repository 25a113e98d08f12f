// Charges each bio to a process and a file, on every device that it passes. It only observes.
#include "collectors/io/charges.bpf.h"
#include "collectors/io/flights.bpf.h"
#include "collectors/io/syncs.bpf.h"

COUNT_ARGUMENTS(block_bio_queue);
COUNT_ARGUMENTS(block_rq_remap);

static __always_inline __u32 bytes_of(const struct folio *folio)
{
    const struct folio___old *old = (const void *)folio;
    if (!bpf_core_type_exists(struct folio) ||
        (*(const __u64 *)folio >> bpf_core_enum_value(enum pageflags, PG_head) & 1) == 0) {
        return surroundings.page_bytes;
    }
    if (bpf_core_field_exists(old->_folio_order)) {
        return surroundings.page_bytes << old->_folio_order;
    }
    return bpf_core_field_exists(folio->_flags_1) ? surroundings.page_bytes << (__u8)folio->_flags_1
                                                  : surroundings.page_bytes;
}

// 0 for a kernel thread's doing, which is on behalf of whoever has the claim already.
static __always_inline __u64 file_to_claim(const struct inode *inode)
{
    if (inode == NULL || is_kernel_thread(current_task())) {
        return 0;
    }
    return file_id(plain_number((__u64)inode), inode->i_ino, inode->i_generation);
}

// The loader aims it at writeback_dirty_page where there are no folios.
SEC("tp_btf/writeback_dirty_folio")
int BPF_PROG(page_dirtied, const struct folio *folio)
{
    const __u64 file = file_to_claim(OF_FOLIO(DIRECT_READ, folio, mapping)->host);
    if (file != 0) {
        claim_range(file, OF_FOLIO(DIRECT_READ, folio, index) * surroundings.page_bytes,
                    bytes_of(folio), remember_owner(current_token()));
    }
    return 0;
}

SEC("tp_btf/mm_filemap_add_to_page_cache")
int BPF_PROG(page_wanted, const struct folio *folio)
{
    const __u64 file = file_to_claim(OF_FOLIO(DIRECT_READ, folio, mapping)->host);
    const __u32 token = current_token();
    if (file != 0 && swap_file_claim(file | CLAIMS_READING, token) != token) {
        remember_owner(token);
    }
    return 0;
}

// Where a bio comes from.
typedef enum Origin { NOT_FOLLOWED, FOLLOWED_BY_PAGES, FOLLOWED_OTHERWISE } Origin;

// `task` is the submitter if it is in the midst of submitting another bio, and otherwise 0.
__noinline int follow(IoCause *cause, const Bio *bio, __u32 device, __u64 task)
{
    if (bio == NULL) {
        return NOT_FOLLOWED;
    }
    if (has_data(bio) && inherit_by_pages(cause, bio->vectors, device)) {
        return FOLLOWED_BY_PAGES;
    }
    return (has_data(bio) && inherit_through_encryption(cause, bio, device)) ||
                   (task != 0 && inherit_cause(cause, task, 0, device))
               ? FOLLOWED_OTHERWISE
               : NOT_FOLLOWED;
}

// Fills in the cause, and returns an Origin.
__noinline int explain(IoCause *cause, const Bio *bio, __u32 device)
{
    if (cause == NULL || bio == NULL) {
        return NOT_FOLLOWED;
    }
    const struct task_struct *task = current_task();
    const bool is_nested = MEMBER_OF(task, bio_list) != NULL;
    if (has_stacked_devices && (is_nested || bio->is_clone || bio->is_from_kernel_thread)) {
        const Origin origin = follow(cause, bio, device, is_nested ? bpf_get_current_task() : 0);
        if (origin != NOT_FOLLOWED) {
            cause->owner |= IO_PASSED_ON;
            return origin;
        }
    }
    cause->device = device;
    find_cause(cause, bio);
    if (!bio->is_from_kernel_thread && !is_nested && !is_read(bio)) {
        relate_to_sync(cause, bio);
    }
    if (cause->owner == 0) {
        cause->owner = bio->is_from_kernel_thread ? IO_NOBODY : current_token();
    }
    cause->owner |= is_nested ? IO_PASSED_ON : 0;
    return NOT_FOLLOWED;
}

// For the bios that this one will lead to.
__noinline __u64 leave_trail(const Bio *bio, Origin origin)
{
    if (bio == NULL) {
        return 0;
    }
    const __u64 page = has_data(bio) ? first_page_of(bio->vectors) : 0;
    if (page != 0 && origin != FOLLOWED_BY_PAGES) {
        note_upper_bio(page, bio->address);
    }
    if (origin == NOT_FOLLOWED) {
        note_upper_bio(bpf_get_current_task(), bio->address);
    }
    return page;
}

SEC("tp_btf/block_bio_queue")
int bio_queued(const __u64 *arguments)
{
    const struct bio *kernel_bio = (const void *)BLOCK_SUBJECT(arguments, block_bio_queue, 1);
    const Bio bio = {
        .address = plain_number((__u64)kernel_bio),
        .device = device_of_bio(kernel_bio),
        .private = (__u64)kernel_bio->bi_private,
        .vectors = (__u64)kernel_bio->bi_io_vec,
        .flags = kernel_bio->bi_opf,
        .bytes = kernel_bio->bi_iter.bi_size,
        .front_bytes = kernel_bio->bi_pool != NULL ? kernel_bio->bi_pool->front_pad : 0,
        .has_pool = kernel_bio->bi_pool != NULL,
        .is_clone = (kernel_bio->bi_flags & BIO_FLAG_CLONED) != 0,
        .is_from_kernel_thread = is_kernel_thread(current_task()),
    };
    Charge charge = {.account.device = number_of_device(bio.device),
                     .device = bio.device,
                     .direction = is_read(&bio) ? CLAIMS_READING : 0};
    const Origin origin = explain(&charge.cause, &bio, charge.account.device);
    aim_at_backing_file(&charge, kernel_bio);
    charge_bio(&charge, has_data(&bio) ? bio.bytes : 0);
    const bool passes_bios_on = disk_of_bio(kernel_bio)->queue->mq_ops == NULL;
    take_off(&bio, &charge.cause, &charge.account, passes_bios_on ? leave_trail(&bio, origin) : 0);
    return 0;
}

// Multipath clones whole requests, whose bios are never queued. Each has its original in front.
SEC("tp_btf/block_rq_remap")
int request_passed_on(const __u64 *arguments)
{
    const struct request *clone = (const void *)BLOCK_SUBJECT(arguments, block_rq_remap, 3);
    const struct bio *bio = clone->bio;
    const struct bio *original =
        (const void *)word_at(plain_number((__u64)bio) - bio->bi_pool->front_pad);
    const __u64 whole = (__u64)BPF_CORE_READ(original, bi_private);
    const Flight *upper = bpf_map_lookup_elem(&flights, &(__u64){(__u64)original});
    if (upper == NULL || upper->private != whole) {
        upper = bpf_map_lookup_elem(&flights, &whole);
    }
    if (upper == NULL) {
        return 0;
    }
    const Bio request = {.address = plain_number((__u64)bio),
                         .private = (__u64)BPF_CORE_READ(bio, bi_private),
                         .flags = bio->bi_opf,
                         .bytes = clone->__data_len};
    const __u64 device = device_of_request(clone);
    Charge charge = {.cause = upper->cause,
                     .account.device = number_of_device(device),
                     .device = device,
                     .direction = is_read(&request) ? CLAIMS_READING : 0};
    charge.cause.owner |= IO_PASSED_ON;
    charge.cause.sync_role = SYNCS_NOTHING;
    charge_bio(&charge, has_data(&request) ? request.bytes : 0);
    take_off(&request, &charge.cause, &charge.account, 0);
    return 0;
}

// Bios that were merged make one request, which the first is charged for.
SEC("tp_btf/block_rq_complete")
int BPF_PROG(request_completed, const struct request *request)
{
    const struct bio *bio = request->bio;
    if (bio != NULL) {
        const __u64 private = (__u64)BPF_CORE_READ(bio, bi_private);
        if (!land(plain_number((__u64)bio), WHOLE_BIO, private)) {
            land(private, PART_OF_BIO, 0);
        }
    }
    return 0;
}

// On the devices that have no requests.
SEC("tp_btf/block_bio_complete")
int BPF_PROG(bio_completed, const struct request_queue *queue, const struct bio *bio)
{
    if (queue->mq_ops == NULL) {
        land(plain_number((__u64)bio), WHOLE_BIO, (__u64)BPF_CORE_READ(bio, bi_private));
    }
    return 0;
}

// The loader attaches these to whichever tracepoints this kernel has.

SEC("raw_tp")
int BPF_PROG(file_sync_began, const struct file *file)
{
    const struct inode *inode = BPF_CORE_READ(file, f_inode);
    return begin_sync_of(inode, is_of_btrfs(inode) ? ENDS_WITH_CALL : ENDS_AT_OWN_TRACEPOINT);
}

SEC("raw_tp")
int BPF_PROG(inode_sync_began, const struct inode *inode)
{
    return begin_sync_of(inode, ENDS_AT_OWN_TRACEPOINT);
}

SEC("raw_tp")
int BPF_PROG(xfs_sync_began, const struct xfs_inode *inode)
{
    if (!bpf_core_field_exists(inode->i_vnode)) {
        return 0;
    }
    return begin_sync_of((const void *)inode + bpf_core_field_offset(inode->i_vnode),
                         ENDS_WITH_CALL);
}

SEC("raw_tp")
int BPF_PROG(sync_ended)
{
    return end_sync();
}
