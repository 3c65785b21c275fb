# Replaces one day of the table that job.yaml made. The corrected file lacks the store "harbor",
# so its row goes. Readers see the old day until the new one is committed, and other days stay.
name: sales-reload
source:
  file:
    path: corrected.csv
destination:
  hudi:
    location: lake/sales
    clearPartitions: [day=2026-03-03]
