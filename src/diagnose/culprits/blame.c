#include "diagnose/culprits/blame.h"

#include "diagnose/cgroups.h"
#include "diagnose/culprits/short_lived.h"
#include "diagnose/parties.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/cgroup_title.h"
#include "tables/task.h"

#include <stdio.h>
#include <stdlib.h>

// Beside the heaviest process, one of the same name counts with this part of its amount.
static const double LEAST_WEIGHT_OF_TWIN = 0.1;
// Any other takes this much: as a culprit too, or where the blame is a guess, as a rival.
static const double LEAST_WEIGHT = 0.5;
// One that has this part of the total is named alone.
static const double LION_SHARE = 0.6;
// Peers are named together if they have this much more than the heaviest process.
static const double PEERS_WEIGHT = 1.5;

// It and init are everybody's parents.
constexpr int KTHREADD_PID = 2;

typedef struct PeerGroup {
    size_t count;
    double amount;
} PeerGroup;

static bool are_alike(const Reading *left, const Reading *right, ColumnId column)
{
    return row_knows(left->now, column) && row_cell_equals(left->now, right->now, column);
}

static bool counts_beside(const Leader *entry, const Leader *heaviest)
{
    const bool is_twin = are_alike(entry->reading, heaviest->reading, TASK_NAME);
    return entry->score >= heaviest->score * (is_twin ? LEAST_WEIGHT_OF_TWIN : LEAST_WEIGHT);
}

// Those that share a column with `member`, but for the ones that hardly count.
static PeerGroup peers_of(const Tally *tally, const Leader *member, ColumnId column)
{
    PeerGroup peers = {};
    for (size_t index = 0; index < tally->entries.count; index++) {
        const Leader *entry = &tally->entries.items[index];
        if (counts_beside(entry, member) && are_alike(entry->reading, member->reading, column)) {
            peers.count++;
            peers.amount += entry->score;
        }
    }
    return peers;
}

Blame task_called(const Reading *task)
{
    Blame result = {};
    const char *name = reading_text(task, &task_name);
    snprintf(result.who, sizeof result.who, "%.64s (%.0f)", name != NULL ? name : "?",
             reading_number(task, task->now->type == &thread_table ? &task_tid : &task_pid));
    return result;
}

static void add_party(Finding *finding, Table *parties, const Reading *process)
{
    parties_add(parties, (int32_t)row_signed(process->now, TASK_PID),
                reading_text(process, &task_name), process);
    if (finding->process == NULL && !has_ended(process)) {
        finding->process = process;
    }
}

Blame blame_process(Finding *finding, const Reading *process)
{
    if (process == NULL || is_usetop(process)) {
        return (Blame){};
    }
    add_party(finding, finding->culprits, process);
    return task_called(process);
}

Blame name_victims(Finding *finding, Tally *tally)
{
    tally_settle(tally);
    Leaders worst = {};
    size_t count = 0;
    for (size_t index = 0; index < tally->entries.count; index++) {
        const Leader *entry = &tally->entries.items[index];
        if (!parties_include_pid(finding->culprits, row_signed(entry->reading->now, TASK_PID))) {
            leaders_offer(&worst, entry->reading, entry->score);
            ARRAY_PUSH(&finding->all_victims, entry->reading);
            count++;
        }
    }
    tally_free(tally);
    for (size_t index = 0; index < worst.count; index++) {
        add_party(finding, finding->victims, worst.items[index].reading);
    }
    Blame result = count > 0 ? task_called(worst.items[0].reading) : (Blame){};
    if (count > 1) {
        const size_t length = strlen(result.who);
        snprintf(result.who + length, sizeof result.who - length, " and %zu more", count - 1);
    }
    return result;
}

void name_victim(Finding *finding, const Reading *process)
{
    Tally victims = {};
    tally_add(&victims, process, 1);
    name_victims(finding, &victims);
}

