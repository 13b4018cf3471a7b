# The fleet of `burstguard demo`. Edit it and run `burstguard simulate FILE`.
# docs/reference/scenarios.md has the format.
name: demo
description: Six workloads over three days
start: 2026-03-02T00:00:00Z
duration: 3d
history: 2d

settings:
  mode: auto
  windows: [always]
  actions: {modify-database: auto}
  instance_types: {any_cpu_maker: true}
  policies:
    - {tags: {Name: batch}, workload: batch, run_time: 3h}

instances:
  - id: i-0a1b2c3d4e5f60001
    type: t3.large
    credit_mode: standard
    tags: {"burstguard:mode": auto, Name: web, About: a web server whose traffic rises and stays up}
    load: {cpu_pct: [{at: 0h, value: 20}, {at: 4h, value: 90}], noise: 0.03}

  - id: i-0a1b2c3d4e5f60002
    type: r6i.large
    tags: {"burstguard:mode": auto, Name: database, About: a database that outgrows its gp2 volume}
    load: {cpu_pct: 30, noise: 0.05}

  - id: i-0a1b2c3d4e5f60003
    type: m6i.large
    tags: {"burstguard:mode": auto, Name: batch, About: a nightly job that checkpoints to gp2}
    load: {cpu_pct: 25, noise: 0.05}

  - id: i-0a1b2c3d4e5f60004
    type: m5.large
    tags: {"burstguard:mode": auto, Name: search, About: a search node whose volume is faster than the instance}
    load: {cpu_pct: 35, noise: 0.05}

  - id: i-0a1b2c3d4e5f60005
    type: t3.medium
    credit_mode: standard
    tags: {"burstguard:mode": auto, Name: builds, About: a build agent that bursts every day and recovers}
    load:
      cpu_pct: {steps: [{at: 0h, value: 5}, {at: 9h, value: 80}, {at: 12h, value: 5}], every: 24h}
      noise: 0.03

volumes:
  - id: vol-0a1b2c3d4e5f60002
    type: gp2
    size_gib: 300
    attached_to: i-0a1b2c3d4e5f60002
    tags: {"burstguard:mode": auto}
    load: {iops: [{at: 0h, value: 600}, {at: 20h, value: 1500}], io_kib: 16, noise: 0.03}

  - id: vol-0a1b2c3d4e5f60003
    type: gp2
    size_gib: 150
    attached_to: i-0a1b2c3d4e5f60003
    tags: {"burstguard:mode": auto}
    load:
      iops: {steps: [{at: 1h, value: 2600}, {at: 3h, value: 0}], every: 24h}
      io_kib: 16
      queued: true

  - id: vol-0a1b2c3d4e5f60004
    type: gp3
    size_gib: 500
    iops: 6000
    throughput_mibps: 400
    attached_to: i-0a1b2c3d4e5f60004
    tags: {"burstguard:mode": auto}
    load: {throughput_mibps: [{at: 0h, value: 40}, {at: 30h, value: 110}], io_kib: 128, noise: 0.03}

databases:
  - id: orders
    engine: postgres
    class: db.m6i.large
    storage_type: gp2
    size_gib: 100
    tags: {"burstguard:mode": auto, Name: orders, About: an RDS database whose reads outgrow its gp2 storage}
    load: {cpu_pct: 25, iops: [{at: 0h, value: 200}, {at: 12h, value: 700}], io_kib: 16, noise: 0.03}
