#include "ui/options/filter_sense.h"

#include "base/users.h"
#include "model/evaluate.h"
#include "tables/cgroup.h"
#include "tables/cpu.h"
#include "tables/filesystem.h"
#include "tables/gpu.h"
#include "tables/memory.h"
#include "tables/swap.h"
#include "tables/system.h"
#include "tables/task.h"
#include "ui/console/complain.h"
#include "ui/options/names.h"
#include "ui/options/values.h"

#include <unistd.h>

typedef struct ValueRange {
    double least;
    double most;
} ValueRange;

typedef struct SenseCheck {
    FilteredMachine machine;
    bool has_doubt;
    Error *error;
} SenseCheck;

// NAN where that is not known.
static double cpus_of(FilteredMachine machine)
{
    if (machine.sample != NULL) {
        return sample_number(machine.sample, &system_cpus);
    }
    return machine.is_this_one ? (double)sysconf(_SC_NPROCESSORS_CONF) : NAN;
}

static bool is_share_of_a_whole(const Field *field)
{
    static const Field *const shares[] = {
        &task_memory_pct, &memory_used_pct,      &memory_swap_used_pct,
        &swap_used_pct,   &filesystem_used_pct,  &filesystem_inodes_used_pct,
        &gpu_memory_pct,  &cgroup_throttled_pct,
    };
    for (size_t index = 0; index < LENGTH_OF(shares); index++) {
        if (shares[index] == field) {
            return true;
        }
    }
    return field->table == &cpu_table;
}

static double most_percent(const Field *field, FilteredMachine machine)
{
    if (field->derivation == DERIVE_TOTAL || field->derivation == DERIVE_PEAK) {
        return most_percent(field->over, machine);
    }
    if (field == &task_cpu_pct || field == &task_user_pct || field == &task_system_pct ||
        field == &cgroup_cpu_pct) {
        return fmin(100 * cpus_of(machine), INFINITY);
    }
    if (is_share_of_a_whole(field)) {
        return 100;
    }
    return field->cap > 0 ? field->cap : INFINITY;
}

static ValueRange range_of(const Field *field, FilteredMachine machine)
{
    if (field == &task_nice) {
        return (ValueRange){-20, 19};
    }
    return field->unit == UNIT_PERCENT ? (ValueRange){0, most_percent(field, machine)}
                                       : (ValueRange){-INFINITY, INFINITY};
}

static bool check_number(const Filter *test, FilteredMachine machine, Error *error)
{
    const ValueRange range = range_of(test->field, machine);
    const bool is_too_high = test->number > range.most && (test->relations & RELATION_BELOW) == 0;
    const bool is_too_low = test->number < range.least && (test->relations & RELATION_ABOVE) == 0;
    return (!is_too_high && !is_too_low) ||
           fail(error, "%s is from %g to %g%s, so never %g%s", test->field->name, range.least,
                range.most, test->field->unit == UNIT_PERCENT ? "%" : "", test->number,
                test->field == &task_memory_pct ? "; a size needs its unit, as in 500M" : "");
}

static bool check_user(const char *name, FilteredMachine machine, Error *error)
{
    static const Readings none = {};
    const Readings *processes =
        machine.sample != NULL ? sample_table(machine.sample, &process_table) : &none;
    Nearest nearest = nearest_to(span_of(name));
    for (size_t index = 0; index < processes->count; index++) {
        const char *user = reading_text(&processes->items[index], &task_user);
        if (user != NULL && strcmp(user, name) == 0) {
            return true;
        }
        if (user != NULL) {
            nearest_offer(&nearest, user, "%s", user);
        }
    }
    if (machine.is_this_one) {
        return user_id_of(name, &(uint32_t){}) || fail_unknown_user(name, error);
    }
    return nearest.distance == SIZE_MAX ||
           fail(error, "no process has the user '%.*s'; the nearest is '%s'", SHOWN(span_of(name)),
                nearest.suggestion);
}

static bool check_test(const Filter *test, FilteredMachine machine, Error *error)
{
    if (test->kind == FILTER_NUMBER) {
        return check_number(test, machine, error);
    }
    return test->kind != FILTER_SAME_TEXT || test->field != &task_user ||
           check_user(test->text, machine, error);
}

// What the filter gives for every row, as far as the tests that never hold settle it.
static Truth foregone_truth(const Filter *filter, SenseCheck *check)
{
    Truth truth = filter->kind == FILTER_ANY ? TRUTH_NO : TRUTH_YES;
    if (filter->field != NULL) {
        const bool can_hold = check_test(filter, check->machine, check->error);
        check->has_doubt |= !can_hold;
        truth = can_hold ? TRUTH_UNKNOWN : TRUTH_NO;
    }
    for (size_t index = 0; index < filter->parts.count; index++) {
        const Truth part = foregone_truth(filter->parts.items[index], check);
        truth = (filter->kind == FILTER_ANY) == (part > truth) ? part : truth;
    }
    return filter->is_negated ? -truth : truth;
}

Sense filter_sense(const Filter *filter, FilteredMachine machine, Error *error)
{
    SenseCheck check = {machine, .error = error};
    if (filter != NULL && foregone_truth(filter, &check) == TRUTH_NO) {
        return SENSE_NONE;
    }
    return check.has_doubt ? SENSE_DOUBTFUL : SENSE_SOUND;
}

static bool reads_this_machine(const Options *options)
{
    const ReplaySettings *replay = &options->replay;
    return options->sysroots.count == 0 && replay->path == NULL && replay->from == NULL &&
           replay->to == NULL;
}

bool check_sense(const Filter *filter, const Options *options, const char *option, Error *error)
{
    Error cause;
    const Sense sense =
        filter_sense(filter, (FilteredMachine){reads_this_machine(options)}, &cause);
    if (sense == SENSE_DOUBTFUL) {
        complain("%s: %s", option, cause.message);
    }
    return sense != SENSE_NONE || fail(error, "%s: %s", option, cause.message);
}

bool check_filters(const Options *options, Error *error)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (!check_sense(options->filters[id], options, "--filter", error)) {
            return false;
        }
    }
    return true;
}
