#include "time/rollup.h"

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

// The row at one place of the latest sample.
typedef struct Evaluated {
    const Row *resting; // if its values hold for as long as it stays at rest
    Subject *subject;
} Evaluated;

typedef ARRAY_OF(Subject *) Subjects;

struct Rollup {
    const Field *named_by;
    ARRAY_OF(const Field *) fields;
    double seconds;
    uint64_t samples;
    KeyMap subjects;
    uint8_t *forgotten; // a Bloom filter of keys; NULL until one is forgotten
    Subjects present;
    ARRAY_OF(Evaluated) rows;
    ARRAY_OF(double) values; // of each field of each of those rows
};

Rollup *rollup_new(const Field *named_by)
{
    Rollup *rollup = NEW(Rollup);
    rollup->named_by = named_by;
    return rollup;
}

static void free_subject(void *subject)
{
    free(((Subject *)subject)->name);
    free(subject);
}

void rollup_free(Rollup *rollup)
{
    if (rollup != NULL) {
        key_map_free(&rollup->subjects, free_subject);
        free(rollup->fields.items);
        free(rollup->forgotten);
        free(rollup->present.items);
        free(rollup->rows.items);
        free(rollup->values.items);
        free(rollup);
    }
}

void rollup_follow(Rollup *rollup, const Field *field)
{
    ARRAY_PUSH(&rollup->fields, field);
}

static bool holds_programs(const Rollup *rollup)
{
    return rollup->named_by == &task_name;
}

// Kernel threads carry their CPU and their work of the moment after a slash: kworker/3:1-events.
static Span name_of(const Rollup *rollup, const Reading *row)
{
    const char *text = reading_text(row, rollup->named_by);
    Span name = span_of(text != NULL ? text : "");
    if (holds_programs(rollup) &&
        (row_signed(row->now, TASK_KERNEL) != 0 || span_starts_with(name, "kworker/"))) {
        name.length = strcspn(name.bytes, "/");
    }
    return name;
}

static Subject *subject_of(Rollup *rollup, const Reading *row)
{
    const bool is_named = rollup->named_by != NULL;
    const Span name = is_named ? name_of(rollup, row) : (Span){};
    const Key key = is_named ? (Key){span_hash(name), name.length} : row->now->key;
    Subject *subject = key_map_get(&rollup->subjects, key);
    if (subject == NULL) {
        subject = allocate_zeroed(1, sizeof *subject + rollup->fields.count * sizeof(RolledField));
        subject->key = key;
        subject->name = is_named ? format_string("%.*s", (int)name.length, name.bytes) : NULL;
        key_map_put(&rollup->subjects, key, subject);
    }
    return subject;
}

static Evaluated evaluate_row(Rollup *rollup, const Reading *row, double values[])
{
    // What a process held is free once it has ended.
    const bool has_ended = holds_programs(rollup) && row_signed(row->now, TASK_EXITED) != 0;
    for (size_t place = 0; place < rollup->fields.count; place++) {
        const Field *field = rollup->fields.items[place];
        values[place] =
            has_ended && !field_follows_activity(field) ? 0 : reading_number(row, field);
    }
    const bool is_resting = row->now == row->before && rollup->named_by != NULL;
    return (Evaluated){is_resting ? row->now : NULL, subject_of(rollup, row)};
}

static void add_row(Rollup *rollup, Subject *subject, const double values[])
{
    const bool is_first = subject->last_sample != rollup->samples;
    if (is_first) {
        subject->last_sample = rollup->samples;
        ARRAY_PUSH(&rollup->present, subject);
    }
    for (size_t place = 0; place < rollup->fields.count; place++) {
        double *latest = &subject->fields[place].latest;
        const double value = values[place];
        *latest = is_first || isnan(*latest) ? value : *latest + known_or_zero(value);
    }
}

// `row` is the subject's first, which weighs a wait by its requests.
static void close_sample(const Rollup *rollup, Subject *subject, const Reading *row, double seconds,
                         bool is_repeated)
{
    for (size_t place = 0; place < rollup->fields.count; place++) {
        const Field *field = rollup->fields.items[place];
        RolledField *rolled = &subject->fields[place];
        const bool is_news = !isnan(rolled->latest) && !(is_repeated && field_counts_events(field));
        const double weight = is_news ? reading_weight(row, field, seconds) : 0;
        bucket_join(&rolled->bucket, bucket_weighted(rolled->latest, seconds, weight));
    }
}

static int compare_first_sums(const void *left, const void *right)
{
    return COMPARE((*(Subject *const *)left)->fields[0].bucket.sum,
                   (*(Subject *const *)right)->fields[0].bucket.sum);
}

static size_t forgotten_bit(Key key, size_t probe)
{
    return (size_t)(key.major >> probe * FORGOTTEN_LOG_BITS) % FORGOTTEN_BITS;
}