static bool holds_everybody(const Sample *sample, const char *cgroup)
{
    const char *container = reading_text(cgroup_own_container_in(sample), &cgroup_path);
    return strcmp(cgroup, "/") == 0 || (container != NULL && strcmp(cgroup, container) == 0);
}

static Phrase place_called(const Reading *process, const char *cgroup)
{
    Buffer words = {};
    buffer_append_string(&words, "container ");
    const bool is_container = append_container_title(&words, reading_text(process, &task_container),
                                                     reading_text(process, &task_pod));
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s",
             is_container ? buffer_string(&words) : basename(cgroup));
    buffer_free(&words);
    return phrase;
}

// Names the heaviest process together with its siblings or its cgroup, where they add much.
static void name_peers(Finding *finding, const Tally *tally, const Leader *heaviest, Blame *result)
{
    const Blame alone = *result;
    const PeerGroup family = peers_of(tally, heaviest, TASK_PARENT);
    const Reading *parent = parent_of(heaviest->reading);
    if (family.amount >= alone.amount * PEERS_WEIGHT &&
        reading_number(parent, &task_pid) > KTHREADD_PID && !has_started_usetop(parent)) {
        snprintf(result->who, sizeof result->who, "%.90s and %zu more started by %.90s", alone.who,
                 family.count - 1, blame_process(finding, parent).who);
        result->amount = family.amount;
        return;
    }
    const PeerGroup group = peers_of(tally, heaviest, TASK_CGROUP);
    const char *path = reading_text(heaviest->reading, &task_cgroup);
    if (group.amount >= alone.amount * PEERS_WEIGHT &&
        !holds_everybody(heaviest->reading->sample, path)) {
        snprintf(result->who, sizeof result->who, "%.90s and %zu more in %.120s", alone.who,
                 group.count - 1, place_called(heaviest->reading, path).text);
        result->amount = group.amount;
        return;
    }
    const PeerGroup same_name = peers_of(tally, heaviest, TASK_NAME);
    if (same_name.amount >= alone.amount * PEERS_WEIGHT) {
        snprintf(result->who, sizeof result->who, "%.90s and %zu more of that name", alone.who,
                 same_name.count - 1);
        result->amount = same_name.amount;
    }
}

// The heaviest process, unless a family of lighter ones far outweighs it and its own family: then
// the heaviest of those. Siblings stand side by side.
static Leader main_culprit(const Tally *tally, Leader heaviest)
{
    Leader chosen = heaviest;
    double to_beat =
        PEERS_WEIGHT * fmax(heaviest.score, peers_of(tally, &heaviest, TASK_PARENT).amount);
    const Leader *entries = tally->entries.items;
    for (size_t first = 0, next = 0; first < tally->entries.count; first = next) {
        Leader leader = entries[first];
        double amount = 0;
        for (; next < tally->entries.count &&
               parent_pid(entries[next].reading) == parent_pid(leader.reading);
             next++) {
            amount += entries[next].score;
            leader = entries[next].score > leader.score ? entries[next] : leader;
        }
        if (amount > to_beat && parent_pid(leader.reading) > KTHREADD_PID) {
            to_beat = amount;
            chosen = leader;
        }
    }
    return chosen;
}

// Says what a reader who looks for that process would not find.
static void qualify(Blame *result, const Leader *heaviest, const char *child)
{
    const size_t length = strlen(result->who);
    const bool is_alone = result->amount == heaviest->score;
    if (child != NULL) {
        snprintf(result->who + length, sizeof result->who - length,
                 ", through the %.64s processes that %s", child,
                 is_alone ? "it starts" : "they start");
    } else if (is_alone && has_ended(heaviest->reading)) {
        snprintf(result->who + length, sizeof result->who - length, ", which has ended");
    }
}

static bool act_together(const Reading *left, const Reading *right)
{
    return are_alike(left, right, TASK_NAME) && are_alike(left, right, TASK_PARENT);
}

