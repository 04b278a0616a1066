# One answer in ten is wrong. Compare with the same cells of evidence/strategies.yaml.
name: annotator-error
domains: litbank
strategies: [random-ment, ment-ent, joint-ent, whole-doc]
k: 50
m: 5
model: ontonotes-rules
fine_tuning: adapt
spans: 300
seeds: 5
pool_words: 40000
ceiling: false
annotator_error: 0.1
