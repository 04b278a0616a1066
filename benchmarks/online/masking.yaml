# The `masking` preset, cut down for one core. It shares a sweep, and models, with systems.yaml.
name: online-tables
domains: [litbank, friends, gum-voyage]
systems: offline
architectures: [icoref, c2f]
masks: [full/full, full/masked, masked/masked]
training: true
evaluation_documents: 30
timed_documents: 4
timed_prefixes: 12
actors: 1
