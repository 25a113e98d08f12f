// What the parts of a survey share while it runs.
#pragma once

#include "collectors/holdups/survey.h"

// What is remembered of a thread, an object or a socket, for as long as each pass meets it.
typedef struct Memo {
    int64_t since_nanoseconds;
    uint64_t mark; // a thread's turns on a CPU, or a socket's unread bytes
} Memo;

typedef struct SeenThread {
    ThreadState state;
    Wait wait;
    uint64_t object_key;
    Row *row; // NULL unless it is a waiter or a holder
} SeenThread;

typedef struct SurveyPass {
    HoldupSurvey *survey;
    int64_t now_nanoseconds;
    int64_t cpu_deadline_nanoseconds;
    KeyMap earlier_memos;
    KeyMap threads; // of SeenThread, by tid
    KeyMap rows;    // by their keys
} SurveyPass;

// The memo of the pass before, or a new one that begins now.
Memo *pass_memo(SurveyPass *pass, Key key);
int64_t pass_milliseconds_since(const SurveyPass *pass, const Memo *memo);

// These make the row if it is not there yet.
Row *pass_row(SurveyPass *pass, Key key, const Wait *wait);
Row *pass_object_row(SurveyPass *pass, uint64_t object_key, const Wait *wait, Contended contended);

// NULL once it is gone, or the pass is out of time.
SeenThread *pass_see_thread(SurveyPass *pass, WatchedTask task);
// Gives it a row, and its holders too.
Row *pass_list_thread(SurveyPass *pass, SeenThread *thread);
// Lists the thread among the wait's holders that tells most, and points the row to it.
void pass_list_holder(SurveyPass *pass, Row *row, const Wait *wait, pid_t waiter_tid);

// Adds the accept queues that stand, and the connections that servers do not read.
void pass_survey_servers(SurveyPass *pass);
