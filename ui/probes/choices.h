// What the probes' own options said.
#pragma once

typedef enum ProbeFormat {
    PROBE_TEXT,
    PROBE_JSON,
    PROBE_FOLDED,
    PROBE_SVG,
    PROBE_TRACE
} ProbeFormat;

typedef struct ProbeChoices {
    double seconds; // infinite without -t
    ProbeFormat format;
} ProbeChoices;

const ProbeChoices *probe_choices(void);
