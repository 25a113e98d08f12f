#include "diagnose/review/journal.h"

#include "base/clock.h"
#include "diagnose/standing.h"
#include "tables/finding.h"

#include <stdlib.h>
#include <sys/param.h>

// The two clocks are not read at one instant, so neighbouring intervals do not quite meet.
static const int64_t slack_nanoseconds = 50 * NANOSECONDS_PER_MILLISECOND;

typedef struct Record {
    Sightings sightings;
    uint64_t run;
    int64_t noted_uptime_nanoseconds;
} Record;

struct Journal {
    Standing standing;
    KeyMap records;
    // A run is samples in a row: uptimes can be compared only within one.
    uint64_t run;
    int64_t run_start_nanoseconds;
    Moment latest;
    Sample *ranked;
};

Journal *journal_new(void)
{
    return NEW(Journal);
}

void journal_free(Journal *journal)
{
    if (journal != NULL) {
        standing_clear(&journal->standing);
        key_map_free(&journal->records, free);
        sample_free(journal->ranked);
        free(journal);
    }
}

static int64_t gap_after(const Sightings *sightings, size_t index)
{
    return llabs(sightings->spells[index + 1].first_nanoseconds -
                 sightings->spells[index].last_nanoseconds);
}

static void join_with_next(Sightings *sightings, size_t index)
{
    TimeRange *spell = &sightings->spells[index];
    *spell = (TimeRange){MIN(spell[0].first_nanoseconds, spell[1].first_nanoseconds),
                         MAX(spell[0].last_nanoseconds, spell[1].last_nanoseconds)};
    memmove(spell + 1, spell + 2, (--sightings->count - index - 1) * sizeof *spell);
}

static void add_spell(Sightings *sightings, TimeRange spell)
{
    sightings->seconds +=
        seconds_from_nanoseconds(spell.last_nanoseconds - spell.first_nanoseconds);
    sightings->spells[sightings->count++] = spell;
    if (sightings->count > 1 && gap_after(sightings, sightings->count - 2) <= slack_nanoseconds) {
        join_with_next(sightings, sightings->count - 2);
    } else if (sightings->count > MAX_SPELLS) {
        size_t nearest = 0;
        for (size_t index = 1; index + 1 < sightings->count; index++) {
            nearest = gap_after(sightings, index) < gap_after(sightings, nearest) ? index : nearest;
        }
        join_with_next(sightings, nearest);
    }
}

// A finding stays on show for a while after it was seen, so only what is new of it counts.
static void note(Journal *journal, const Row *finding)
{
    const Key key = finding_identity(finding);
    Record *record = key_map_get(&journal->records, key);
    const bool goes_on = record != NULL && record->run == journal->run;
    const int64_t noted =
        goes_on ? record->noted_uptime_nanoseconds : journal->run_start_nanoseconds;
    const int64_t seen = row_signed(finding, FINDING_SEEN);
    if (seen <= noted) {
        return;
    }
    if (record == NULL) {
        record = NEW(Record);
        key_map_put(&journal->records, key, record);
    }
    record->run = journal->run;
    record->noted_uptime_nanoseconds = seen;
    const int64_t began = MIN(MAX(row_signed(finding, FINDING_BEGAN), noted), seen);
    const int64_t boot = journal->latest.wall_nanoseconds - journal->latest.uptime_nanoseconds;
    add_spell(&record->sightings, (TimeRange){boot + began, boot + seen});
    standing_offer(&journal->standing, finding);
}

void journal_add(Journal *journal, const Sample *sample)
{
    const Moment *moment = sample_moment(sample);
    if (journal->run == 0 || !moment_continues(&journal->latest, moment)) {
        journal->run++;
        journal->run_start_nanoseconds =
            moment->uptime_nanoseconds - nanoseconds_from_seconds(sample_seconds(sample));
    }
    journal->latest = *moment;
    const Readings *findings = sample_table(sample, &finding_table);
    for (size_t index = 0; index < findings->count; index++) {
        note(journal, findings->items[index].now);
    }
}

const Readings *journal_findings(Journal *journal)
{
    Snapshot *empty = snapshot_new(&journal->latest);
    sample_free(journal->ranked);
    journal->ranked = sample_new(NULL, empty);
    snapshot_release(empty);
    sample_attach(journal->ranked, standing_rank(&journal->standing));
    return sample_table(journal->ranked, &finding_table);
}

const Sightings *journal_sightings(const Journal *journal, const Row *finding)
{
    const Record *record = key_map_get(&journal->records, finding_identity(finding));
    return record != NULL ? &record->sightings : NULL;
}

TimeRange sightings_period(const Sightings *sightings)
{
    TimeRange period = sightings->spells[0];
    for (size_t index = 1; index < sightings->count; index++) {
        const TimeRange *spell = &sightings->spells[index];
        period.first_nanoseconds = MIN(period.first_nanoseconds, spell->first_nanoseconds);
        period.last_nanoseconds = MAX(period.last_nanoseconds, spell->last_nanoseconds);
    }
    return period;
}
