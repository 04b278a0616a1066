# Shorter cycles.
name: cycles
domains: [gum-voyage, litbank, friends]
strategies: [random-ment, ment-ent, joint-ent]
k: [10, 20]
m: 5
model: ontonotes-rules
fine_tuning: adapt
spans: 300
seeds: 5
pool_words: 40000
ceiling: false
encoding: exact
