#include "diagnose/ignores.h"

#include "base/span.h"

#include <fnmatch.h>
#include <stdlib.h>

void ignores_free(Ignores *ignores)
{
    for (size_t index = 0; index < ignores->count; index++) {
        free(ignores->items[index].id);
        free(ignores->items[index].subject);
    }
    free(ignores->items);
}

bool ignore_names_kind(const Ignore *ignore, Kind kind)
{
    return fnmatch(ignore->id, finding_kinds[kind].id, FNM_CASEFOLD) == 0;
}

// A name may hold brackets or backslashes of its own, as those of systemd's units do.
static bool fits(const char *pattern, Span text)
{
    char *copy = format_string("%.*s", (int)text.length, text.bytes);
    const bool is_match = strcmp(pattern, copy) == 0 || fnmatch(pattern, copy, FNM_NOESCAPE) == 0;
    free(copy);
    return is_match;
}

// A task, as in "java (812)", also goes by its name or its id.
static bool names_task(const char *pattern, const char *subject)
{
    const char *opening = strrchr(subject, '(');
    if (opening == NULL || opening == subject || !span_ends_with(span_of(opening), ")")) {
        return false;
    }
    return fits(pattern, (Span){subject, (size_t)(opening - subject) - 1}) ||
           fits(pattern, (Span){opening + 1, strlen(opening) - 2});
}

// Either part of "eth0 in web" will do.
static bool names_part(const char *pattern, const char *subject)
{
    const char *separator = strstr(subject, PLACE_SEPARATOR);
    return separator != NULL && (fits(pattern, (Span){subject, (size_t)(separator - subject)}) ||
                                 fits(pattern, span_of(separator + strlen(PLACE_SEPARATOR))));
}

static bool names_subject(const char *pattern, const char *subject)
{
    Span device = span_of(pattern);
    return fits(pattern, span_of(subject)) || names_task(pattern, subject) ||
           names_part(pattern, subject) ||
           (span_take_prefix(&device, "/dev/") && subject[0] != '/' &&
            fits(device.bytes, span_of(subject)));
}

bool ignores_cover(const Ignores *ignores, Kind kind, const char *subject)
{
    for (size_t index = 0; index < ignores->count; index++) {
        const Ignore *ignore = &ignores->items[index];
        if (ignore_names_kind(ignore, kind) &&
            (ignore->subject == NULL || names_subject(ignore->subject, subject))) {
            return true;
        }
    }
    return false;
}
