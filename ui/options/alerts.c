#include "ui/options/alerts.h"

#include "ui/options/filter_parse.h"
#include "ui/options/values.h"

const char *finding_id_choice(size_t index)
{
    return index < KIND_COUNT ? finding_kinds[index].id : NULL;
}

static bool check_id(const Ignore *ignore, Error *error)
{
    Nearest nearest = nearest_to(span_of(ignore->id));
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        if (ignore_names_kind(ignore, kind)) {
            return true;
        }
        nearest_offer(&nearest, finding_kinds[kind].id, "%s", finding_kinds[kind].id);
    }
    return fail_unknown(error, "finding", span_of(ignore->id), &nearest);
}

static bool add_ignore(Ignores *ignores, Span item, Error *error)
{
    const bool has_subject = memchr(item.bytes, ':', item.length) != NULL;
    Span subject = item;
    Span id;
    span_take_until(&subject, ':', &id);
    id = span_trim(id);
    subject = span_trim(subject);
    // An empty variable in a script must not widen it to every subject.
    if (has_subject && subject.length == 0) {
        return fail(error, "'%.*s' has no subject after its colon", SHOWN(item));
    }
    // A shell completes a mount point with a slash.
    subject.length -= subject.length > 1 && span_ends_with(subject, "/");
    const Ignore ignore = {
        format_string("%.*s", (int)id.length, id.bytes),
        has_subject ? format_string("%.*s", (int)subject.length, subject.bytes) : NULL,
    };
    ARRAY_PUSH(ignores, ignore);
    return check_id(&ignore, error);
}

bool parse_ignores(const char *text, Alerting *alerting, Error *error)
{
    const size_t earlier = alerting->ignores.count;
    Span rest = span_of(text);
    for (Span item; take_list_item(&rest, &item);) {
        if (!add_ignore(&alerting->ignores, item, error)) {
            return false;
        }
    }
    return alerting->ignores.count > earlier || fail(error, "no finding is given");
}

static bool add_condition(Conditions *conditions, Severity severity, const char *text, Error *error)
{
    size_t offset = 0;
    Error cause;
    Filter *filter = parse_condition(text, &offset, &cause);
    if (filter == NULL) {
        return fail_at_place(error, text, offset, &cause);
    }
    conditions_add(conditions, severity, filter);
    return true;
}

bool parse_warning(const char *text, Alerting *alerting, Error *error)
{
    return add_condition(&alerting->conditions, SEVERITY_WARNING, text, error);
}

bool parse_critical(const char *text, Alerting *alerting, Error *error)
{
    return add_condition(&alerting->conditions, SEVERITY_CRITICAL, text, error);
}
