#include "diagnose/calls.h"

#include "base/clock.h"
#include "tables/filesystem.h"
#include "tables/socket.h"

#include <sys/param.h>

Request sockets_request(void)
{
    return (Request){table_bit(&socket_table), DETAIL_SOCKET_OWNERS};
}

Request file_owners_request(void)
{
    return (Request){table_bit(&open_file_table), DETAIL_FILE_OWNERS};
}

Request open_files_request(void)
{
    return (Request){.details = DETAIL_OPEN_FILES};
}

void calls_add(EvidenceCalls *calls, Step step, const Request *request, int64_t uptime_nanoseconds)
{
    size_t index = 0;
    while (index < calls->count && !request_equals(&calls->items[index].request, request)) {
        index++;
    }
    if (index == calls->count) {
        ARRAY_PUSH(calls, (EvidenceCall){*request, .first_nanoseconds = uptime_nanoseconds});
    }
    calls->items[index].steps |= 1U << step;
    calls->items[index].last_nanoseconds = uptime_nanoseconds;
}

// When it was first made, or when the latest finding that it serves began.
static int64_t last_news_nanoseconds(const EvidenceCall *call, const Episodes *episodes)
{
    int64_t newest = call->first_nanoseconds;
    for (size_t index = 0; index < episodes->open.count; index++) {
        const Episode *episode = &episodes->open.items[index];
        if ((call->steps & 1U << finding_kinds[episode_kind(episode)].step) != 0) {
            newest = MAX(newest, episode->began_nanoseconds);
        }
    }
    return newest;
}

void calls_want(EvidenceCalls *calls, const Episodes *episodes, const Thresholds *limit,
                int64_t uptime_nanoseconds, Wants *wants)
{
    size_t kept = 0;
    for (size_t index = 0; index < calls->count; index++) {
        const EvidenceCall call = calls->items[index];
        // The evidence outlasts the call for it, since rates take two readings in a row.
        if (seconds_from_nanoseconds(uptime_nanoseconds - call.last_nanoseconds) >=
            limit->hold_seconds) {
            continue;
        }
        calls->items[kept++] = call;
        wants_request(wants, &call.request);
        // A filesystem can stay nearly full for weeks, and its culprits are known after the first
        // looks.
        if (seconds_from_nanoseconds(uptime_nanoseconds - last_news_nanoseconds(&call, episodes)) >
            limit->search_seconds) {
            wants->low_priority_tables |= call.request.tables;
        }
    }
    calls->count = kept;
}
