#include "model/time/census.h"

#include "tables/task.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MAX_ABSENT_SUBJECTS = 4096,
    // Each key sets three bits, which three parts of its hash pick.
    FORGOTTEN_PROBES = 3,
    FORGOTTEN_LOG_BITS = 21,
    FORGOTTEN_BITS = 1 << FORGOTTEN_LOG_BITS,
};

// A row at rest, as it was evaluated at its place in the previous sample.
typedef struct Resting {
    const Row *row;
    Subject *subject;
    double values[MAX_CENSUS_FIELDS];
} Resting;

typedef ARRAY_OF(Subject *) Subjects;

struct Census {
    CensusPlan plan;
    size_t field_count;
    double seconds;
    uint64_t samples;
    KeyMap subjects;
    uint8_t *forgotten; // a Bloom filter of keys; NULL until one is forgotten
    Subjects present;
    ARRAY_OF(Resting) resting;
};

Census *census_new(const CensusPlan *plan)
{
    Census *census = NEW(Census);
    census->plan = *plan;
    while (plan->fields[census->field_count] != NULL) {
        census->field_count++;
    }
    return census;
}

static void free_subject(void *subject)
{
    free(((Subject *)subject)->name);
    free(subject);
}

void census_free(Census *census)
{
    if (census != NULL) {
        key_map_free(&census->subjects, free_subject);
        free(census->forgotten);
        free(census->present.items);
        free(census->resting.items);
        free(census);
    }
}

static bool holds_programs(const Census *census)
{
    return census->plan.table == &process_table;
}

// Kernel threads carry their CPU and their work of the moment after a slash: kworker/3:1-events.
static Span name_of(const Census *census, const Reading *row)
{
    const Field *field = census->plan.named_by;
    const char *text = field != NULL ? reading_text(row, field) : NULL;
    Span name = span_of(text != NULL ? text : "");
    if (holds_programs(census) &&
        (row_signed(row->now, TASK_KERNEL) != 0 || span_starts_with(name, "kworker/"))) {
        name.length = strcspn(name.bytes, "/");
    }
    return name;
}

static Subject *subject_named(Census *census, Span name)
{
    const Key key = {span_hash(name), name.length};
    Subject *subject = key_map_get(&census->subjects, key);
    if (subject == NULL) {
        subject = allocate_zeroed(1, sizeof *subject + census->field_count * sizeof(Counted));
        subject->name = format_string("%.*s", (int)name.length, name.bytes);
        subject->key = key;
        for (size_t place = 0; place < census->field_count; place++) {
            subject->fields[place].peak = NAN;
        }
        key_map_put(&census->subjects, key, subject);
    }
    return subject;
}

static void evaluate_row(Census *census, const Reading *row, Resting *result)
{
    // What a process held is free once it has ended.
    const bool has_ended = holds_programs(census) && row_signed(row->now, TASK_EXITED) != 0;
    result->row = row->now == row->before && census->plan.named_by != NULL ? row->now : NULL;
    result->subject = subject_named(census, name_of(census, row));
    for (size_t place = 0; place < census->field_count; place++) {
        const Field *field = census->plan.fields[place];
        result->values[place] =
            has_ended && !field_follows_activity(field) ? 0 : reading_number(row, field);
    }
}

static void add_row(Census *census, const Resting *row)
{
    Subject *subject = row->subject;
    const bool is_first = subject->last_sample != census->samples;
    if (is_first) {
        subject->last_sample = census->samples;
        ARRAY_PUSH(&census->present, subject);
    }
    for (size_t place = 0; place < census->field_count; place++) {
        double *latest = &subject->fields[place].latest;
        const double value = row->values[place];
        *latest = is_first || isnan(*latest) ? value : *latest + known_or_zero(value);
    }
}

// `row` is the subject's first, which weighs a wait by its requests.
static void close_sample(const Census *census, Subject *subject, const Reading *row,
                         bool is_repeated)
{
    const double seconds = sample_seconds(row->sample);
    subject->seconds += seconds;
    for (size_t place = 0; place < census->field_count; place++) {
        const Field *field = census->plan.fields[place];
        Counted *counted = &subject->fields[place];
        if (!isnan(counted->latest) && !(is_repeated && field_counts_events(field))) {
            const double weight = reading_weight(row, field, seconds);
            counted->sum += counted->latest * weight;
            counted->weight += weight;
            counted->peak = counted->peak > counted->latest ? counted->peak : counted->latest;
        }
    }
}

static int compare_first_sums(const void *left, const void *right)
{
    return COMPARE((*(Subject *const *)left)->fields[0].sum,
                   (*(Subject *const *)right)->fields[0].sum);
}

