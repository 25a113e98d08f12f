#include "collectors/probes/files/outside.h"

#include "base/clock.h"
#include "base/key_map.h"
#include "collectors/probes/files/fetcher.h"
#include "collectors/probes/files/helper.h"
#include "collectors/probes/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

// Each one leaves a helper behind.
enum { MOST_SILENT_AREAS = 32 };

static constexpr int64_t usual_patience_nanoseconds = 2 * NANOSECONDS_PER_SECOND;
// One mount that hangs can be met in many folders, and the probe has its buffers to empty.
static constexpr int64_t short_patience_nanoseconds = NANOSECONDS_PER_SECOND / 4;

typedef struct Access {
    Helper fetcher;
    void *message; // shared with that helper alone, since one that was left behind may still write
    struct pollfd interrupt; // without events if there is none
    KeyMap silent_areas;     // the devices and folders that did not answer, and are asked no more
    char first_unanswered[sizeof(OutsideFile){}.name];
} Access;

static thread_local Access own;

static Key area_of_device(uint64_t device)
{
    return (Key){device};
}

static Key area_of_folder(const char *name)
{
    const char *end = strstr(name, "/.build-id/");
    end = end != NULL ? end : strrchr(name, '/');
    return (Key){0, span_hash((Span){name, end != NULL ? (size_t)(end - name) : 0})};
}

static bool is_interrupted(void)
{
    return own.interrupt.events != 0 && poll(&own.interrupt, 1, 0) > 0;
}

// The error's number, or 0.
static int await_answer(FetchAnswer *answer, int *descriptor)
{
    const int64_t hurried_deadline = clock_monotonic_nanoseconds() + short_patience_nanoseconds;
    do {
        const bool is_hurried = is_interrupted();
        const int64_t patience = is_hurried || own.silent_areas.count > 0
                                     ? short_patience_nanoseconds
                                     : usual_patience_nanoseconds;
        if ((is_hurried && clock_monotonic_nanoseconds() > hurried_deadline) ||
            !helper_await(&own.fetcher, patience)) {
            return ETIMEDOUT;
        }
        if (!channel_receive(own.fetcher.channel, answer, sizeof *answer, descriptor)) {
            return EIO;
        }
    } while (answer->error_number == EINPROGRESS);
    return 0;
}

static void unmap_message(void)
{
    if (own.message != NULL) {
        munmap(own.message, MOST_OUTSIDE_MESSAGE_BYTES);
    }
}

