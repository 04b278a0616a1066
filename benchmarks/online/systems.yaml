# The `inference` and `rollback` presets in one grid, cut down for one core. See docs/online.md.
name: online-tables
domains: [litbank, friends, gum-voyage]
systems: [naive-c2f, icoref]
masks: masked/masked
rollback: [0, 2, 5, 10]
training: true
evaluation_documents: 30
timed_documents: 4
timed_prefixes: 12
actors: 1
