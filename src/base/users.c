#include "base/users.h"

#include "base/allocate.h"

#ifdef STATIC_BUILD

// The C library's search would load the machine's NSS modules, which crash a static program. So
// this reads /etc/passwd, and leaves the other sources to the machine's own getent.

#include "base/span.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct UserSearch {
    const char *key; // a name, or an id in digits
    bool is_by_name;
    bool takes_any; // A directory may answer with another spelling of the name.
    char *name;     // once it is found
    uint32_t uid;
} UserSearch;

// "NAME:PASSWORD:UID:..."
static void match_entry(Span entry, UserSearch *search)
{
    Span name;
    Span password;
    Span digits;
    uint64_t uid = 0;
    if (span_take_until(&entry, ':', &name) && span_take_until(&entry, ':', &password) &&
        span_take_until(&entry, ':', &digits) && name.length > 0 &&
        strchr("#+-", name.bytes[0]) == NULL &&
        (search->takes_any || span_equals(search->is_by_name ? name : digits, search->key)) &&
        span_take_unsigned(&digits, &uid)) {
        search->name = format_string("%.*s", (int)name.length, name.bytes);
        search->uid = (uint32_t)uid;
    }
}

// Closes the file, which may be NULL.
static void search_entries(FILE *entries, UserSearch *search)
{
    if (entries == NULL) {
        return;
    }
    char *line = NULL;
    for (size_t capacity = 0; search->name == NULL && getline(&line, &capacity, entries) > 0;) {
        match_entry(span_of(line), search);
    }
    free(line);
    fclose(entries);
}

static bool has_other_sources(void)
{
    FILE *settings = fopen("/etc/nsswitch.conf", "re");
    if (settings == NULL) {
        return false;
    }
    bool has_others = false;
    char *line = NULL;
    for (size_t capacity = 0; !has_others && getline(&line, &capacity, settings) > 0;) {
        Span rest = span_trim(span_of(line));
        has_others = span_take_prefix(&rest, "passwd:") && !span_equals(span_trim(rest), "files");
    }
    free(line);
    fclose(settings);
    return has_others;
}

// Neither PATH nor any other variable has a say in what runs. 0 if there is no getent.
static pid_t start_getent(const char *key, int output)
{
    static const char *const paths[] = {"/usr/bin/getent", "/bin/getent"};
    char *const words[] = {"getent", "passwd", (char *)key, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    // A worker thread blocks every signal, and a getent that hangs has to take them.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid = 0;
    for (size_t index = 0; pid == 0 && index < LENGTH_OF(paths); index++) {
        if (posix_spawn(&pid, paths[index], &actions, &attributes, words, (char *[]){NULL}) != 0) {
            pid = 0;
        }
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static void ask_getent(UserSearch *search)
{
    int ends[2];
    if (search->key[0] == '-' || pipe2(ends, O_CLOEXEC) != 0) {
        return;
    }
    const pid_t pid = start_getent(search->key, ends[1]);
    close(ends[1]);
    search->takes_any = true;
    search_entries(allocation_checked(fdopen(ends[0], "r")), search);
    if (pid != 0) {
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    }
}

static UserSearch search_everywhere(UserSearch search)
{
    search_entries(fopen("/etc/passwd", "re"), &search);
    if (search.name == NULL && has_other_sources()) {
        ask_getent(&search);
    }
    return search;
}

char *user_name_of(uint32_t uid)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%u", uid);
    return search_everywhere((UserSearch){digits}).name;
}

bool user_id_of(const char *name, uint32_t *uid)
{
    const UserSearch search = search_everywhere((UserSearch){name, .is_by_name = true});
    const bool is_found = search.name != NULL;
    *uid = search.uid;
    free(search.name);
    return is_found;
}

#else

#include <pwd.h>

enum { PASSWD_ENTRY_BYTES = 16384 };

char *user_name_of(uint32_t uid)
{
    char strings[PASSWD_ENTRY_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;
    getpwuid_r(uid, &entry, strings, sizeof strings, &found);
    return found != NULL ? copy_string(found->pw_name) : NULL;
}

bool user_id_of(const char *name, uint32_t *uid)
{
    const struct passwd *found = getpwnam(name);
    *uid = found != NULL ? found->pw_uid : 0;
    return found != NULL;
}

#endif
