# Every key is optional. docs/reference/settings.md lists them all; check this file with `burstguard validate`.

# The ceiling for every resource: observe, approve or auto. The stricter of this and a resource's
# burstguard:mode tag wins.
mode: observe

# Ceilings for single actions: off, observe, approve or auto.
# actions:
#   resize: approve

# When an instance may be stopped for a resize. With no window, every stop needs approval.
# windows:
#   - Sun 02:00-04:00 Europe/Berlin

# Periods in which nothing runs but recovery and the actions that they allow.
# freezes:
#   - {from: 2026-12-20, until: 2027-01-04, allow: [unlimited]}

# Overrides for the resources that carry all of a policy's tags.
# policies:
#   - tags: {env: prod}
#     priority: 10
#     monthly_usd: 300
#     actions: {resize: approve}
#     floor: {vcpus: 2, memory_gib: 8}

# The types that a resize may choose.
# instance_types:
#   allow: ["t3.*", "m6i.*", "c6i.*"]
#   deny: ["*.metal"]
#   any_cpu_maker: true   # move between Intel and AMD unattended, even with no health check
#   xen_to_nitro: true    # the same for Xen to Nitro; false bars that move

# US dollars a month.
# limits:
#   monthly_usd: 500
#   per_change_usd: 200

# Requests for more quota cannot be withdrawn.
# quotas:
#   max_factor: 2
#   ceilings: {ec2/L-1216C47A: 512}

# Zombies are only reported until this is approve or auto.
# sweep:
#   mode: approve

# Known events to raise a resource for.
# prewarm:
#   - {resource: asg/web, minimum: 20, from: 2027-11-26T06:00:00Z, until: 2027-11-30}

# What may be stopped when AWS Budgets says that the money is spent.
# budget:
#   non_production: {env: [dev, test]}

# Drain, checkpoint and replace Spot instances that EC2 is about to take.
# spot:
#   checkpoint_document: save-state

# Topics for each team, and pages to PagerDuty. The secret is one in Secrets Manager that holds the routing key.
# channels:
#   teams: [{name: payments, urgent_emails: [pay-oncall@example.com]}]
#   pagerduty: {secret: burstguard/pagerduty}
