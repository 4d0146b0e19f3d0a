# A Prometheus rule file. The chart puts the release's name in the place of the job's.
# A FleetQuota has the cluster "*", so the alerts on quotas cover it too.
groups:
  - name: quorate
    rules:
      - alert: QuorateDown
        expr: absent(quorate_lease_held{job="quorate"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of Quorate can be scraped.
          description: Clusters now grow unchecked or not at all, as their failure policies say. See docs/runbook.md.
      - alert: QuorateCannotCommit
        expr: sum(rate(quorate_commit_failures_total{job="quorate"}[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Quorate cannot write to Redis.
          description: Nothing is granted meanwhile. The log line "cannot commit" has the cause.
      - alert: QuorateLeaseNotHeld
        expr: max(quorate_lease_held{job="quorate"}) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No replica holds the lease.
          description: No cluster is watched, so grants stop. Check Redis.
      - alert: QuorateClusterNotCurrent
        expr: max by (cluster) (quorate_source_state{job="quorate", state=~"stale|loading"}) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Quorate has no current knowledge of {{ $labels.cluster }}."
          description: 'Nothing is granted there. "quorate why --cluster {{ $labels.cluster }}" names the fault.'
      - alert: QuorateBypassed
        expr: max by (cluster) (quorate_bypass_remaining_seconds{job="quorate"}) > 0
        labels: { severity: warning }
        annotations:
          summary: "Enforcement is bypassed in {{ $labels.cluster }}."
          description: 'Limits can be passed until it ends. "quorate why -A" says who started it, and why.'
      - alert: QuorateWebhookFailing
        expr: sum by (webhook, status) (rate(quorate_admission_reviews_total{job="quorate", status!="200", webhook!="none"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The webhook {{ $labels.webhook }} answers {{ $labels.status }}."
          description: Its failure policy decides. 403 is a wrong token, and 503 a stale cluster or a Redis that is away.
      - alert: QuorateSlowCommits
        expr: histogram_quantile(0.99, sum by (le) (rate(quorate_commit_duration_seconds_bucket{job="quorate"}[5m]))) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Commits take over half a second.
          description: Every grant waits for one. Check Redis's disk and the replicas' CPU.
      - alert: QuorateQuotaProblem
        expr: max by (cluster, quota, reason) (quorate_quota_problem{job="quorate"}) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The quota {{ $labels.quota }} in {{ $labels.cluster }} is {{ $labels.reason }}."
          description: '"quorate describe quota" says which validator objects, which limit limits nothing, or which price is missing.'
      - alert: QuorateQuotaRejected
        expr: max by (cluster, quota) (quorate_quota_validity{job="quorate", validity="invalid"}) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The latest edit of {{ $labels.quota }} in {{ $labels.cluster }} is rejected."
          description: The last valid generation stays enforced, if there is one.
      - alert: QuorateValidatorSilent
        expr: max by (cluster, validator) (quorate_validator_awaited_seconds{job="quorate"}) > 600
        labels: { severity: warning }
        annotations:
          summary: "The validator {{ $labels.validator }} has not reported in {{ $labels.cluster }} for 10 minutes."
          description: No edit of a quota takes effect until it reports or is removed.
      - alert: QuorateQuotaExceeded
        expr: >-
          max by (cluster, quota, resource) (quorate_quota_used{job="quorate"})
          > max by (cluster, quota, resource) (quorate_quota_limit{job="quorate"})
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.quota }} in {{ $labels.cluster }} is over its limit on {{ $labels.resource }}."
          description: The limit was lowered, or nodes came without asking. The log names each that did.
      # A blocked autoscaler may show only every 5 minutes. One denial alone is too old before the alert can fire.
      - alert: QuorateQuotaBlocking
        expr: min by (cluster, quota) (quorate_denial_age_seconds{job="quorate", cluster!="*", dry_run="false"}) < 600
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.quota }} in {{ $labels.cluster }} keeps refusing nodes."
          description: 'Pods or replacements are waiting for room. "quorate why --cluster {{ $labels.cluster }}" shows who holds it.'
      - alert: QuorateWouldRefuse
        # A series starts at its first refusal, which no increase shows.
        expr: >-
          sum by (cluster, quota) (increase(quorate_refusals_total{job="quorate", mode="shadow"}[1h]) > 0
          or (quorate_refusals_total{job="quorate", mode="shadow"} unless quorate_refusals_total{job="quorate"} offset 1h))
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.quota }} would have refused nodes in {{ $labels.cluster }}, if it were enforced."
          description: '"quorate report" has the limit that would have been enough.'
      - alert: QuorateQuotaNearlyFull
        expr: >-
          max by (cluster, quota, resource) (quorate_quota_used{job="quorate"} + quorate_quota_reserved{job="quorate"})
          / max by (cluster, quota, resource) (quorate_quota_limit{job="quorate"} > 0) > 0.9
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.quota }} in {{ $labels.cluster }} has under a tenth of its {{ $labels.resource }} left."
          description: '"quorate why" shows who holds the room.'
      - alert: QuorateFleetQuotaBlocking
        expr: min by (quota) (quorate_denial_age_seconds{job="quorate", cluster="*", dry_run="false"}) < 600
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: "The fleet quota {{ $labels.quota }} keeps refusing nodes."
          description: 'Pods or replacements are waiting for room. "quorate describe fleetquota {{ $labels.quota }}" shows who holds it.'
      - alert: QuorateFleetQuotaGrantsNothing
        expr: max by (quota) (quorate_fleet_quota_blocked{job="quorate"}) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The fleet quota {{ $labels.quota }} grants nothing, whatever room it has."
          description: 'It waits for a cluster or a validator. "quorate describe fleetquota {{ $labels.quota }}" names it.'
      - alert: QuorateFleetQuotaClustersUnseen
        expr: max by (quota, state) (quorate_fleet_quota_clusters{job="quorate", state=~"stale|loading|unwatched"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The fleet quota {{ $labels.quota }} covers clusters that are {{ $labels.state }}."
          description: 'Their new nodes are not counted, so the limit may be passed. "quorate describe fleetquota {{ $labels.quota }}" names them.'
      - alert: QuorateGuaranteesDoNotFit
        expr: min by (quota, resource) (quorate_fleet_quota_common_room{job="quorate"}) < 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The fleet quota {{ $labels.quota }} has less {{ $labels.resource }} left than its shares are guaranteed."
          description: The quota was edited, a cluster entered it, or nodes came without asking. No node is removed for that.
      - alert: QuorateSeriesDropped
        expr: max by (metric) (quorate_series_dropped{job="quorate"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.metric }} has more series than Quorate reports."
          description: The other alerts miss the quotas that are left out.