static size_t forgotten_bit(Key key, size_t probe)
{
    return (size_t)(key.major >> probe * FORGOTTEN_LOG_BITS) % FORGOTTEN_BITS;
}

static void forget(Census *census, Key key)
{
    if (census->forgotten == NULL) {
        census->forgotten = allocate_zeroed(FORGOTTEN_BITS / 8, 1);
    }
    for (size_t probe = 0; probe < FORGOTTEN_PROBES; probe++) {
        const size_t bit = forgotten_bit(key, probe);
        census->forgotten[bit / 8] |= (uint8_t)(1U << bit % 8);
    }
    free_subject(key_map_remove(&census->subjects, key));
}

bool census_may_have_forgotten(const Census *census, Key key)
{
    bool may_have = census->forgotten != NULL;
    for (size_t probe = 0; may_have && probe < FORGOTTEN_PROBES; probe++) {
        const size_t bit = forgotten_bit(key, probe);
        may_have = (census->forgotten[bit / 8] >> bit % 8 & 1) != 0;
    }
    return may_have;
}

static void forget_the_least(Census *census)
{
    Subjects absent = {};
    size_t cursor = 0;
    for (Subject *subject; (subject = key_map_next(&census->subjects, &cursor)) != NULL;) {
        if (subject->last_sample != census->samples) {
            ARRAY_PUSH(&absent, subject);
        }
    }
    ARRAY_SORT(&absent, compare_first_sums);
    for (size_t index = 0; index + MAX_ABSENT_SUBJECTS / 2 < absent.count; index++) {
        forget(census, absent.items[index]->key);
    }
    free(absent.items);
}

void census_add(Census *census, const Sample *sample)
{
    const Readings *rows = sample_table(sample, census->plan.table);
    const size_t remembered = census->resting.count;
    census->resting.count = 0;
    census->present.count = 0;
    if (!sample_has_interval(sample) || !rows->is_present) {
        return;
    }
    census->samples++;
    census->seconds += sample_seconds(sample);
    ARRAY_RESERVE(&census->resting, rows->count);
    census->resting.count = rows->count;
    for (size_t index = 0; index < rows->count; index++) {
        const Reading *row = &rows->items[index];
        Resting *resting = &census->resting.items[index];
        if (index >= remembered || resting->row != row->now || row->now != row->before) {
            evaluate_row(census, row, resting);
        }
        add_row(census, resting);
    }
    // Subjects became present in the order of their first rows.
    for (size_t index = 0, closed = 0; closed < census->present.count; index++) {
        Subject *subject = census->present.items[closed];
        if (census->resting.items[index].subject == subject) {
            close_sample(census, subject, &rows->items[index], rows->is_repeated);
            closed++;
        }
    }
    if (census->subjects.count > census->present.count + MAX_ABSENT_SUBJECTS) {
        forget_the_least(census);
    }
}

double census_seconds(const Census *census)
{
    return census->seconds;
}

const Subject *census_next(const Census *census, size_t *cursor)
{
    return key_map_next(&census->subjects, cursor);
}

const Subject *census_next_present(const Census *census, size_t *cursor)
{
    return *cursor < census->present.count ? census->present.items[(*cursor)++] : NULL;
}

const Subject *census_find(const Census *census, Key key)
{
    return key_map_get(&census->subjects, key);
}

size_t census_place(const Census *census, const Field *field)
{
    size_t place = 0;
    while (place < census->field_count && census->plan.fields[place] != field) {
        place++;
    }
    assert(place < census->field_count);
    return place;
}

static bool is_zero_while_absent(const Census *census, const Field *field)
{
    return census->seconds > 0 && census->plan.named_by != NULL &&
           (holds_programs(census) || field->derivation == DERIVE_RATE ||
            field->derivation == DERIVE_DELTA);
}

double census_mean(const Census *census, const Subject *subject, const Field *field)
{
    if (subject == NULL) {
        return is_zero_while_absent(census, field) ? 0 : NAN;
    }
    const Counted *counted = &subject->fields[census_place(census, field)];
    if (counted->weight == 0) {
        return NAN;
    }
    if (field_counts_events(field)) {
        return counted->sum;
    }
    const double absent =
        is_zero_while_absent(census, field) ? census->seconds - subject->seconds : 0;
    return counted->sum / (counted->weight + absent);
}

double census_peak(const Census *census, const Subject *subject, const Field *field)
{
    return subject != NULL ? subject->fields[census_place(census, field)].peak
                           : census_mean(census, NULL, field);
}
