# Example alerts for machines that run
#   usetop -b -d 15 --format openmetrics --output /var/lib/prometheus/node-exporter/usetop.prom
# usetop's own rules do the judging, so an alert says what is wrong and who causes it.
groups:
  - name: usetop
    rules:
      - alert: UsetopCritical
        expr: usetop_finding_severity >= 3
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.id }} on {{ $labels.instance }}'
          description: 'The usetop_finding series names its subject and culprit; usetop check has the evidence.'

      - alert: UsetopWarning
        expr: usetop_finding_severity >= 2
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.id }} on {{ $labels.instance }}'
          description: 'The usetop_finding series names its subject and culprit; usetop check has the evidence.'

      # An event is over before a "for" is.
      - alert: UsetopOomKill
        expr: increase(usetop_memory_oom_kills_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: 'A process on {{ $labels.instance }} was killed for lack of memory'

      - alert: UsetopFilesystemFillsUp
        expr: >-
          usetop_filesystem_used_ratio > 0.8
          and predict_linear(usetop_filesystem_available_bytes[1h], 4 * 3600) < 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.mount }} on {{ $labels.instance }} will be full within 4 hours'

      # node_exporter goes on serving the last file, so silence would look like health.
      - alert: UsetopStopped
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?usetop\\.prom"} > 120
        labels:
          severity: warning
        annotations:
          summary: 'usetop on {{ $labels.instance }} no longer renews its metrics'

      - alert: UsetopCollectorFails
        expr: usetop_collector_info{state="failed"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'usetop on {{ $labels.instance }} cannot read {{ $labels.name }}: {{ $labels.reason }}'
