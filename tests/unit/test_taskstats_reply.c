// The replies are laid out here member by member, apart from the decoder's table of offsets.
#include "base/buffer.h"
#include "collectors/task/taskstats/taskstats_reply.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void put64(Buffer *reply, uint64_t value)
{
    buffer_append(reply, &value, sizeof value);
}

static void put32(Buffer *reply, uint32_t value)
{
    buffer_append(reply, &value, sizeof value);
}

static void put_others(Buffer *reply, size_t count)
{
    buffer_append_repeated(reply, 0x55, count * sizeof(uint64_t));
}

static void put_delay(Buffer *reply, uint16_t version, uint64_t count, uint64_t nanoseconds)
{
    put64(reply, count);
    put64(reply, nanoseconds);
    put_others(reply, version == 15 ? 2 : 0); // maximum and minimum
}

static void put_first_members(Buffer *reply, uint16_t version)
{
    buffer_append(reply, &version, sizeof version);
    buffer_append_repeated(reply, 0, 2);
    put32(reply, 3 << 8);
    put64(reply, 0); // flags
    put_delay(reply, version, 11, 12000);
    put_delay(reply, version, 1, 13000);
    put_delay(reply, version, 1, 14000);
    put_others(reply, 1);
    put64(reply, 4000000000);
    const char name[32] = "worker";
    buffer_append(reply, name, sizeof name);
    put_others(reply, 1);
    const uint32_t uid_gid_tid_parent_start[] = {1000, 100, 501, 77, 0, 0};
    buffer_append(reply, uid_gid_tid_parent_start, sizeof uid_gid_tid_parent_start);
    const uint64_t age_user_system_minor_major[] = {9000000, 300, 100, 21, 22};
    buffer_append(reply, age_user_system_minor_major, sizeof age_user_system_minor_major);
    put_others(reply, 8);
    const uint64_t read_written_cancelled_switches[] = {31744, 32768, 33792, 41, 42};
    buffer_append(reply, read_written_cancelled_switches, sizeof read_written_cancelled_switches);
    put_others(reply, 3);
    put_delay(reply, version, 1, 15000);
}

static Buffer make_reply(uint16_t version, size_t bytes)
{
    Buffer reply = {};
    put_first_members(&reply, version);
    put_delay(&reply, version, 1, 1); // thrashing
    put_others(&reply, 1);
    put_delay(&reply, version, 1, 1); // compaction
    put32(&reply, 500);
    buffer_append_repeated(&reply, 0x55, bytes);
    reply.length = bytes;
    return reply;
}

static void assert_values(const TaskstatsReply *reply)
{
    static const uint64_t expected[][2] = {
        {TASK_SWITCHES, 11},
        {TASK_RUN_WAIT, 12},
        {TASK_BLOCK_DELAY, 13},
        {TASK_SWAPIN_DELAY, 14},
        {TASK_RECLAIM_DELAY, 15},
        {TASK_RUN_TIME, 4000000},
        {TASK_USER_TIME, 300},
        {TASK_SYSTEM_TIME, 100},
        {TASK_MINOR_FAULTS, 21},
        {TASK_MAJOR_FAULTS, 22},
        {TASK_READ, 31},
        {TASK_WRITTEN, 32},
        {TASK_CANCELLED, 33},
        {TASK_VOLUNTARY_SWITCHES, 41},
        {TASK_FORCED_SWITCHES, 42},
    };
    for (size_t index = 0; index < LENGTH_OF(expected); index++) {
        assert_int_equal(facts_get(&reply->facts, (ColumnId)expected[index][0]),
                         expected[index][1]);
    }
    assert_string_equal(reply->facts.name, "worker");
    assert_int_equal(reply->facts.tid, 501);
    assert_int_equal(reply->parent, 77);
    assert_int_equal(reply->uid, 1000);
    assert_int_equal(reply->exit_status, 3 << 8);
    assert_int_equal(reply->age_microseconds, 9000000);
}

static void every_version_gives_the_same_values(void **)
{
    static const uint16_t versions_and_sizes[][2] = {
        {8, 328},  {9, 344},  {10, 352}, {11, 368}, {12, 400},  {13, 416},
        {14, 432}, {15, 560}, {16, 560}, {17, 688}, {25, 1200},
    };
    for (size_t index = 0; index < LENGTH_OF(versions_and_sizes); index++) {
        const uint16_t version = versions_and_sizes[index][0];
        Buffer bytes = make_reply(version, versions_and_sizes[index][1]);
        TaskstatsReply reply;
        assert_true(taskstats_decode(buffer_span(&bytes), 100, &reply));
        assert_values(&reply);
        assert_int_equal(reply.facts.pid, version >= 12 ? 500 : 0);
        buffer_free(&bytes);
    }
}

static void a_short_reply_is_refused(void **)
{
    Buffer bytes = make_reply(8, 328);
    for (size_t length = 0; length < 328; length++) {
        TaskstatsReply reply;
        assert_false(taskstats_decode((Span){bytes.bytes, length}, 100, &reply));
    }
    buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_gives_the_same_values),
        cmocka_unit_test(a_short_reply_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
