# Loads nested JSON into a merge-on-read table with a folder for each day.
# Two of the eight events are dirty: one has no id, and one a price with three decimal places.
# They are set aside in rejects/, each with its line and the reason.
name: events
timezone: Europe/Berlin
source:
  file:
    path: events.jsonl
    schema: >-
      id string, day date, at timestamp, kind string,
      device struct<os:string, version:int>,
      items array<struct<sku:string, price:decimal(8,2)>>,
      labels map<string,string>
destination:
  hudi:
    location: lake/events
    autoCreate: true
    primaryKey: [id]
    precombine: at
    partitionBy: [day]
    keyScope: partition
dirty:
  max: 10
  path: rejects
