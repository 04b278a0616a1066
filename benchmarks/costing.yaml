# A small sweep that trains the encoder, for `python -m benchmarks.costing`.
name: costing
domains: gicoref
pool_words: 5000
evaluation_documents: 3
strategies: ment-ent
fine_tuning: encoder
k: 20
spans: 40
seeds: 1
ceiling: false
log_models: false
