// One pass over the suspects and the servers' sockets, which makes the rows of the holdup
// table. It can hang on a process that is stuck, so it runs on a worker.
#pragma once

#include "collectors/holdups/suspects.h"
#include "collectors/waiting/wait.h"
#include "tables/holdup.h"

typedef ARRAY_OF(const Row *) SurveyRows;

// What lasts from one pass to the next. It starts zeroed.
typedef struct HoldupSurvey {
    KernelFiles *files;
    WaitReader *reader; // only while something is contended
    KeyMap memos;       // by a row's key
    PidList residents;  // a process of each network namespace, if the caller knows them

    // The results of the latest pass.
    SurveyRows rows;
    TaskList waiters;
    TaskList waiters_for_new_locks;
    bool has_queues; // at a server's sockets
    bool has_news;   // an object that has had waiters only for moments
} HoldupSurvey;

void survey_run(HoldupSurvey *survey, const TaskList *suspects, bool includes_sockets);
void survey_free(HoldupSurvey *survey);
