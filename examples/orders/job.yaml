# Creates lake/orders beside this file, and loads orders.csv into it.
name: orders
source:
  file:
    path: orders.csv
    schema: id bigint, customer string, status string, amount decimal(10,2), updated_at timestamp
destination:
  hudi:
    location: lake/orders
    autoCreate: true
    type: cow
    primaryKey: [id]
    precombine: updated_at
