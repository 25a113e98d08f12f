#include "collectors/task/names.h"

#include "base/clock.h"
#include "collectors/reading/errands.h"
#include "collectors/reading/kernel_files.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_COMMAND_BYTES = 4096, PASSWD_ENTRY_BYTES = 16384 };

static const int64_t usual_wait_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;
static const int64_t wait_per_errand_nanoseconds = 100 * NANOSECONDS_PER_MICROSECOND;

// Either question, and its answer.
typedef struct NameErrand {
    Errand errand;
    int32_t pid; // 0 asks for a user's name
    uint64_t start_ticks;
    uint32_t uid;
    char *answer;
} NameErrand;

struct Names {
    Errands *errands;
    KeyMap users_by_uid; // strings
    int64_t asked;
};

static void discard(Errand *errand)
{
    free(((NameErrand *)errand)->answer);
    free(errand);
}

Names *names_new(void)
{
    Names *names = NEW(Names);
    names->errands = errands_new();
    return names;
}

void names_free(Names *names)
{
    for (Errand *errand; (errand = errands_take(names->errands)) != NULL;) {
        discard(errand);
    }
    errands_free(names->errands);
    key_map_free(&names->users_by_uid, free);
    free(names);
}

// Closes the descriptor. NULL where there is no command line, as for a zombie.
static char *read_command(int descriptor)
{
    if (descriptor < 0) {
        return NULL;
    }
    char text[MAX_COMMAND_BYTES];
    const ssize_t length = read(descriptor, text, sizeof text);
    close(descriptor);
    for (ssize_t index = 0; index < length; index++) {
        text[index] = text[index] != '\0' ? text[index] : ' ';
    }
    const Span command = span_trim((Span){text, length > 0 ? (size_t)length : 0});
    return command.length > 0 ? format_string("%.*s", (int)command.length, command.bytes) : NULL;
}

static void fetch_command(Errand *errand)
{
    NameErrand *question = (NameErrand *)errand;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/cmdline", question->pid);
    question->answer = read_command(open(path, O_RDONLY | O_CLOEXEC));
}

static void fetch_user(Errand *errand)
{
    NameErrand *question = (NameErrand *)errand;
    char strings[PASSWD_ENTRY_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;
    if (getpwuid_r(question->uid, &entry, strings, sizeof strings, &found) == 0 && found != NULL) {
        question->answer = copy_string(found->pw_name);
    }
}

static void ask(Names *names, NameErrand question)
{
    NameErrand *errand = NEW(NameErrand);
    *errand = question;
    errands_submit(names->errands, &errand->errand);
    names->asked++;
}

void names_ask_command(Names *names, Scan *scan, Process *process)
{
    if (!scan->collection->is_live) {
        char *command =
            read_command(kernel_open(scan->collection->files, "proc/%d/cmdline", process->pid));
        row_set_string(process->edited, TASK_COMMAND, command);
        free(command);
    } else if (!process->is_asking_command) {
        process->is_asking_command = true;
        ask(names, (NameErrand){{fetch_command}, process->pid, process->start_ticks});
    }
}

void names_set_user(Names *names, const Scan *scan, Row *row, uint32_t uid)
{
    const Key key = {uid};
    char *name = key_map_get(&names->users_by_uid, key);
    if (name == NULL) {
        name = format_string("%u", uid);
        key_map_put(&names->users_by_uid, key, name);
        if (scan->collection->is_live) {
            ask(names, (NameErrand){{fetch_user}, .uid = uid});
        }
    }
    row_set(row, TASK_UID, uid);
    row_set_string(row, TASK_USER, name);
}

void names_set_process_user(Names *names, const Scan *scan, Process *process, uint32_t uid)
{
    process->uid = uid;
    process->is_user_stale = false;
    names_set_user(names, scan, ledger_edit_process(scan->ledger, process), uid);
}

static void name_user_of_exited(const Ledger *ledger, const NameErrand *errand)
{
    for (size_t index = 0; index < ledger->exited_rows.count; index++) {
        const Row *row = ledger->exited_rows.items[index];
        if (row->type == &process_table && row_number(row, TASK_UID) == errand->uid) {
            row_set_string(draft_row(ledger->draft, row->type, row->key), TASK_USER,
                           errand->answer);
        }
    }
}

static void take_user(Names *names, Scan *scan, const NameErrand *errand)
{
    const Key key = {errand->uid};
    free(key_map_get(&names->users_by_uid, key));
    key_map_put(&names->users_by_uid, key, copy_string(errand->answer));
    const ProcessList *processes = &scan->ledger->processes;
    for (size_t index = 0; index < processes->count; index++) {
        Process *process = processes->items[index];
        Row *row = process->uid == errand->uid ? ledger_edit_process(scan->ledger, process) : NULL;
        if (row_knows(row, TASK_UID)) { // Otherwise its uid of 0 does not mean root.
            row_set_string(row, TASK_USER, errand->answer);
        }
    }
    name_user_of_exited(scan->ledger, errand);
}

// `*neighbour` is the row that got a command last. A server's workers all have the same.
static void take_command(Scan *scan, const NameErrand *errand, const Row **neighbour)
{
    Process *process = ledger_process(scan->ledger, errand->pid);
    if (process == NULL || process->start_ticks != errand->start_ticks) {
        return;
    }
    process->is_asking_command = false;
    if (errand->answer != NULL) { // A process that is ending keeps the command that it had.
        Row *row = ledger_edit_process(scan->ledger, process);
        row_set_text_like(row, TASK_COMMAND, span_of(errand->answer), *neighbour);
        *neighbour = row;
    }
}

void names_collect(Names *names, Scan *scan)
{
    errands_wait(names->errands,
                 usual_wait_nanoseconds + names->asked * wait_per_errand_nanoseconds);
    names->asked = 0;
    const Row *neighbour = NULL;
    for (Errand *errand; (errand = errands_take(names->errands)) != NULL; discard(errand)) {
        const NameErrand *answered = (const NameErrand *)errand;
        if (answered->pid != 0) {
            take_command(scan, answered, &neighbour);
        } else if (answered->answer != NULL) {
            take_user(names, scan, answered);
        }
    }
}
