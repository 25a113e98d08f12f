#include "ui/views/digest.h"

#include "base/clock.h"
#include "diagnose/rank.h"
#include "history/times.h"
#include "model/format.h"
#include "tables/finding.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "ui/views/paragraph.h"

#include <stdlib.h>
#include <sys/param.h>

Digest digest_new(void)
{
    return (Digest){.cpus = NAN, .memory_bytes = NAN};
}

void digest_free(Digest *digest)
{
    episodes_clear(&digest->episodes);
    sample_free(digest->findings);
    free(digest->hostname);
    free(digest->kernel);
}

static void keep_text(char **kept, const char *text)
{
    if (text != NULL && (*kept == NULL || strcmp(*kept, text) != 0)) {
        free(*kept);
        *kept = copy_string(text);
    }
}

static void keep_number(double *kept, double number)
{
    *kept = isnan(number) ? *kept : number;
}

void digest_add(Digest *digest, const Sample *sample)
{
    keep_text(&digest->hostname, sample_text(sample, &system_hostname));
    keep_text(&digest->kernel, sample_text(sample, &system_kernel));
    keep_number(&digest->cpus, sample_number(sample, &system_cpus));
    keep_number(&digest->memory_bytes, sample_number(sample, &memory_total_bytes));
    episodes_watch(&digest->episodes, sample);
    episodes_add(&digest->episodes, sample);
    if (sample_has_interval(sample)) {
        const TimeRange added = sample_period(sample);
        const TimeRange held = digest->samples++ > 0 ? digest->period : added;
        digest->period = (TimeRange){MIN(held.first_nanoseconds, added.first_nanoseconds),
                                     MAX(held.last_nanoseconds, added.last_nanoseconds)};
        digest->seconds += sample_seconds(sample);
    }
}

void digest_append_machine(Buffer *out, const Digest *digest)
{
    buffer_append_string(out, "Linux");
    if (digest->kernel != NULL) {
        buffer_printf(out, " %s", digest->kernel);
    }
    if (!isnan(digest->cpus)) {
        buffer_append_string(out, ", ");
        append_counted(out, digest->cpus, "CPU");
    }
    if (!isnan(digest->memory_bytes)) {
        buffer_printf(out, ", %s", format_quantity(UNIT_BYTES, digest->memory_bytes).text);
    }
}

void digest_append_coverage(Buffer *out, const Digest *digest)
{
    buffer_printf(out, "%s %s %s", format_quantity(UNIT_COUNT, (double)digest->samples).text,
                  digest->samples == 1 ? "sample covers" : "samples cover",
                  format_quantity(UNIT_SECONDS, digest->seconds).text);
}

void digest_finish(Digest *digest)
{
    Snapshot *empty = snapshot_new(&digest->episodes.latest);
    digest->findings = sample_new(empty);
    snapshot_release(empty);
    sample_attach(digest->findings, rank_for_period(&digest->episodes));
}

const Readings *digest_findings(const Digest *digest)
{
    return sample_table(digest->findings, &finding_table);
}

TimeRange finding_times(const Reading *finding)
{
    return (TimeRange){row_signed(finding->now, FINDING_FROM),
                       row_signed(finding->now, FINDING_TO)};
}

const char *basis_to_tell(const Reading *finding)
{
    const bool is_hedged = row_number(finding->now, FINDING_IS_INFERRED) != 0 &&
                           strcasestr(row_text(finding->now, FINDING_SENTENCE), "probably") != NULL;
    return reading_child_count(finding, &finding_culprits) > 0 && !is_hedged
               ? reading_text(finding, &finding_basis)
               : NULL;
}

void append_finding_times(Buffer *out, const Reading *finding)
{
    buffer_printf(
        out, "seen for %s, ",
        format_quantity(UNIT_SECONDS, reading_number(finding, &finding_lasted_seconds)).text);
    append_period(out, finding_times(finding));
}
