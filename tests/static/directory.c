// An NSS module that stands for a directory service with one user.
#include <nss.h>
#include <pwd.h>
#include <string.h>

static const struct passwd remote = {"remote", "x", 54321, 54321, "", "/", "/bin/sh"};

// NOLINTBEGIN(bugprone-reserved-identifier)
nss_getpwuid_r _nss_sss_getpwuid_r;
nss_getpwnam_r _nss_sss_getpwnam_r;

enum nss_status _nss_sss_getpwuid_r(uid_t uid, struct passwd *entry, char *, size_t, int *)
{
    *entry = remote;
    return uid == remote.pw_uid ? NSS_STATUS_SUCCESS : NSS_STATUS_NOTFOUND;
}

enum nss_status _nss_sss_getpwnam_r(const char *name, struct passwd *entry, char *, size_t, int *)
{
    *entry = remote;
    return strcmp(name, remote.pw_name) == 0 ? NSS_STATUS_SUCCESS : NSS_STATUS_NOTFOUND;
}
// NOLINTEND(bugprone-reserved-identifier)
