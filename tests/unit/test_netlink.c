#include "collectors/reading/netlink.h"
#include "tests/unit/support/expect.h"

#include <errno.h>
#include <linux/rtnetlink.h>

enum { LOOPBACK_INDEX = 1 };

static void count_loopbacks(struct nlmsghdr *message, void *count)
{
    const struct ifinfomsg *header = nlmsg_data(message);
    *(int *)count += message->nlmsg_type == RTM_NEWLINK && header->ifi_index == LOOPBACK_INDEX;
}

// How often the reply has the loopback, or the negated errno.
static int ask_for_link(Netlink *netlink, int index, int flags)
{
    const struct ifinfomsg header = {.ifi_index = index};
    struct nl_msg *request = netlink_request(RTM_GETLINK, flags, &header, sizeof header);
    int count = 0;
    return netlink_ask(netlink, request, count_loopbacks, &count) ? count : -errno;
}

TEST(dumps_answers_and_refusals_follow_each_other_on_one_socket)
{
    Netlink *netlink = netlink_open(NETLINK_ROUTE);
    if (netlink == NULL) {
        skip();
    }
    for (int round = 0; round < 2; round++) {
        assert_int_equal(ask_for_link(netlink, 0, NLM_F_DUMP), 1);
        assert_int_equal(ask_for_link(netlink, LOOPBACK_INDEX, 0), 1);
        assert_int_equal(ask_for_link(netlink, INT32_MAX, 0), -ENODEV);
    }
    int left_over = 0;
    assert_true(netlink_drain(netlink, count_loopbacks, &left_over));
    assert_int_equal(left_over, 0);
    nl_socket_free(netlink);
}

TEST(a_nested_attribute_is_found_past_padding_or_else_is_null)
{
    const struct ifinfomsg header = {};
    struct nl_msg *request = netlink_request(RTM_NEWLINK, 0, &header, sizeof header);
    struct nlattr *outer = nla_nest_start(request, IFLA_LINKINFO);
    nla_put_string(request, IFLA_INFO_KIND, "veth");
    nla_put_u32(request, IFLA_INFO_DATA, 1500);
    nla_nest_end(request, outer);
    assert_string_equal(nla_get_string(netlink_nested(outer, IFLA_INFO_KIND)), "veth");
    assert_int_equal(nla_get_u32(netlink_nested(outer, IFLA_INFO_DATA)), 1500);
    assert_null(netlink_nested(outer, IFLA_INFO_XSTATS));
    assert_null(netlink_nested(NULL, IFLA_INFO_KIND));
    nlmsg_free(request);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dumps_answers_and_refusals_follow_each_other_on_one_socket),
        cmocka_unit_test(a_nested_attribute_is_found_past_padding_or_else_is_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
