#include "collectors/task/scan/names.h"

#include "base/clock.h"
#include "base/users.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/workers.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_COMMAND_BYTES = 4096 };

static const int64_t usual_wait_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;
static const int64_t wait_per_work_nanoseconds = 100 * NANOSECONDS_PER_MICROSECOND;

// Either question, and its answer.
typedef struct NameWork {
    WorkItem work;
    int32_t pid; // 0 asks for a user's name
    uint64_t start_ticks;
    int32_t living_id;
    uint32_t uid;
    char *answer;
} NameWork;

struct Names {
    Workers *workers;
    KeyMap users_by_uid;    // strings
    KeyMap asking_commands; // the keys of the processes whose answer is awaited
    int64_t asked;
};

static void discard(WorkItem *work)
{
    free(((NameWork *)work)->answer);
    free(work);
}

Names *names_new(void)
{
    Names *names = NEW(Names);
    names->workers = workers_new();
    return names;
}

void names_free(Names *names)
{
    workers_free(names->workers);
    key_map_free(&names->users_by_uid, free);
    key_map_free(&names->asking_commands, NULL);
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

static void fetch_command(WorkItem *work)
{
    NameWork *question = (NameWork *)work;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/cmdline", question->living_id);
    question->answer = read_command(open(path, O_RDONLY | O_CLOEXEC));
}

static void fetch_user(WorkItem *work)
{
    NameWork *question = (NameWork *)work;
    question->answer = user_name_of(question->uid);
}

// The host's modules for other sources of users would not fit the container's C library.
static void fetch_host_user(WorkItem *work)
{
    NameWork *question = (NameWork *)work;
    KernelFiles *files = kernel_files_open("/");
    Span lines = {};
    if (files != NULL) {
        kernel_read(files, &lines, "etc/passwd");
    }
    for (Span line, name, password; question->answer == NULL && span_take_line(&lines, &line);) {
        uint64_t uid = 0;
        if (span_take_until(&line, ':', &name) && span_take_until(&line, ':', &password) &&
            span_take_unsigned(&line, &uid) && uid == question->uid) {
            question->answer = format_string("%.*s", (int)name.length, name.bytes);
        }
    }
    kernel_files_close(files);
}

static void ask(Names *names, NameWork question)
{
    NameWork *work = NEW(NameWork);
    *work = question;
    work->work.discard = discard;
    workers_submit(names->workers, &work->work);
    names->asked++;
}

void names_ask_command(Names *names, Scan *scan, Process *process)
{
    Row *row = ledger_edit_process(scan->ledger, process);
    if (!scan->collection->is_live) {
        char *command = read_command(
            kernel_open(scan->collection->files, "proc/%d/cmdline", process_pid(process)));
        row_set_string(row, TASK_COMMAND, command);
        free(command);
    } else if (key_map_get(&names->asking_commands, row->key) == NULL) {
        key_map_put(&names->asking_commands, row->key, names);
        ask(names, (NameWork){{fetch_command},
                              process_pid(process),
                              row->key.minor,
                              process_living_tid(process)});
    }
}

const char *names_user(Names *names, const Scan *scan, uint32_t uid)
{
    const Key key = {uid};
    char *name = key_map_get(&names->users_by_uid, key);
    if (name == NULL) {
        name = format_string("%u", uid);
        key_map_put(&names->users_by_uid, key, name);
        if (scan->collection->is_live) {
            ask(names, (NameWork){{kernel_thread_has_own_mounts() ? fetch_host_user : fetch_user},
                                  .uid = uid});
        }
    }
    return name;
}

static void take_user(Names *names, Scan *scan, const NameWork *work)
{
    const Key key = {work->uid};
    free(key_map_get(&names->users_by_uid, key));
    key_map_put(&names->users_by_uid, key, copy_string(work->answer));
    ledger_name_user(scan->ledger, work->uid, work->answer);
}

// `*neighbour` is the row that got a command last. A server's workers all have the same.
static void take_command(Names *names, Scan *scan, const NameWork *work, const Row **neighbour)
{
    const Key key = process_key(work->pid, work->start_ticks);
    key_map_remove(&names->asking_commands, key);
    Process *process = ledger_process(scan->ledger, work->pid);
    // A process that is ending keeps the command that it had.
    if (work->answer != NULL && process != NULL &&
        key_equals(process_row(scan->ledger, process)->key, key)) {
        Row *row = ledger_edit_process(scan->ledger, process);
        row_set_text_like(row, TASK_COMMAND, span_of(work->answer), *neighbour);
        *neighbour = row;
    }
}

void names_collect(Names *names, Scan *scan)
{
    workers_wait(names->workers, usual_wait_nanoseconds + names->asked * wait_per_work_nanoseconds);
    names->asked = 0;
    const Row *neighbour = NULL;
    for (WorkItem *work; (work = workers_take(names->workers)) != NULL; discard(work)) {
        const NameWork *answered = (const NameWork *)work;
        if (answered->pid != 0) {
            take_command(names, scan, answered, &neighbour);
        } else if (answered->answer != NULL) {
            take_user(names, scan, answered);
        }
    }
}
