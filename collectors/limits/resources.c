// The soft limits of getrlimit(2), from /proc/PID/limits and status, which any user may read. Those
// on tasks and signals are set for each process, but count all that its real user has.
#include "collectors/limits/largest_file.h"
#include "collectors/limits/rotation.h"
#include "tables/task.h"

#include <linux/capability.h>
#include <stdlib.h>

enum { MICROSECONDS_PER_SECOND = 1000000 };

// clang-format off
static const struct {
    LimitId id;
    const char *limit_line;
    const char *kib_line; // of status
    uint64_t exempting_capabilities;
} resources[] = {
    {MOST_ADDRESS_SPACE, "Max address space", "VmSize:"},
    {MOST_DATA, "Max data size", "VmData:"},
    {MOST_LOCKED_MEMORY, "Max locked memory", "VmLck:", 1U << CAP_IPC_LOCK},
    {MOST_FILE_SIZE, "Max file size"},
    {MOST_CPU_TIME, "Max cpu time"},
    {MOST_USER_TASKS, "Max processes", NULL, 1U << CAP_SYS_RESOURCE | 1U << CAP_SYS_ADMIN},
    {MOST_PENDING_SIGNALS, "Max pending signals"},
};
// clang-format on

enum { RESOURCE_COUNT = LENGTH_OF(resources) };

typedef struct ResourceLook {
    Turn turn;
    bool is_known;
    bool has_pending_signals;
    uint32_t real_uid;
    uint64_t used[RESOURCE_COUNT];
    uint64_t most[RESOURCE_COUNT];
    LargestFile file;
} ResourceLook;

typedef struct UserUse {
    uint64_t tasks;
    const ResourceLook *freshest;
} UserUse;

static bool has_bits(Span status, const char *name, uint64_t bits)
{
    Span line;
    uint64_t mask = 0;
    return span_find_line(status, name, &line) && span_take_hex(&line, &mask) && (mask & bits) != 0;
}

static uint64_t number_or(Span text, const char *name, uint64_t otherwise)
{
    uint64_t number = 0;
    return span_find_number(text, name, &number) ? number : otherwise;
}

static void take_status(ResourceLook *look, Span status)
{
    look->real_uid = (uint32_t)number_or(status, "Uid:", 0);
    look->has_pending_signals =
        has_bits(status, "ShdPnd:", UINT64_MAX) || has_bits(status, "SigPnd:", UINT64_MAX);
    for (size_t index = 0; index < RESOURCE_COUNT; index++) {
        const LimitId id = resources[index].id;
        if (resources[index].kib_line != NULL) {
            look->used[index] = number_or(status, resources[index].kib_line, 0) * BYTES_PER_KIB;
        } else if (id == MOST_PENDING_SIGNALS) {
            look->used[index] = number_or(status, "SigQ:", 0);
        }
        if (has_bits(status, "CapEff:", resources[index].exempting_capabilities) ||
            (id == MOST_USER_TASKS && look->real_uid == 0)) {
            look->most[index] = NO_LIMIT;
        }
    }
}

static void look_at(Turn *turn, Survey *survey, void *)
{
    ResourceLook *look = (ResourceLook *)turn;
    const int pid = living_id_of(turn->process);
    Span text;
    turn->is_near = false;
    look->is_known = false;
    if (!kernel_read_short(survey->files, &text, "proc/%d/limits", pid)) {
        return;
    }
    for (size_t index = 0; index < RESOURCE_COUNT; index++) {
        look->most[index] = number_or(text, resources[index].limit_line, NO_LIMIT);
    }
    if (!kernel_read_short(survey->files, &text, "proc/%d/status", pid)) {
        return;
    }
    take_status(look, text);
    look->is_known = true;
    for (size_t index = 0; index < RESOURCE_COUNT; index++) {
        const LimitId id = resources[index].id;
        if (id == MOST_FILE_SIZE && look->most[index] != NO_LIMIT) {
            look->file = largest_written_file(survey->collection, turn->process);
            look->used[index] = look->file.bytes;
        }
        turn->is_near |= is_near_limit(id, look->used[index], look->most[index]);
    }
}

