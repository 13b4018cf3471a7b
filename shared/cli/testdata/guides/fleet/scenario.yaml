# Stands in for what `burstguard capture --out fleet` writes.
duration: 6h
instances:
  - {id: i-0123456789abcdef0, type: t3.large, credit_mode: standard, credit_balance: 20, load: {cpu_pct: 90}}
