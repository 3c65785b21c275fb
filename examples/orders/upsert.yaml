# Applies changes.csv to the table that job.yaml made, which knows its own key and types.
# Order 3 changes twice, and its later version stays. The change to order 1 is older than the
# stored row, and loses. Order 9 is new.
name: order-changes
source:
  file:
    path: changes.csv
destination:
  hudi:
    location: lake/orders
