# Spoken French. Give --model a source that saw no French.
name: languages-speech
domains: ancor
evaluation_documents: 60
fine_tuning: head
strategies: [passages, random-passages, whole-doc, ment-ent]
k: 60
growth: 1
m: all
hours: 4
seeds: 3
pool_words: 12000
log_models: false
encoding: exact