static bool start_fetcher(void)
{
    if (own.fetcher.pid != 0) {
        return true;
    }
    unmap_message();
    void *memory = mmap(NULL, MOST_OUTSIDE_MESSAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    own.message = memory != MAP_FAILED ? memory : NULL;
    return own.message != NULL && helper_start(&own.fetcher, "usetop-files", fetcher_serve);
}

static bool is_silent(Key area)
{
    return key_map_get(&own.silent_areas, area) != NULL ||
           own.silent_areas.count == MOST_SILENT_AREAS;
}

// `file` is what the request is about. Returns the answer's descriptor, or -1.
static int ask(const FetchRequest *request, const OutsideFile *file, Key area, FetchAnswer *answer)
{
    if (is_silent(area)) {
        errno = ETIMEDOUT;
        return -1;
    }
    if (!start_fetcher()) {
        return -1;
    }
    int descriptor = -1;
    const int failure = channel_send(own.fetcher.channel, request, sizeof *request, file->handle)
                            ? await_answer(answer, &descriptor)
                            : EIO;
    if (failure == ETIMEDOUT) {
        if (own.silent_areas.count == 0) {
            memcpy(own.first_unanswered, file->name, sizeof file->name);
        }
        key_map_put(&own.silent_areas, area, &own);
    }
    if (failure != 0) {
        helper_abandon(&own.fetcher);
    }
    errno = failure != 0 ? failure : answer->error_number;
    return descriptor;
}

bool outside_file_find(OutsidePath path, OutsideFile *file)
{
    const char *name = path.name != NULL ? path.name : path.path;
    *file = (OutsideFile){.handle = -1};
    snprintf(file->name, sizeof file->name, "%s", name);
    FetchRequest request = {FETCH_HANDLE, .refuses_link = path.refuses_link};
    if (snprintf(request.path, sizeof request.path, "%s", path.path) >= (int)sizeof request.path) {
        errno = ENAMETOOLONG;
        return false;
    }
    FetchAnswer answer = {};
    const Key area = path.device != 0 ? area_of_device(path.device) : area_of_folder(name);
    file->handle = ask(&request, file, area, &answer);
    file->status = answer.status;
    return file->handle >= 0;
}

int outside_file_open(const OutsideFile *file, ElfParts parts)
{
    return ask(&(FetchRequest){FETCH_ELF, .parts = parts}, file,
               area_of_device(file->status.st_dev), &(FetchAnswer){});
}

static bool read_in_area(const OutsideFile *file, Key area, FileRange range, Buffer *content)
{
    FetchAnswer answer = {};
    const int copy = ask(&(FetchRequest){FETCH_BYTES, .range = range}, file, area, &answer);
    if (copy < 0) {
        return false;
    }
    const size_t bytes = (size_t)answer.status.st_size;
    const ssize_t count = pread(copy, buffer_reserve(content, bytes), bytes, 0);
    content->length += (size_t)MAX(count, 0);
    close(copy);
    return count >= 0;
}

bool outside_file_read(const OutsideFile *file, uint64_t offset, size_t bytes, Buffer *content)
{
    return read_in_area(file, area_of_device(file->status.st_dev), (FileRange){offset, bytes},
                        content);
}

bool outside_file_work(const OutsideFile *file, OutsideWork work, void *message, size_t bytes)
{
    const Key area = area_of_folder(file->name);
    if (bytes > MOST_OUTSIDE_MESSAGE_BYTES || is_silent(area) || !start_fetcher()) {
        return false;
    }
    memcpy(own.message, message, bytes);
    FetchAnswer answer = {EIO};
    ask(&(FetchRequest){FETCH_WORK, .work = work, .message = own.message}, file, area, &answer);
    if (answer.error_number == 0) {
        memcpy(message, own.message, bytes);
    }
    return answer.error_number == 0;
}

int outside_path_open(OutsidePath path)
{
    OutsideFile file;
    if (!outside_file_find(path, &file)) {
        return -1;
    }
    const int descriptor = outside_file_open(&file, ELF_TABLES);
    close(file.handle);
    return descriptor;
}

// By its folder: one process's files in /proc can hang while the others' answer.
bool outside_path_read(OutsidePath path, uint64_t offset, size_t bytes, Buffer *content)
{
    OutsideFile file;
    if (!outside_file_find(path, &file)) {
        return false;
    }
    const bool is_read =
        read_in_area(&file, area_of_folder(file.name), (FileRange){offset, bytes}, content);
    close(file.handle);
    return is_read;
}

bool outside_memory_open(OutsideFile *memory, pid_t pid)
{
    snprintf(memory->name, sizeof memory->name, "/proc/%d/mem", process_living_id(pid));
    memory->handle = open(memory->name, O_RDONLY | O_CLOEXEC);
    return memory->handle >= 0;
}

size_t outside_memory_read(pid_t tid, uint64_t address, void *bytes, size_t count)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    Buffer copy = {};
    outside_path_read((OutsidePath){path}, address, count, &copy);
    const size_t length = MIN(copy.length, count);
    memcpy(bytes, buffer_string(&copy), length);
    buffer_free(&copy);
    return length;
}

const char *outside_files_unanswered(void)
{
    return own.silent_areas.count > 0 ? own.first_unanswered : NULL;
}

void outside_files_note(ProbeResults *results)
{
    if (own.silent_areas.count > 0) {
        probe_results_note(results,
                           "The filesystem of %s did not answer, so the names and stacks that "
                           "need its files are missing%s.",
                           own.first_unanswered,
                           own.silent_areas.count > 1 ? ", as are those of other such files" : "");
    }
}

void outside_files_heed(int interrupt)
{
    own.interrupt = (struct pollfd){interrupt, POLLIN};
}

void outside_files_end(void)
{
    helper_stop(&own.fetcher, short_patience_nanoseconds);
    unmap_message();
    key_map_free(&own.silent_areas, NULL);
    own = (Access){};
}