static void forget(Rollup *rollup, Key key)
{
    if (rollup->forgotten == NULL) {
        rollup->forgotten = allocate_zeroed(FORGOTTEN_BITS / 8, 1);
    }
    for (size_t probe = 0; probe < FORGOTTEN_PROBES; probe++) {
        const size_t bit = forgotten_bit(key, probe);
        rollup->forgotten[bit / 8] |= (uint8_t)(1U << bit % 8);
    }
    free_subject(key_map_remove(&rollup->subjects, key));
}

bool rollup_may_have_forgotten(const Rollup *rollup, Key key)
{
    bool may_have = rollup->forgotten != NULL;
    for (size_t probe = 0; may_have && probe < FORGOTTEN_PROBES; probe++) {
        const size_t bit = forgotten_bit(key, probe);
        may_have = (rollup->forgotten[bit / 8] >> bit % 8 & 1) != 0;
    }
    return may_have;
}

static void forget_the_least(Rollup *rollup)
{
    Subjects absent = {};
    size_t cursor = 0;
    for (Subject *subject; (subject = key_map_next(&rollup->subjects, &cursor)) != NULL;) {
        if (subject->last_sample != rollup->samples) {
            ARRAY_PUSH(&absent, subject);
        }
    }
    ARRAY_SORT(&absent, compare_first_sums);
    for (size_t index = 0; index + MAX_ABSENT_SUBJECTS / 2 < absent.count; index++) {
        forget(rollup, absent.items[index]->key);
    }
    free(absent.items);
}

void rollup_add_rows(Rollup *rollup, const Readings *rows, double seconds)
{
    const size_t remembered = rollup->rows.count;
    rollup->samples++;
    rollup->seconds += seconds;
    rollup->present.count = 0;
    rollup->rows.count = rows->count;
    ARRAY_RESERVE(&rollup->rows, rows->count);
    ARRAY_RESERVE(&rollup->values, rows->count * rollup->fields.count + 1);
    for (size_t index = 0; index < rows->count; index++) {
        const Reading *row = &rows->items[index];
        Evaluated *evaluated = &rollup->rows.items[index];
        double *values = &rollup->values.items[index * rollup->fields.count];
        if (index >= remembered || evaluated->resting != row->now || row->now != row->before) {
            *evaluated = evaluate_row(rollup, row, values);
        }
        add_row(rollup, evaluated->subject, values);
    }
    // Subjects became present in the order of their first rows.
    for (size_t index = 0, closed = 0; closed < rollup->present.count; index++) {
        Subject *subject = rollup->present.items[closed];
        if (rollup->rows.items[index].subject == subject) {
            close_sample(rollup, subject, &rows->items[index], seconds, rows->is_repeated);
            closed++;
        }
    }
    if (rollup->named_by != NULL &&
        rollup->subjects.count > rollup->present.count + MAX_ABSENT_SUBJECTS) {
        forget_the_least(rollup);
    }
}

void rollup_add(Rollup *rollup, const Sample *sample)
{
    const Readings *rows = sample_table(sample, rollup->fields.items[0]->table);
    if (sample_has_interval(sample) && rows->is_present) {
        rollup_add_rows(rollup, rows, sample_seconds(sample));
    } else {
        rollup_add_rows(rollup, &(Readings){}, 0);
    }
}

double rollup_seconds(const Rollup *rollup)
{
    return rollup->seconds;
}

const Subject *rollup_next(const Rollup *rollup, size_t *cursor)
{
    return key_map_next(&rollup->subjects, cursor);
}

const Subject *rollup_next_present(const Rollup *rollup, size_t *cursor)
{
    return *cursor < rollup->present.count ? rollup->present.items[(*cursor)++] : NULL;
}

const Subject *rollup_find(const Rollup *rollup, Key key)
{
    return key_map_get(&rollup->subjects, key);
}

size_t rollup_place(const Rollup *rollup, const Field *field)
{
    size_t place = 0;
    while (place < rollup->fields.count && rollup->fields.items[place] != field) {
        place++;
    }
    assert(place < rollup->fields.count);
    return place;
}

static bool is_zero_while_absent(const Rollup *rollup, const Field *field)
{
    return rollup->named_by != NULL &&
           (holds_programs(rollup) || field->derivation == DERIVE_RATE ||
            field->derivation == DERIVE_DELTA);
}

static Bucket whole_bucket(const Rollup *rollup, const Subject *subject, const Field *field)
{
    Bucket bucket =
        subject != NULL ? subject->fields[rollup_place(rollup, field)].bucket : (Bucket){};
    if (is_zero_while_absent(rollup, field) && (subject == NULL || bucket.weight > 0)) {
        bucket_join(&bucket, bucket_of(0, rollup->seconds - bucket.seconds));
    }
    return bucket;
}

double rollup_mean(const Rollup *rollup, const Subject *subject, const Field *field)
{
    const Bucket bucket = whole_bucket(rollup, subject, field);
    return field_counts_events(field) && bucket.weight > 0 ? bucket.sum : bucket_mean(bucket);
}

double rollup_peak(const Rollup *rollup, const Subject *subject, const Field *field)
{
    return bucket_highest(whole_bucket(rollup, subject, field));
}
