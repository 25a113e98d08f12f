#include "collectors/sampler/sampler.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/privileges.h"
#include "base/thread.h"
#include "collectors/containers/host.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/moment.h"
#include "collectors/sampler/round.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

enum { QUEUE_LENGTH = 4 };

static const int64_t quick_interval_nanoseconds = 250 * NANOSECONDS_PER_MILLISECOND;
// The first rounds count towards it, but leave at least this much.
static const int64_t quickest_interval_nanoseconds = 120 * NANOSECONDS_PER_MILLISECOND;
// A first round that takes longer than this has read its tasks at times too far apart.
static const int64_t steady_round_nanoseconds = 10 * NANOSECONDS_PER_MILLISECOND;
static const int64_t prompt_interval_nanoseconds = NANOSECONDS_PER_SECOND;
static const int64_t stop_nanoseconds = 300 * NANOSECONDS_PER_MILLISECOND;

struct Sampler {
    SamplerSettings settings;
    // A copy, since the thread can outlive whoever started it.
    ARRAY_OF(char *) sysroots;
    pthread_t thread;
    int ready; // an eventfd
    Rounds *rounds;
    Probes *probes;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    Wants wants;
    int64_t interval_nanoseconds;
    const Snapshot *queue[QUEUE_LENGTH];
    size_t queued;
    bool is_alerted;  // somebody waits for what a probe has to tell
    bool is_answered; // the wants were last set with no snapshot left to take
    bool is_stopping;
    bool has_ended;
    bool is_abandoned; // nobody waits for its end, so the thread frees it
};

static bool must_wait(const Sampler *sampler)
{
    const SamplerSettings *settings = &sampler->settings;
    if (settings->sysroot_count > 0 && settings->awaits_wants) {
        return !sampler->is_answered;
    }
    const bool may_drop = settings->ring != NULL && settings->sysroot_count == 0;
    return !may_drop && sampler->queued == QUEUE_LENGTH;
}

// A snapshot that nobody takes would take its exited tasks with it, unless the ring keeps it.
static void await_room(Sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    while (must_wait(sampler) && !sampler->is_stopping) {
        pthread_cond_wait(&sampler->changed, &sampler->lock);
    }
    pthread_mutex_unlock(&sampler->lock);
}

static void publish(Sampler *sampler, const Snapshot *snapshot)
{
    if (sampler->settings.ring != NULL) {
        ring_append(sampler->settings.ring, snapshot);
    }
    pthread_mutex_lock(&sampler->lock);
    if (sampler->queued == QUEUE_LENGTH) {
        snapshot_release(sampler->queue[--sampler->queued]);
    }
    sampler->queue[sampler->queued++] = snapshot;
    sampler->is_answered = false;
    pthread_mutex_unlock(&sampler->lock);
    eventfd_write(sampler->ready, 1);
}

// Returns false once the sampler is to stop.
static bool take_snapshot(Sampler *sampler, KernelFiles *files, const Moment *moment, bool is_quick)
{
    pthread_mutex_lock(&sampler->lock);
    const Wants wants = sampler->wants;
    const bool is_stopping = sampler->is_stopping;
    sampler->is_alerted = false;
    pthread_mutex_unlock(&sampler->lock);
    if (is_stopping) {
        return false;
    }
    const Collection setting = {
        .moment = moment,
        .wants = &wants,
        .files = files,
        .is_live = sampler->settings.sysroot_count == 0,
        .task_reader = sampler->settings.task_reader,
    };
    publish(sampler, rounds_run(sampler->rounds, &setting, is_quick));
    await_room(sampler);
    return true;
}

static void sample_sysroots(Sampler *sampler)
{
    bool goes_on = true;
    for (size_t index = 0; goes_on && index < sampler->sysroots.count; index++) {
        KernelFiles *files = kernel_files_open(sampler->sysroots.items[index]);
        if (files != NULL) {
            const Moment moment = sysroot_moment(files);
            goes_on = take_snapshot(sampler, files, &moment, false);
        }
        kernel_files_close(files);
    }
}

