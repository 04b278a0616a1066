# The `masking` preset, cut down for a CPU. It shares a sweep, and models, with systems.yaml.
name: online-tables
domains: [litbank, friends, gum-voyage]
systems: offline
architectures: [icoref, c2f]
masks: [full/full, full/masked, masked/masked]
model: ontonotes-rules
training: {epochs: 4}
evaluation_documents: 30
timed_documents: 3
timed_prefixes: 11