// Another candidate that fits nearly as well as the first. NULL for none.
static const Reading *rival_of(const Leaders *leaders, const Leader *first)
{
    for (size_t index = 0; index < leaders->count; index++) {
        const Leader *other = &leaders->items[index];
        if (other->reading != first->reading && other->score >= first->score * LEAST_WEIGHT &&
            !act_together(other->reading, first->reading)) {
            return other->reading;
        }
    }
    return NULL;
}

static void tell_of_rivals(Finding *finding, const Reading *first, const Reading *rival)
{
    buffer_append_string(&finding->summary, " More than one process could be the cause.");
    finding_cite_text(finding, "could be", task_called(first).who);
    finding_cite_text(finding, "or", task_called(rival).who);
}

static bool shares_blame(const Tally *tally, const Leader *other, const Leader *first,
                         const Leader *heaviest)
{
    const bool is_beside_lion =
        first->score >= tally->total * LION_SHARE && other->score < first->score * LEAST_WEIGHT;
    return counts_beside(other, heaviest) && !is_beside_lion &&
           (!tally->is_inferred || act_together(other->reading, first->reading));
}

static Blame blame_leaders(Finding *finding, const Tally *tally, const Leaders *leaders,
                           const Leader *first)
{
    const bool has_lion = first->score >= tally->total * LION_SHARE;
    blame_process(finding, first->reading);
    for (size_t index = 0; index < leaders->count; index++) {
        if (shares_blame(tally, &leaders->items[index], first, &leaders->items[0])) {
            blame_process(finding, leaders->items[index].reading);
        }
    }
    for (size_t index = 0; index < tally->entries.count; index++) {
        if (shares_blame(tally, &tally->entries.items[index], first, &leaders->items[0])) {
            ARRAY_PUSH(&finding->all_culprits, tally->entries.items[index].reading);
        }
    }
    Blame result = task_called(first->reading);
    result.amount = first->score;
    if (!has_lion) {
        name_peers(finding, tally, first, &result);
    }
    return result;
}

Blame blame(Finding *finding, Tally *tally)
{
    finding->is_inferred |= tally->is_inferred;
    tally_settle(tally);
    KeyMap children = charge_children_to_parents(tally);
    if (children.count > 0) {
        tally_settle(tally);
    }
    Leaders leaders = {};
    for (size_t index = 0; index < tally->entries.count; index++) {
        const Leader *entry = &tally->entries.items[index];
        leaders_offer(&leaders, entry->reading, entry->score);
    }
    Blame result = {};
    if (leaders.count > 0) {
        const Leader first = main_culprit(tally, leaders.items[0]);
        const Reading *rival = tally->is_inferred ? rival_of(&leaders, &first) : NULL;
        if (rival != NULL) {
            tell_of_rivals(finding, first.reading, rival);
        } else {
            result = blame_leaders(finding, tally, &leaders, &first);
            qualify(&result, &first, typical_child(tally, &children, &first));
            result.share_pct = 100 * result.amount / tally->total;
        }
    }
    key_map_free(&children, free);
    tally_free(tally);
    return result;
}

static const char *hedge(const Finding *finding)
{
    return finding->is_inferred ? " probably" : "";
}

void tell_share(Finding *finding, const Blame *blamed, const char *what)
{
    if (blamed->who[0] != '\0') {
        buffer_printf(&finding->summary, " %s of %s%s comes from %s.",
                      QUANTITY(UNIT_PERCENT, blamed->share_pct), what, hedge(finding), blamed->who);
    }
}

void blame_for_share(Finding *finding, Tally *tally, const char *what)
{
    const Blame blamed = blame(finding, tally);
    tell_share(finding, &blamed, what);
}

void blame_by_name(Finding *finding, Tally *tally, const char *lead)
{
    const Blame blamed = blame(finding, tally);
    if (blamed.who[0] != '\0') {
        buffer_printf(&finding->summary, " %s%s %s.", lead, hedge(finding), blamed.who);
    }
}
