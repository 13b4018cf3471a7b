package cli

// The details that follow the summary in the help of the larger commands. The manual leaves them to --help.

const backtestHelp = `

All series go through every bucket at once. Each value holds until the next, and the last for the median step.
Reads and writes are added, whether they are in one file or the flag is repeated. The units per period are
CloudWatch's Sum. CPU over 100% is clamped, with a warning.

It recommends the cheapest setup that holds, among the present one, its other credit mode, and types of the same
architecture with no fewer vCPUs and no less memory. A change of type must save limits.min_saving_usd to beat a
setup that holds without a stop. If nothing holds, it names what comes closest. A monthly price is the instance,
the volume and surplus credits, with any debt at the end, scaled to 730 hours.

With --gaps stopped, the instance is stopped wherever every series lacks a sample. A stop bills surplus and earns
nothing; a T2 loses its credits, and other T types do after 7 days. With --queued, a run is a stretch above a
quarter of the series' peak, until the work that it queued is done.

Limits:
  - The replay keeps no headroom, unlike explain and the stack. A series recorded while throttled understates
    the demand. Another T type starts with no earned credits.
  - Network figures are estimates, and flow and packet limits are not replayed.
  - The built-in table lacks retired types and a few of the newest and largest, and some have no price. The
    alternatives are the common C, M, R and T families and the type's own.
  - A database's prices are estimates from MySQL's, with no licence.`

const checkHelp = `

Rules:
  burst-bucket         a T type, gp2, st1, sc1 or bursting EFS; an error if a load empties it
  over-instance-limit  volumes that buy more than their instance can reach or sustain
  slower-than-before   an update that lowers a baseline; an error if a load is throttled for longer
  reverts-fix          a return to what burstguard fixed; needs --cases or --account
  quota                launches against the vCPU, Spot and EBS quotas; needs --account
  cost                 a monthly increase over --cost-threshold

Warnings on what a change leaves alone never fail it. --load repeats a day for 14 days, and --account replays each
changed resource's last 14 days. Built-in prices are On-Demand, for Linux in us-east-1, and leave out surplus
credits, licences, and the storage of EFS and Aurora.`

const scanHelp = `

It lists limits and quotas that run out, soonest first; savings, largest first; and advice on these topics:
  single-instance  an Auto Scaling group wants one instance
  single-zone      a group launches in one zone
  spot-types       a group uses Spot from fewer than 10 types, and does not select by attributes
  cpu-scaling      a group of burstable instances scales only on CPU above their baseline
  commitment       at least $100 a month of one family has run On-Demand for 30 days
  idle-gpu         no GPU reached 5% in a week, by the CloudWatch agent's nvidia_smi_utilization_gpu
  cost-tags        a resource has no value for one of the settings' cost_tags, which are case-sensitive

A group's members are one entry in the text, and separate findings in the JSON. Compute Optimizer's verdict is shown
where there is one, and never changes a finding. The report ends with what could not be read, and with the services
that a scan does not look at. Thousands of instances take minutes, since CloudWatch limits datapoints a second.`

const enrollHelp = `

With --tag, case counts and every key must match; a key that is repeated may have any of its values. Whatever is
tagged off stays so unless it is named. If nothing matches, or a named resource does not exist, nothing is tagged.
A group's new members inherit the tag, but their volumes need it from the launch template.
Terraform removes a tag that its code lacks, so the preview warns of each resource that has Terraform's mark.`

const approveHelp = `

The preview has each plan with its fallbacks, cost and downtime, and totals as planned and at worst. It asks once,
and answers only the cases shown. One whose plan has changed since is left as it is, the rest go on, and the exit
code is 1. No match is a success. Among many accounts, a CASE must be in exactly one.`

const uninstallHelp = `

It refuses while something would stay as it is for good, such as an instance stopped for the budget or by a sweep,
or a pre-warm in place. Put that back first, or pass --abandon. If --wait runs out, the exit code is 1 and the stack
must stay. Fixes, backups, the ledger and the audit trail remain, and deleting the stack is left to you.
A reinstall starts work by itself, with new grace periods. An earlier pause or a tripped breaker needs resume, as
does a construct that is put back into the same CloudFormation stack.`
