// The files of tasks in /proc. Those of active tasks stay open. A text lasts until the next read.
#pragma once

#include "collectors/task/scan/scan.h"

typedef enum ThreadFile { THREAD_SCHEDSTAT, THREAD_STAT, THREAD_IO, THREAD_STATUS } ThreadFile;
typedef enum ProcessFile { PROCESS_IO, PROCESS_STATM, PROCESS_FILES } ProcessFile;

extern const SlotType task_files_slot;

// A NULL `thread` stands for one that the ledger does not know yet.
bool scan_read_thread_file(Scan *scan, const Thread *thread, const TaskFacts *ids, ThreadFile file,
                           Span *text);
bool scan_read_process_file(Scan *scan, const Process *process, ProcessFile file, Span *text);
// Reads /proc/PID/io, and returns whether it may have changed. `facts` gets what it holds.
bool scan_read_io_totals(Scan *scan, Process *process, TaskFacts *facts);

// These go around reading the files of one process's threads.
void scan_enter_process(Scan *scan);
void scan_leave_process(Scan *scan);
// Says that its sleeping threads had to be checked, which is likely to happen again.
void scan_note_sweep(const Scan *scan, const Process *process);
void scan_close_unused_files(const Scan *scan, const Process *process);

// The last round in which its stat file was read.
uint32_t scan_stat_round(const Scan *scan, const Thread *thread);
// The processes whose /proc/PID/io was refused.
size_t scan_count_forbidden_io(const Scan *scan);
