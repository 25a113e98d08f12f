// The kernel does not show what a user has of inotify, so it is added up from every process's
// descriptors: fdinfo has a line for each watch. The same look finds who holds the terminals.
#include "collectors/limits/listing.h"
#include "collectors/limits/rotation.h"
#include "tables/system_limits.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/param.h>

static const char inotify_link[] = "anon_inode:inotify";

typedef struct InotifyUse {
    uint64_t instances;
    uint64_t watches;
} InotifyUse;

typedef struct DescriptorsLook {
    Turn turn;
    InotifyUse inotify;
    uint64_t terminals;
} DescriptorsLook;

typedef struct InotifyUser {
    InotifyUse sum;
    bool is_added;
    const Row *instances_row;
    const Row *watches_row;
} InotifyUser;

// A forked child shares its parent's instance, under the same number.
static bool is_inherited(const Descriptor *descriptor, KernelFiles *files)
{
    const int parent = (int)row_signed(descriptor->process, TASK_PARENT);
    Span link;
    return parent > 1 &&
           kernel_read_link(files, &link, "proc/%d/fd/%d", parent, descriptor->number) &&
           span_equals(link, inotify_link);
}

static uint64_t count_watches(const Descriptor *descriptor, KernelFiles *files)
{
    uint64_t count = 0;
    Span text;
    if (kernel_read(files, &text, "proc/%d/fdinfo/%d", living_id_of(descriptor->process),
                    descriptor->number)) {
        for (Span line; span_take_line(&text, &line);) {
            count += span_starts_with(line, "inotify wd:");
        }
    }
    return count;
}

static void count_descriptor(Descriptor *descriptor, KernelFiles *files, void *context)
{
    DescriptorsLook *look = context;
    const Span target = target_of_descriptor(descriptor);
    look->terminals += span_equals(target, "/dev/ptmx") || span_equals(target, "/dev/pts/ptmx");
    if (span_equals(target, inotify_link) && !is_inherited(descriptor, files)) {
        look->inotify.instances++;
        look->inotify.watches += count_watches(descriptor, files);
    }
}

static void look_at(Turn *turn, Survey *survey, void *)
{
    DescriptorsLook *look = (DescriptorsLook *)turn;
    *look = (DescriptorsLook){*turn};
    if (row_knows(turn->process, TASK_UID)) {
        list_descriptors(survey->collection, turn->process, count_descriptor, look);
    }
}

static uint32_t user_of_look(const DescriptorsLook *look)
{
    return (uint32_t)row_number(look->turn.process, TASK_UID);
}

static KeyMap sum_by_user(const Rotation *rotation)
{
    KeyMap users = {};
    for (size_t index = 0; index < rotation->count; index++) {
        const DescriptorsLook *look = (const DescriptorsLook *)rotation->items[index];
        if (look->inotify.instances > 0) {
            InotifyUser *user = key_map_get_or_add(&users, (Key){user_of_look(look)}, sizeof *user);
            user->sum.instances += look->inotify.instances;
            user->sum.watches += look->inotify.watches;
        }
    }
    return users;
}

// A user namespace has limits of its own, besides the machine's.
static uint64_t lower_setting(Survey *survey, const char *of_machine, const char *of_namespace)
{
    const uint64_t most = survey_setting(survey, of_machine, 0);
    const uint64_t most_here = survey_setting(survey, of_namespace, 0);
    return MIN(most, most_here);
}

static void add_inotify(Survey *survey, const DescriptorsLook *look, InotifyUser *user,
                        InotifyUse most)
{
    if (!user->is_added) {
        const uint32_t uid = user_of_look(look);
        user->is_added = true;
        user->instances_row = survey_add_user(survey, MOST_INOTIFY_INSTANCES, uid,
                                              user->sum.instances, most.instances);
        user->watches_row =
            survey_add_user(survey, MOST_INOTIFY_WATCHES, uid, user->sum.watches, most.watches);
    }
    survey_add_holder(survey, user->instances_row, look->turn.process, look->inotify.instances);
    survey_add_holder(survey, user->watches_row, look->turn.process, look->inotify.watches);
}

static void read_descriptors(void *state, Survey *survey)
{
    Rotation *rotation = state;
    rotation_update(rotation, survey, sizeof(DescriptorsLook));
    rotation_take_turns(rotation, survey, look_at, NULL);
    const InotifyUse most = {
        lower_setting(survey, "fs/inotify/max_user_instances", "user/max_inotify_instances"),
        lower_setting(survey, "fs/inotify/max_user_watches", "user/max_inotify_watches"),
    };
    const Row *terminals = half_used_limit(survey->collection, MOST_TERMINALS);
    KeyMap users = sum_by_user(rotation);
    for (size_t index = 0; index < rotation->count; index++) {
        const DescriptorsLook *look = (const DescriptorsLook *)rotation->items[index];
        if (look->inotify.instances > 0) {
            add_inotify(survey, look, key_map_get(&users, (Key){user_of_look(look)}), most);
        }
        survey_add_holder(survey, terminals, look->turn.process, look->terminals);
    }
    key_map_free(&users, free);
}

static uint64_t open_files(const Collection *collection)
{
    return row_number(draft_peek(collection->draft, &limits_table, (Key){}), LIMITS_FILES);
}

const LimitSource descriptor_limits = {
    read_descriptors,         open_files,
    .microseconds_per_s = 15, .longest_rest_seconds = 60,
    .first_rest_seconds = 4,  .state_bytes = sizeof(Rotation),
    .clear = rotation_free,
};
