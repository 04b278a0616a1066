# Ten times the budget.
name: long-runs
domains: [gum-voyage, litbank, friends]
strategies: [random-ment, ment-ent, whole-doc]
k: 250
m: 5
model: ontonotes-rules
fine_tuning: adapt
spans: 3000
seeds: 5
pool_words: 40000
ceiling: false
encoding: exact