static void take_alert(void *context)
{
    Sampler *sampler = context;
    pthread_mutex_lock(&sampler->lock);
    sampler->is_alerted = true;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

// The interval, unless probes cut it short. A dashboard's stays long enough to make rates from.
static int64_t next_interval_nanoseconds(const Sampler *sampler)
{
    int64_t nanoseconds = sampler->interval_nanoseconds;
    if (sampler->is_alerted) {
        return sampler->settings.starts_quickly ? MIN(nanoseconds, quick_interval_nanoseconds) : 0;
    }
    for (size_t index = 0; index < sampler->wants.probe_count; index++) {
        if (sampler->wants.probes[index].delivery == DELIVER_PROMPTLY) {
            nanoseconds = MIN(nanoseconds, prompt_interval_nanoseconds);
        }
    }
    return nanoseconds;
}

// Sleeps until an interval after `last`, at most `longest`, and returns the time to count the
// next one from: the planned one, so that nothing drifts, unless that was missed by far.
static int64_t sleep_from(Sampler *sampler, int64_t last, int64_t longest)
{
    pthread_mutex_lock(&sampler->lock);
    int64_t planned = 0;
    int64_t now = 0;
    for (;;) {
        planned = last + MIN(next_interval_nanoseconds(sampler), longest);
        now = clock_monotonic_nanoseconds();
        if (now >= planned || sampler->is_stopping) {
            break;
        }
        const struct timespec until = clock_deadline_in(planned - now);
        pthread_cond_clockwait(&sampler->changed, &sampler->lock, CLOCK_MONOTONIC, &until);
    }
    const bool missed = now - planned > next_interval_nanoseconds(sampler) / 2;
    pthread_mutex_unlock(&sampler->lock);
    return missed ? now : planned;
}

// Returns when the snapshot was begun.
static int64_t take_baseline(Sampler *sampler, KernelFiles *files, uint64_t boot_id, bool is_quick)
{
    const int64_t start = clock_monotonic_nanoseconds();
    Moment moment = live_moment(boot_id);
    moment.is_baseline = true;
    take_snapshot(sampler, files, &moment, is_quick);
    return start;
}

static void sample_live(Sampler *sampler, KernelFiles *files)
{
    const uint64_t boot_id = read_boot_id(files);
    const int64_t start = clock_monotonic_nanoseconds();
    if (sampler->settings.starts_quickly) {
        take_baseline(sampler, files, boot_id, true);
    }
    int64_t last = take_baseline(sampler, files, boot_id, false);
    if (clock_monotonic_nanoseconds() - last > steady_round_nanoseconds) {
        last = take_baseline(sampler, files, boot_id, false);
    }
    const int64_t first_interval =
        MAX(quick_interval_nanoseconds - (last - start), quickest_interval_nanoseconds);
    int64_t longest = sampler->settings.starts_quickly ? first_interval : INT64_MAX;
    Moment moment;
    do {
        last = sleep_from(sampler, last, longest);
        longest = INT64_MAX;
        heap_trim_if_slack();
        moment = live_moment(boot_id);
    } while (take_snapshot(sampler, files, &moment, false));
}

static void sampler_free(Sampler *sampler)
{
    while (sampler->queued > 0) {
        snapshot_release(sampler->queue[--sampler->queued]);
    }
    while (sampler->sysroots.count > 0) {
        free(sampler->sysroots.items[--sampler->sysroots.count]);
    }
    free(sampler->sysroots.items);
    probes_free(sampler->probes);
    ring_release(sampler->settings.ring);
    close(sampler->ready);
    free(sampler);
}

static void *run(void *argument)
{
    Sampler *sampler = argument;
    sampler->rounds = rounds_new(sampler->probes);
    if (sampler->settings.sysroot_count > 0) {
        file_capabilities_drop();
        sample_sysroots(sampler);
    } else {
        host_join_mounts();
        KernelFiles *files = kernel_files_open("/");
        if (files != NULL) {
            sample_live(sampler, files);
        }
        kernel_files_close(files);
    }
    rounds_free(sampler->rounds);
    pthread_mutex_lock(&sampler->lock);
    sampler->has_ended = true;
    const bool is_abandoned = sampler->is_abandoned;
    pthread_mutex_unlock(&sampler->lock);
    if (is_abandoned) {
        sampler_free(sampler);
    } else {
        eventfd_write(sampler->ready, 1);
    }
    return NULL;
}

static bool check_sysroot(const char *path, Error *error)
{
    KernelFiles *files = kernel_files_open(path);
    if (files == NULL) {
        return fail(error, "cannot read the sysroot %s: %m", path);
    }
    const bool has_files = kernel_path_exists(files, "proc") || kernel_path_exists(files, "sys");
    kernel_files_close(files);
    return has_files || fail(error, "%s is not a sysroot: it holds neither proc nor sys", path);
}

Sampler *sampler_start(const SamplerSettings *settings, const Wants *wants, Error *error)
{
    for (size_t index = 0; index < settings->sysroot_count; index++) {
        if (!check_sysroot(settings->sysroots[index], error)) {
            return NULL;
        }
    }
    kernel_allow_many_descriptors();
    if (wants->probe_count > 0) {
        kernel_reserve_descriptors(); // A probe may open several for each thread of its target.
    }
    Sampler *sampler = NEW(Sampler);
    sampler->settings = *settings;
    for (size_t index = 0; index < settings->sysroot_count; index++) {
        ARRAY_PUSH(&sampler->sysroots, copy_string(settings->sysroots[index]));
    }
    ring_retain(settings->ring);
    sampler->wants = *wants;
    sampler->probes = probes_new((ProbeAlert){take_alert, sampler});
    sampler->interval_nanoseconds = nanoseconds_from_seconds(settings->interval_seconds);
    pthread_mutex_init(&sampler->lock, NULL);
    condition_init(&sampler->changed);
    sampler->ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (sampler->ready < 0 || !thread_start(&sampler->thread, "usetop-sampler", run, sampler)) {
        fail(error, "cannot start sampling: %m");
        sampler_free(sampler);
        return NULL;
    }
    file_capabilities_drop();
    sampler_want(sampler, wants);
    return sampler;
}

// For one that is deep in a read, since quitting must not wait. False if it has ended meanwhile.
static bool abandon(Sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    const bool is_abandoned = !sampler->has_ended;
    if (is_abandoned) {
        sampler->is_abandoned = true;
        pthread_detach(sampler->thread);
    }
    pthread_mutex_unlock(&sampler->lock);
    return is_abandoned;
}

void sampler_stop(Sampler *sampler)
{
    probes_want(sampler->probes, &(Wants){});
    pthread_mutex_lock(&sampler->lock);
    sampler->is_stopping = true;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
    const struct timespec until =
        timespec_from_nanoseconds(clock_wall_nanoseconds() + stop_nanoseconds);
    if (pthread_timedjoin_np(sampler->thread, NULL, &until) != 0) {
        if (abandon(sampler)) {
            return;
        }
        pthread_join(sampler->thread, NULL);
    }
    sampler_free(sampler);
}

int sampler_descriptor(const Sampler *sampler)
{
    return sampler->ready;
}

const Snapshot *sampler_take(Sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    const Snapshot *snapshot = NULL;
    if (sampler->queued > 0) {
        snapshot = sampler->queue[0];
        sampler->queued--;
        memmove(sampler->queue, sampler->queue + 1, sampler->queued * sizeof *sampler->queue);
    }
    if (sampler->queued == QUEUE_LENGTH - 1) {
        pthread_cond_signal(&sampler->changed);
    }
    if (sampler->queued == 0 && !sampler->has_ended) {
        eventfd_t ignored;
        eventfd_read(sampler->ready, &ignored);
    }
    pthread_mutex_unlock(&sampler->lock);
    return snapshot;
}

bool sampler_has_ended(Sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    const bool has_ended = sampler->has_ended && sampler->queued == 0;
    pthread_mutex_unlock(&sampler->lock);
    return has_ended;
}

void sampler_want(Sampler *sampler, const Wants *wants)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->wants = *wants;
    sampler->is_answered = sampler->queued == 0;
    if (sampler->settings.sysroot_count > 0) {
        pthread_cond_signal(&sampler->changed);
    }
    pthread_mutex_unlock(&sampler->lock);
    // Here and not in a round, so that neither waits for the other.
    if (sampler->settings.sysroot_count == 0) {
        probes_want(sampler->probes, wants);
    }
}

void sampler_set_interval(Sampler *sampler, double seconds)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->interval_nanoseconds = nanoseconds_from_seconds(seconds);
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}
