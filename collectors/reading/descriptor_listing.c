#include "collectors/reading/descriptor_listing.h"

#include "collectors/reading/kernel_files.h"
#include "tables/task.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// For a short list, opening the folder is much of the cost.
enum { MOST_KEPT_BYTES = 2048 };

Span target_of_descriptor(Descriptor *descriptor)
{
    if (!descriptor->has_target) {
        const ssize_t length = readlinkat(descriptor->directory, descriptor->link,
                                          descriptor->target, sizeof descriptor->target - 1);
        descriptor->target[MAX(length, 0)] = '\0';
        descriptor->has_target = true;
    }
    return span_of(descriptor->target);
}

void descriptor_of_working_directory(Descriptor *descriptor, const Collection *collection,
                                     const Row *process)
{
    descriptor->process = process;
    descriptor->number = AT_FDCWD;
    descriptor->directory = kernel_root(collection->files);
    descriptor->has_target = false;
    snprintf(descriptor->link, sizeof descriptor->link, "proc/%d/cwd", living_id_of(process));
}

bool descriptor_has_mode(int directory, const char *link, mode_t mode)
{
    struct stat status;
    return fstatat(directory, link, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           (status.st_mode & mode) != 0;
}

uint64_t socket_inode_in(Span target)
{
    uint64_t inode = 0;
    return span_take_prefix(&target, "socket:[") && span_take_unsigned(&target, &inode) ? inode : 0;
}

bool descriptor_listing_open(DescriptorListing *listing, const Collection *collection,
                             const Row *process, long position)
{
    listing->collection = collection;
    listing->directory = NULL;
    listing->recalled =
        position == 0 ? key_map_get(&collection->notes->descriptor_lists, process->key) : NULL;
    listing->kept = (Buffer){};
    listing->is_worth_keeping = position == 0;
    listing->current.process = process;
    listing->current.number = -1;
    if (listing->recalled != NULL) {
        listing->current.directory = kernel_root(collection->files);
        return true;
    }
    listing->directory =
        kernel_open_directory(collection->files, "proc/%d/fd", living_id_of(process));
    if (listing->directory == NULL) {
        return false;
    }
    listing->current.directory = dirfd(listing->directory);
    if (position != 0) {
        seekdir(listing->directory, position);
    }
    return true;
}

static const char *take_recalled(DescriptorListing *listing)
{
    const char *text = listing->recalled;
    listing->recalled += strlen(text) + 1;
    return text;
}

static Descriptor *recall_next(DescriptorListing *listing)
{
    if (listing->recalled[0] == '\0') {
        return NULL;
    }
    Descriptor *descriptor = &listing->current;
    descriptor->number = (int)strtol(take_recalled(listing), NULL, 10);
    snprintf(descriptor->link, sizeof descriptor->link, "proc/%d/fd/%d",
             living_id_of(descriptor->process), descriptor->number);
    snprintf(descriptor->target, sizeof descriptor->target, "%s", take_recalled(listing));
    descriptor->has_target = true;
    return descriptor;
}

static void keep_current(DescriptorListing *listing)
{
    const Descriptor *descriptor = &listing->current;
    listing->is_worth_keeping &= descriptor->has_target && listing->kept.length < MOST_KEPT_BYTES;
    if (listing->is_worth_keeping) {
        buffer_append(&listing->kept, descriptor->link, strlen(descriptor->link) + 1);
        buffer_append(&listing->kept, descriptor->target, strlen(descriptor->target) + 1);
    }
}

static void keep_list(DescriptorListing *listing)
{
    char *list = allocate_zeroed(listing->kept.length + 1, 1);
    memcpy(list, buffer_string(&listing->kept), listing->kept.length);
    key_map_put(&listing->collection->notes->descriptor_lists, listing->current.process->key, list);
}

Descriptor *descriptor_listing_next(DescriptorListing *listing)
{
    if (descriptor_listing_is_recalled(listing)) {
        return recall_next(listing);
    }
    Descriptor *descriptor = &listing->current;
    if (descriptor->number >= 0) {
        keep_current(listing);
    }
    for (const struct dirent *entry; (entry = readdir(listing->directory)) != NULL;) {
        if (entry->d_name[0] != '.') {
            descriptor->number = (int)strtol(entry->d_name, NULL, 10);
            descriptor->has_target = false;
            snprintf(descriptor->link, sizeof descriptor->link, "%d", descriptor->number);
            return descriptor;
        }
    }
    if (listing->is_worth_keeping) {
        keep_list(listing);
    }
    return NULL;
}

long descriptor_listing_position(const DescriptorListing *listing)
{
    return descriptor_listing_is_recalled(listing) ? 0 : telldir(listing->directory);
}

void descriptor_listing_close(DescriptorListing *listing)
{
    if (!descriptor_listing_is_recalled(listing)) {
        closedir(listing->directory);
    }
    buffer_free(&listing->kept);
}
