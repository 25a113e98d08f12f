#include "collectors/limits/listing.h"

enum { MOST_DESCRIPTORS = 16384 };

void list_descriptors(KernelFiles *files, int pid,
                      void (*visit)(const ListedDescriptor *descriptor, void *context),
                      void *context)
{
    DIR *listing = kernel_open_directory(files, "proc/%d/fd", pid);
    if (listing == NULL) {
        return;
    }
    size_t count = 0;
    for (const struct dirent *entry;
         count < MOST_DESCRIPTORS && (entry = readdir(listing)) != NULL;) {
        if (entry->d_name[0] != '.') {
            visit(&(ListedDescriptor){files, pid, dirfd(listing), entry->d_name}, context);
            count++;
        }
    }
    closedir(listing);
}
