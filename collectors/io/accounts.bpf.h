// What each process has done to each file on each device since usetop last emptied the map.
#pragma once

#include "collectors/io/devices.bpf.h"
#include "collectors/io/owners.bpf.h"
#include "collectors/io/paths.bpf.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, IO_MOST_ACCOUNTS);
    __type(key, IoAccount);
    __type(value, IoAmounts);
} accounts SEC(".maps");

// usetop sets it to 0 as it empties the map.
__u64 opened_accounts;

static const IoAmounts no_amounts;

// Makes sure that there is an account, by making `wanted` a more general one where room is short.
// `inode` and `device` are 0 where they have been described before.
__noinline int open_account(IoAccount *wanted, __u64 inode, __u64 device)
{
    if (wanted == NULL) {
        return 0;
    }
    IoAccount account = *wanted; // Older kernels take a key only from the stack.
    if (account.file >= IO_FIRST_FILE_ID && (opened_accounts >= IO_MOST_WITH_FILE ||
                                             (inode != 0 && !announce_path(account.file, inode)))) {
        account.file = IO_MANY_FILES;
    }
    if (opened_accounts >= IO_MOST_WITH_OWNER && bpf_map_lookup_elem(&accounts, &account) == NULL) {
        account.file = IO_MANY_FILES;
        account.owner = IO_NOBODY | (account.owner & IO_PASSED_ON);
    }
    *wanted = account;
    if (bpf_map_lookup_elem(&accounts, &account) != NULL) {
        return 0;
    }
    remember_owner(account.owner & TOKEN_MASK);
    if (device != 0) {
        describe_device(device, account.device);
    }
    if (bpf_map_update_elem(&accounts, &account, &no_amounts, BPF_NOEXIST) == 0) {
        __sync_fetch_and_add(&opened_accounts, 1);
    }
    return 0;
}

// `account` is on the stack, and may become a more general one.
static __always_inline IoAmounts *amounts_of(IoAccount *account, __u64 inode, __u64 device)
{
    IoAmounts *amounts = bpf_map_lookup_elem(&accounts, account);
    if (amounts != NULL) {
        return amounts;
    }
    open_account(account, inode, device);
    return bpf_map_lookup_elem(&accounts, account);
}
