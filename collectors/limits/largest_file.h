// What counts against RLIMIT_FSIZE: the largest file that a process has open for writing.
#pragma once

#include "collectors/collector.h"

typedef struct LargestFile {
    uint64_t bytes;   // 0 for none
    char remark[104]; // "the file is /var/log/shop.log", with the end of a longer path
} LargestFile;

LargestFile largest_written_file(const Collection *collection, const Row *process);
