// Visits the threads of the reader's pid namespace, as the kernel looks each one up by its id.
#include "collectors/task/bpf/visit.bpf.h"

volatile __u32 knows_pid_level;

static __always_inline void learn_pid_level(void)
{
    if (!knows_pid_level) {
        const struct task_struct *reader = (const void *)bpf_get_current_task();
        pid_level = BPF_CORE_READ(reader, thread_pid, level);
        knows_pid_level = 1;
    }
}

SEC("iter/task")
int visit_threads(struct bpf_iter__task *context)
{
    const struct task_struct *task = context->task;
    if (task == NULL) {
        end_run(context);
        return 0;
    }
    learn_pid_level();
    visit_thread(task);
    return 0;
}
