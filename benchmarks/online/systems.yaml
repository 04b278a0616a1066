# The `inference` and `rollback` presets in one grid, cut down for a CPU. See docs/online.md.
name: online-tables
domains: [litbank, friends, gum-voyage]
systems: [naive-c2f, icoref]
masks: masked/masked
rollback: [0, 5, 10]
model: ontonotes-rules
training: {epochs: 4}
evaluation_documents: 30
timed_documents: 3
timed_prefixes: 11
