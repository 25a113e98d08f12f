#include "collectors/probes/hotspots/activity.h"
#include "tests/unit/support/expect.h"

// The names go from the innermost function outwards.
static void expect_spot(const char *names, CpuActivity activity, const char *call,
                        const char *function)
{
    FunctionSet functions = {};
    Stack stack = {};
    Span rest = span_of(names);
    for (Span name; span_take_word(&rest, &name);) {
        stack_add(&stack, function_named(&functions, FRAME_OF_KERNEL, "[kernel]", name));
    }
    const Spot spot = kernel_spot(&stack);
    assert_int_equal(spot.activity, activity);
    assert_string_equal(spot.system_call != NULL ? spot.system_call : "", call);
    assert_string_equal(spot.function->symbol, function);
    function_set_free(&functions);
}

TEST(a_system_call_is_named_on_any_architecture)
{
    expect_spot("vfs_read ksys_read do_syscall_64", ACTIVITY_SYSTEM_CALL, "read", "vfs_read");
    expect_spot("do_futex __arm64_sys_futex invoke_syscall el0_svc", ACTIVITY_SYSTEM_CALL, "futex",
                "do_futex");
    expect_spot("do_syscall_64 entry_SYSCALL_64_after_hwframe", ACTIVITY_SYSTEM_CALL, "",
                "do_syscall_64");
}

TEST(the_innermost_activity_decides)
{
    expect_spot("clear_page_erms handle_mm_fault asm_exc_page_fault", ACTIVITY_FAULT, "",
                "clear_page_erms");
    expect_spot("folio_referenced shrink_node try_to_free_pages handle_mm_fault", ACTIVITY_RECLAIM,
                "", "folio_referenced");
    expect_spot("copy_page compact_zone.isra.0 __x64_sys_madvise", ACTIVITY_COMPACTION, "madvise",
                "copy_page");
    expect_spot("tcp_v4_rcv handle_softirqs __x64_sys_sendto", ACTIVITY_INTERRUPT, "sendto",
                "tcp_v4_rcv");
    expect_spot("wb_workfn process_one_work kthread", ACTIVITY_OTHER_KERNEL, "", "wb_workfn");
}

TEST(a_lock_goes_by_the_function_that_takes_it)
{
    expect_spot("native_queued_spin_lock_slowpath _raw_spin_lock futex_wake __x64_sys_futex",
                ACTIVITY_LOCK, "futex", "futex_wake");
    expect_spot("osq_lock rwsem_down_write_slowpath down_write_killable vm_mmap_pgoff",
                ACTIVITY_LOCK, "", "vm_mmap_pgoff");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_system_call_is_named_on_any_architecture),
        cmocka_unit_test(the_innermost_activity_decides),
        cmocka_unit_test(a_lock_goes_by_the_function_that_takes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
