#include "diagnose/rules/socket_suspects.h"

#include "diagnose/culprits/talkers.h"
#include "diagnose/networks.h"

Suspects suspects_among(const Inquiry *inquiry, const Reading *network, SocketKind kind,
                        double (*weigh)(const Reading *))
{
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    Suspects suspects = {};
    Leaders worst = {};
    for (size_t index = 0; index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (row_number(socket->now, SOCKET_KIND) == kind && share_namespace(socket, network)) {
            const double weight = weigh(socket);
            leaders_offer(&worst, socket, weight);
            suspects.count += weight > 0;
            tally_socket(&suspects.owners, socket, weight);
        }
    }
    suspects.worst = worst.items[0].reading;
    return suspects;
}

const char *socket_address(const Reading *socket, const Field *end, const char *otherwise)
{
    const char *address = reading_text(socket, end);
    return address != NULL ? address : otherwise;
}

bool network_shows(const Inquiry *inquiry, const Reading *network, Kind kind, const Field *field,
                   double threshold)
{
    if (reaches_for(inquiry, kind, network, reading_number(network, field), threshold)) {
        call_for(inquiry, STEP_TCP, sockets_request());
    }
    return averages(inquiry, kind, network, field, threshold);
}

void report_in_network(const Inquiry *inquiry, const Reading *network, Finding *finding)
{
    finding->about = network;
    finding_place(finding, inquiry->latest, namespace_of(network));
    finding_report(inquiry, finding);
}
