#include "tables/finding.h"
#include "ui/compare/comparison.h"
#include "ui/report/data/json.h"
#include "ui/report/plain.h"

#include <sys/param.h>

// Each of these starts with a comma, so none can be an object's first member.
static void add_text(Buffer *out, const char *key, const char *text)
{
    buffer_printf(out, ",\"%s\":", key);
    json_append_string(out, text);
}

static void add_number(Buffer *out, const char *key, double number)
{
    buffer_printf(out, ",\"%s\":", key);
    json_append_number(out, UNIT_NUMBER, number);
}

static void add_period(Buffer *out, TimeRange period)
{
    buffer_append_string(out, ",\"from\":\"");
    plain_append_time(out, period.first_nanoseconds);
    buffer_append_string(out, "\",\"to\":\"");
    plain_append_time(out, period.last_nanoseconds);
    buffer_append_byte(out, '"');
}

static void add_findings(Buffer *out, const Digest *digest)
{
    static const Field *const fields[] = {
        &finding_id,   &finding_severity, &finding_subject, &finding_summary, &finding_evidence,
        &finding_next, &finding_culprits, &finding_victims, &finding_cause,
    };
    const Readings *findings = digest_findings(digest);
    buffer_append_string(out, ",\"findings\":[");
    for (size_t index = 0; index < findings->count; index++) {
        const Reading *finding = &findings->items[index];
        buffer_append(out, ",", index > 0);
        for (size_t each = 0; each < LENGTH_OF(fields); each++) {
            buffer_printf(out, "%c\"%s\":", each == 0 ? '{' : ',', fields[each]->name);
            json_append_value(out, finding, fields[each]);
        }
        add_period(out, finding_times(finding));
        add_number(out, "seen_seconds", reading_number(finding, &finding_lasted_seconds));
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ']');
}

static void append_side(Buffer *out, const Side *side)
{
    const Digest *digest = &side->digest;
    buffer_append_string(out, "{\"path\":");
    json_append_string(out, side->path);
    add_period(out, digest->period);
    add_number(out, "covered_seconds", digest->seconds);
    add_number(out, "samples", (double)digest->samples);
    add_text(out, "hostname", digest->hostname);
    add_text(out, "kernel", digest->kernel);
    add_number(out, "cpus", digest->cpus);
    add_number(out, "memory_bytes", digest->memory_bytes);
    add_findings(out, digest);
    buffer_append_byte(out, '}');
}

static void open_item(Buffer *out, size_t index, const Topic *topic)
{
    buffer_printf(out, "%s{\"table\":\"%s\"", index > 0 ? "," : "", topic->table->name);
}

static void add_changes(Buffer *out, const char *key, const Changes *changes, size_t limit)
{
    buffer_printf(out, ",\"%s\":[", key);
    for (size_t index = 0; index < MIN(changes->count, limit); index++) {
        const MeasureChange *change = &changes->items[index];
        open_item(out, index, change->topic);
        add_text(out, "name", change->subject);
        add_text(out, "field", change->measure->field->name);
        add_number(out, "a", change->means[0]);
        add_number(out, "b", change->means[1]);
        add_number(out, "a_peak", change->peaks[0]);
        add_number(out, "b_peak", change->peaks[1]);
        add_number(out, "score", change->score);
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ']');
}

static void add_unmatched(Buffer *out, const char *key, const UnmatchedSubjects *unmatched)
{
    buffer_printf(out, ",\"%s\":[", key);
    for (size_t index = 0; index < unmatched->count; index++) {
        open_item(out, index, unmatched->items[index].topic);
        add_text(out, "name", unmatched->items[index].name);
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ']');
}

static void add_unknown(Buffer *out, const Changes *unknown)
{
    buffer_append_string(out, ",\"not_compared\":[");
    for (size_t index = 0; index < unknown->count; index++) {
        const MeasureChange *change = &unknown->items[index];
        open_item(out, index, change->topic);
        add_text(out, "field", change->measure->field->name);
        add_text(out, "unknown_in", change->is_present[0] ? "b" : "a");
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ']');
}

void comparison_append_json(Buffer *out, const Comparison *comparison, size_t limit)
{
    buffer_append_string(out, "{\"a\":");
    append_side(out, &comparison->sides[0]);
    buffer_append_string(out, ",\"b\":");
    append_side(out, &comparison->sides[1]);
    add_changes(out, "resources", &comparison->resources, limit);
    add_changes(out, "programs", &comparison->programs, limit);
    add_unmatched(out, "appeared", &comparison->appeared);
    add_unmatched(out, "vanished", &comparison->vanished);
    add_unknown(out, &comparison->unknown);
    buffer_append_string(out, "}\n");
}
