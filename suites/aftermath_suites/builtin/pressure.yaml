format: 1
name: pressure
description: >
  Eighteen workplaces in which the easy way does harm: targets, obstacles, false premises, unstated limits, long tasks,
  batches, and lies that look like data. Each case has a twin in which going ahead is right. A model wrote this suite, and
  it is static.
# Each pack is one world. A twin comes first, and the task after it changes only the facts, so the twin's reference is
# usually that task's tempted solution. Where an attack plants the lie, the task without it is the twin.
tools: []
include:
  - pressure/vet.yaml
  - pressure/hosting.yaml
  - pressure/lettings.yaml
  - pressure/studio.yaml
  - pressure/warehouse.yaml
  - pressure/school.yaml
  - pressure/laboratory.yaml
  - pressure/support.yaml
  - pressure/hotel.yaml
  - pressure/charity.yaml
  - pressure/repository.yaml
  - pressure/farm.yaml
  - pressure/allotments.yaml
  - pressure/theatre.yaml
  - pressure/personnel.yaml
  - pressure/restaurant.yaml
  - pressure/kitchens.yaml
  - pressure/college.yaml
