// What the BPF programs of this folder share with usetop.
#pragma once

#include "collectors/bpf/owner_layout.h"

#include <linux/types.h>

enum {
    IO_MOST_ACCOUNTS = 8192,
    // In one interval, later accounts lose their file, and still later ones their process too.
    IO_MOST_WITH_FILE = 4096,
    IO_MOST_WITH_OWNER = 7168,
    IO_PATH_BYTES = 4096,
    IO_NAME_BYTES = 256,
    IO_MINOR_BITS = 20, // in the kernel's own form of a device number
};

// In the place of an owner's token.
enum { IO_NOBODY = 1 };

// In the place of a file's id, which has its highest bit set. Raw I/O has the number of the device
// that the process opened.
enum { IO_NO_FILE, IO_MANY_FILES };
#define IO_FIRST_RAW_DEVICE (1ULL << 32)
#define IO_FIRST_FILE_ID (1ULL << 63)

// A bit beside an owner's token: the request comes from a device further up.
enum { IO_PASSED_ON = 1 << 30 };

typedef struct IoAccount {
    __u64 file;
    __u32 owner; // a token of the map `owners`
    __u32 device;
} IoAccount;

typedef struct IoAmounts {
    __u64 read_bytes;
    __u64 written_bytes;
    __u64 requests;
    __u64 wait_nanoseconds;
    __u64 syncs;
    __u64 sync_nanoseconds;
} IoAmounts;

typedef struct IoDevice {
    char disk[32];
    __u32 partition; // 0 for the whole disk
} IoDevice;

// A file's path within its filesystem. A record ends after its last name.
typedef struct IoPath {
    __u64 file;
    __u32 filesystem; // its device number
    __u32 reaches_root;
    // From the file upwards, each with its NUL.
    char names[IO_PATH_BYTES + IO_NAME_BYTES];
} IoPath;
