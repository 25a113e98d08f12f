// libnl's headers bring in the C library's shorter tcp_info, so this file does without them.
#include "collectors/sockets/tcp_info.h"

#include "collectors/reading/row_update.h"
#include "tables/socket.h"

#include <linux/tcp.h>
#include <sys/param.h>

#define REACHES(value, member) \
    ((value).length >= offsetof(struct tcp_info, member) + sizeof((struct tcp_info){}.member))

// TCP_ESTABLISHED, which only the C library's header has.
constexpr uint8_t ESTABLISHED = 1;

static struct tcp_info decode(Span value)
{
    struct tcp_info info = {};
    memcpy(&info, value.bytes, MIN(value.length, sizeof info));
    return info;
}

bool tcp_info_bytes(Span value, TcpBytes *bytes, uint32_t *quiet_milliseconds)
{
    const struct tcp_info info = decode(value);
    *bytes = (TcpBytes){info.tcpi_bytes_received, info.tcpi_bytes_acked};
    *quiet_milliseconds = MIN(info.tcpi_last_data_recv, info.tcpi_last_data_sent);
    return REACHES(value, tcpi_bytes_received);
}

TcpTurns tcp_info_turns(Span value)
{
    const struct tcp_info info = decode(value);
    return (TcpTurns){info.tcpi_last_data_sent, info.tcpi_last_data_recv,
                      .has_sent = info.tcpi_data_segs_out > 0,
                      .has_received = info.tcpi_data_segs_in > 0};
}

void tcp_info_fill(Row **row, Span value)
{
    const struct tcp_info info = decode(value);
    if (REACHES(value, tcpi_total_retrans)) {
        row_update(row, SOCKET_RETRANSMITS, info.tcpi_total_retrans);
    }
    // The kernel notes only when data last came, and for want of any, when the connection did.
    const bool is_waiting =
        row_number(*row, SOCKET_RECEIVE_QUEUE) > 0 || row_number(*row, SOCKET_INODE) == 0;
    if (REACHES(value, tcpi_last_data_recv)) {
        row_update(row, SOCKET_UNREAD_TIME,
                   is_waiting && info.tcpi_state == ESTABLISHED ? info.tcpi_last_data_recv : 0);
    }
    if (info.tcpi_rtt > 0) {
        row_update(row, SOCKET_ROUND_TRIP, info.tcpi_rtt);
    }
    if (REACHES(value, tcpi_bytes_received)) {
        row_update(row, SOCKET_RECEIVED, info.tcpi_bytes_received);
        row_update(row, SOCKET_SENT, info.tcpi_bytes_acked);
    }
    if (REACHES(value, tcpi_segs_out)) {
        row_update(row, SOCKET_SEGMENTS_OUT, info.tcpi_segs_out);
    }
}

TcpOpening tcp_info_opening(Span value)
{
    const struct tcp_info info = decode(value);
    return (TcpOpening){
        .has_sent = info.tcpi_segs_out > 0,
        .has_received = info.tcpi_segs_in > 0,
        .was_established =
            info.tcpi_rtt > 0 || info.tcpi_bytes_acked > 0 || info.tcpi_bytes_received > 0,
    };
}
