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

Request file_contents_request(void)
{
    return (Request){table_bit(&open_file_table) | table_bit(&large_file_table) |
                         table_bit(&file_writer_table),
                     DETAIL_FILE_OWNERS | DETAIL_MAPPED_FILES};
}

Request task_swap_request(void)
{
    return (Request){.details = DETAIL_TASK_SWAP};
}

Request open_files_request(void)
{
    return (Request){.details = DETAIL_OPEN_FILES};
}

static const double LONGEST_PAUSE_SECONDS = 300;

// A probe that ends by itself has one run, whatever target each finding would like.
static bool serves(const EvidenceCall *call, const Request *request)
{
    return request->seconds > 0
               ? call->request.seconds > 0 && call->request.tables == request->tables
               : request_equals(&call->request, request);
}

void calls_add(EvidenceCalls *calls, Step step, const Request *request, int64_t uptime_nanoseconds)
{
    size_t index = 0;
    while (index < calls->count && !serves(&calls->items[index], request)) {
        index++;
    }
    if (index == calls->count) {
        ARRAY_PUSH(calls, (EvidenceCall){*request, .first_nanoseconds = uptime_nanoseconds,
                                         .run_nanoseconds = uptime_nanoseconds});
    }
    calls->items[index].steps |= 1U << step;
    calls->items[index].last_nanoseconds = uptime_nanoseconds;
    calls->items[index].next_run = *request;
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

// The pauses double, until a new finding begins.
static void repeat_if_due(EvidenceCall *call, int64_t news_nanoseconds, const Thresholds *limit,
                          int64_t uptime_nanoseconds)
{
    const double doubled_seconds = news_nanoseconds > call->run_nanoseconds
                                       ? 0
                                       : fmin(2 * call->pause_seconds, LONGEST_PAUSE_SECONDS);
    const double pause_seconds =
        fmax(doubled_seconds, fmax(limit->search_seconds, 2 * call->request.seconds));
    if (call->last_nanoseconds == uptime_nanoseconds &&
        seconds_from_nanoseconds(uptime_nanoseconds - call->run_nanoseconds) >= pause_seconds) {
        call->next_run.run_id = call->request.run_id + 1;
        call->request = call->next_run;
        call->run_nanoseconds = uptime_nanoseconds;
        call->pause_seconds = pause_seconds;
    }
}

void calls_want(EvidenceCalls *calls, const Episodes *episodes, const Thresholds *limit,
                int64_t uptime_nanoseconds, Wants *wants)
{
    size_t kept = 0;
    TableSet urgent_tables = 0;
    for (size_t index = 0; index < calls->count; index++) {
        EvidenceCall call = calls->items[index];
        // The evidence outlasts the call for it, since rates take two readings in a row.
        if (seconds_from_nanoseconds(uptime_nanoseconds - call.last_nanoseconds) >=
            limit->hold_seconds) {
            continue;
        }
        const int64_t news_nanoseconds = last_news_nanoseconds(&call, episodes);
        if (call.request.seconds > 0) {
            repeat_if_due(&call, news_nanoseconds, limit, uptime_nanoseconds);
        }
        calls->items[kept++] = call;
        wants_request(wants, &call.request);
        // A filesystem can stay nearly full for weeks, and its culprits are known after the first
        // looks.
        const bool is_old =
            !call.request.stays_urgent &&
            seconds_from_nanoseconds(uptime_nanoseconds - news_nanoseconds) > limit->search_seconds;
        *(is_old ? &wants->low_priority_tables : &urgent_tables) |= call.request.tables;
    }
    wants->low_priority_tables &= ~urgent_tables;
    calls->count = kept;
}