// One that has had no turn yet counts for its effective user.
static KeyMap uses_by_user(const Rotation *rotation)
{
    KeyMap users = {};
    for (size_t index = 0; index < rotation->count; index++) {
        const ResourceLook *look = (const ResourceLook *)rotation->items[index];
        const Row *process = look->turn.process;
        const uint64_t uid = look->is_known ? look->real_uid : row_number(process, TASK_UID);
        UserUse *user = key_map_get_or_add(&users, (Key){uid}, sizeof *user);
        user->tasks += row_number(process, TASK_THREADS);
        if (look->is_known && (user->freshest == NULL || user->freshest->turn.since_nanoseconds <
                                                             look->turn.since_nanoseconds)) {
            user->freshest = look;
        }
    }
    return users;
}

// `added` has the rows so far, since many processes have one user and one limit.
static void add_shared(Survey *survey, KeyMap *added, const ResourceLook *look, size_t index,
                       const UserUse *user)
{
    const LimitId id = resources[index].id;
    const uint64_t used = id == MOST_USER_TASKS ? user->tasks : user->freshest->used[index];
    if (!is_half_used(used, look->most[index])) {
        return;
    }
    const Key key = {(uint64_t)id << 32 | look->real_uid, look->most[index]};
    Row *row = key_map_get(added, key);
    if (row == NULL) {
        row = survey_add_user(survey, id, look->real_uid, used, look->most[index]);
        key_map_put(added, key, row);
    }
    if (id == MOST_PENDING_SIGNALS && look->has_pending_signals) {
        survey_add_holder(survey, row, look->turn.process, used);
    }
}

static void add_own(Survey *survey, const ResourceLook *look, size_t index)
{
    const LimitId id = resources[index].id;
    const Row *process = look->turn.process;
    // It locks as much of itself as it may, and does without the rest.
    if (id == MOST_LOCKED_MEMORY && is_any_usetop(process)) {
        return;
    }
    const uint64_t used = id == MOST_CPU_TIME
                              ? row_number(process, TASK_RUN_TIME) / MICROSECONDS_PER_SECOND
                              : look->used[index];
    Row *row = survey_add_process(survey, id, process, used, look->most[index]);
    if (row != NULL && id == MOST_FILE_SIZE) {
        row_set_string(row, LIMIT_REMARK, look->file.remark);
    }
}

static void read_resources(void *state, Survey *survey)
{
    Rotation *rotation = state;
    rotation_update(rotation, survey, sizeof(ResourceLook));
    rotation_take_turns(rotation, survey, look_at, NULL);
    const Row *commitment = half_used_limit(survey->collection, MOST_COMMITTED_MEMORY);
    KeyMap users = uses_by_user(rotation);
    KeyMap added = {};
    for (size_t place = 0; place < rotation->count; place++) {
        const ResourceLook *look = (const ResourceLook *)rotation->items[place];
        const UserUse *user = key_map_get(&users, (Key){look->real_uid});
        for (size_t index = 0; look->is_known && index < RESOURCE_COUNT; index++) {
            if (limit_types[resources[index].id].scope == SCOPE_USER) {
                add_shared(survey, &added, look, index, user);
            } else if (look->most[index] != NO_LIMIT) {
                add_own(survey, look, index);
            }
            if (commitment != NULL && resources[index].id == MOST_DATA) {
                survey_add_holder(survey, commitment, look->turn.process, look->used[index]);
            }
        }
    }
    key_map_free(&added, NULL);
    key_map_free(&users, free);
}

const LimitSource resource_limits = {
    read_resources,
    .microseconds_per_s = 30,
    .longest_rest_seconds = 15,
    .first_rest_seconds = 0.5,
    .state_bytes = sizeof(Rotation),
    .clear = rotation_free,
};
