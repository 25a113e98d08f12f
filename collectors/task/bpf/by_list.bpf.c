// Visits all threads in one call, along the kernel's lists of them. That takes a third of the time
// of looking them up by id, but needs Linux 6.7, and knows no pid namespaces.
#include "collectors/task/bpf/visit.bpf.h"

enum { ALL_THREADS = 1 };

struct bpf_iter_task {
    __u64 opaque[3];
};

extern int bpf_iter_task_new(struct bpf_iter_task *walk, struct task_struct *process,
                             unsigned int flags) __ksym;
extern struct task_struct *bpf_iter_task_next(struct bpf_iter_task *walk) __ksym;
extern void bpf_iter_task_destroy(struct bpf_iter_task *walk) __ksym;

SEC("iter/task")
int visit_threads(struct bpf_iter__task *context)
{
    struct bpf_iter_task walk;
    bpf_iter_task_new(&walk, NULL, ALL_THREADS);
    for (const struct task_struct *task; (task = bpf_iter_task_next(&walk)) != NULL;) {
        // Linux 6.7 can circle forever in a process whose side thread calls exec.
        if (++pass.steps > MOST_TIDS) {
            pass.is_cut_short = 1;
            break;
        }
        visit_thread(task);
    }
    bpf_iter_task_destroy(&walk);
    end_run(context);
    return 0;
}
