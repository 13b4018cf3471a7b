start: 2026-06-01T00:00:00Z
duration: 2d
history: 6h
settings: {mode: auto, windows: [always]}
not_offered: ["c5.*"]
instances:
  - {id: i-00000001, type: t3.large, credit_mode: standard, tags: {"burstguard:mode": auto}, load: {cpu_pct: {csv: cpu.csv}, noise: 0.1}}
volumes:
  - id: vol-00000001
    type: gp2
    size_gib: 200
    attached_to: i-00000001
    load: {iops: {steps: [{at: 1h, value: 2000}, {at: 2h, value: 0}], every: 1d}, queued: true}
snapshots: [{id: snap-00000001, volume: vol-ffffffff, size_gib: 20, age: 100d}]
images: [{id: ami-00000001, snapshots: [snap-00000001]}]
addresses: [{id: eipalloc-00000001}]
quotas: [{service: ec2, code: L-1216C47A, value: 32, answer: deny}]
alarms:
  - {name: low, resource: i-00000001, metric: CPUCreditBalance, below: 50}
  - {name: any, any_of: [low]}
faults: [{action: "ec2:Start*", error: InsufficientInstanceCapacity, instance_type: "m5.*"}]
timeline:
  - {at: 1h, launch: {id: i-00000002, type: m5.large}}
  - {at: 2h, set_type: i-00000002, to: m5.xlarge}
  - {at: 3h, mute: low, for: 1h}
  - {at: 4h, settings: {mode: approve}}
  - {at: 5h, event: {source: burstguard.manual, detail-type: Remediate, detail: {resource: i-00000001}}}
