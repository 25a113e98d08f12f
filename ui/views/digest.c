#include "ui/views/digest.h"

#include "base/clock.h"
#include "history/times.h"
#include "model/format.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "ui/views/paragraph.h"

#include <stdlib.h>
#include <sys/param.h>

Digest digest_new(void)
{
    return (Digest){.journal = journal_new(), .cpus = NAN, .memory_bytes = NAN};
}

void digest_free(Digest *digest)
{
    journal_free(digest->journal);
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
    journal_add(digest->journal, sample);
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

void append_sightings(Buffer *out, const Sightings *sightings)
{
    buffer_printf(out, "seen %sfor %s, ", sightings->count > 1 ? "on and off " : "",
                  format_quantity(UNIT_SECONDS, sightings->seconds).text);
    append_period(out, sightings_period(sightings));
}
