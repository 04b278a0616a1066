# The two leaders of strategies.yaml on CRAFT, so that `ontonotes-rules` can be compared on every domain.
name: craft
domains: craft
model: ontonotes-rules
fine_tuning: adapt
strategies: [ment-ent, whole-doc]
k: 50
m: [1, 5]
spans: 300
seeds: 5
pool_words: 40000
ceiling: false
log_models: false
encoding: exact
