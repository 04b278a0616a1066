# One setting's final models, run online. Their source is trained masked.
name: rollback
domains: [gum-voyage, litbank, friends]
strategies: ment-ent
k: 50
m: 5
model: ontonotes-rules
fine_tuning: adapt
spans: 300
seeds: 5
pool_words: 40000
ceiling: false
train_mask: masked
rollback: [0, 2, 5, 10]
evaluation_documents: 30
timed_documents: 3
encoding: exact
