// Who holds and who writes the files that take up a filesystem, or memory.
#pragma once

#include "diagnose/culprits/tally.h"
#include "diagnose/inquiry.h"

typedef struct FileScope {
    const char *mount;     // NULL for tmpfs and shared memory, wherever they are
    const Reading *cgroup; // then, whose processes count; NULL for all
    double used_bytes;
    double fill_bytes_per_s; // 0 unless it is filling
    bool is_forecast;        // the trouble is the pace, and not yet the level
} FileScope;

// Some files of a scope, and the processes that answer for them. tally_free frees it.
typedef struct Holdings {
    Tally processes;
    double bytes; // each file counts once
    size_t file_count;
    const char *main_path; // of the largest, or the fastest growing
    double main_score;
    double main_bytes;
    bool is_main_an_example; // its writer goes from file to file
    bool is_estimate;        // a mapping's length stands in for a file's size
} Holdings;

// The tally is by size.
Holdings deleted_holdings(const Inquiry *inquiry, FileScope scope);
// The same for the files that still have a name, and are open for writing.
Holdings writable_holdings(const Inquiry *inquiry, FileScope scope);
// The tally is by the bytes that they add a second, also to files that they close again.
Holdings growing_holdings(const Inquiry *inquiry, FileScope scope);

// The row of large_file that comes nearest to filling the scope. NULL if there is none, or if
// another may as well be the one that counts for the cgroup.
const Reading *largest_file(const Inquiry *inquiry, FileScope scope);
// The same for the one that has lately grown most, and how fast.
Leader fastest_file(const Inquiry *inquiry, FileScope scope);
// All who write there, the busier ones first.
Tally file_writers(const Inquiry *inquiry, FileScope scope);
// Who has been seen to make files there, by how many.
Tally file_makers(const Inquiry *inquiry, FileScope scope);
