#include "collectors/reading/netlink.h"
#include "tests/unit/support/expect.h"

static void append_attribute(Buffer *buffer, uint16_t type, const void *value, uint16_t bytes)
{
    const struct nlattr header = {(uint16_t)(sizeof header + bytes), type};
    buffer_append(buffer, &header, sizeof header);
    buffer_append(buffer, value, bytes);
    buffer_append_repeated(buffer, '\0', (4 - buffer->length % 4) % 4);
}

TEST(attributes_are_found_past_padding_and_flags)
{
    Buffer buffer = {};
    append_attribute(&buffer, 3, "eth0", 5);
    append_attribute(&buffer, 4 | NLA_F_NESTED, &(uint32_t){1500}, 4);
    const Span attributes = buffer_span(&buffer);
    assert_true(span_equals(netlink_string(netlink_find(attributes, 3)), "eth0"));
    assert_int_equal(netlink_u32(netlink_find(attributes, 4)), 1500);
    assert_null(netlink_find(attributes, 5).bytes);
    assert_null(netlink_find((Span){attributes.bytes, attributes.length - 1}, 4).bytes);
    buffer_free(&buffer);
}

TEST(an_attribute_shorter_than_its_header_ends_the_list)
{
    const struct nlattr attributes[] = {{0, 1}, {4, 2}};
    assert_null(netlink_find(NETLINK_REQUEST(attributes), 2).bytes);
}

TEST(a_struct_from_an_older_or_newer_kernel_is_padded_or_cut)
{
    const uint64_t sent[] = {1, 2, 3};
    uint64_t kept[] = {9, 9};
    netlink_copy((Span){(const char *)sent, sizeof sent[0]}, kept, sizeof kept);
    assert_true(kept[0] == 1 && kept[1] == 0);
    netlink_copy(NETLINK_REQUEST(sent), kept, sizeof kept);
    assert_true(kept[0] == 1 && kept[1] == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_are_found_past_padding_and_flags),
        cmocka_unit_test(an_attribute_shorter_than_its_header_ends_the_list),
        cmocka_unit_test(a_struct_from_an_older_or_newer_kernel_is_padded_or_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
