# Creates lake/sales beside this file, with a partition for each day.
name: sales
source:
  file:
    path: sales.csv
    schema: day date, store string, amount decimal(10,2)
destination:
  hudi:
    location: lake/sales
    autoCreate: true
    primaryKey: [day, store]
    partitionBy: [day]
