// Makes taskstats say that it is version 10, as in Linux 5.10, whose members later versions keep in
// place. With CONNECTOR=missing there is no process events connector either.
#include <errno.h>
#include <linux/genetlink.h>
#include <linux/taskstats.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static const uint16_t old_version = 10;

int socket(int domain, int type, int protocol)
{
    const char *connector = getenv("CONNECTOR");
    if (domain == AF_NETLINK && protocol == NETLINK_CONNECTOR && connector != NULL &&
        strcmp(connector, "missing") == 0) {
        errno = EPROTONOSUPPORT;
        return -1;
    }
    return (int)syscall(SYS_socket, domain, type, protocol);
}

static void age_statistics(char *bytes, char *end)
{
    for (struct nlattr attribute; bytes + NLA_HDRLEN < end;) {
        memcpy(&attribute, bytes, sizeof attribute);
        const int type = attribute.nla_type & NLA_TYPE_MASK;
        if (type == TASKSTATS_TYPE_STATS) {
            memcpy(bytes + NLA_HDRLEN, &old_version, sizeof old_version);
        }
        const int is_entered = type == TASKSTATS_TYPE_AGGR_PID || attribute.nla_len < NLA_HDRLEN;
        bytes += is_entered ? NLA_HDRLEN : NLA_ALIGN(attribute.nla_len);
    }
}

static ssize_t receive_aged(int descriptor, struct msghdr *message, int flags)
{
    int protocol = 0;
    getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    const ssize_t length = syscall(SYS_recvmsg, descriptor, message, flags);
    void *buffer = message->msg_iov[0].iov_base;
    const struct nlmsghdr *header = buffer;
    if (length > 0 && protocol == NETLINK_GENERIC && header->nlmsg_type > GENL_ID_CTRL) {
        age_statistics((char *)buffer + NLMSG_HDRLEN + GENL_HDRLEN, (char *)buffer + length);
    }
    return length;
}

[[gnu::alias("receive_aged")]] typeof(receive_aged) recvmsg;
