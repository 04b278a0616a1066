# `strategies.yaml` on two domains, from another encoder. Give its source model with --model.
name: second-encoder
domains: [gum-voyage, gum-fiction]
strategies: [random, random-ment, ment-ent, clust-ent, cond-ent, joint-ent, li-clust-ent, whole-doc]
k: 50
m: [1, 5, all]
fine_tuning: adapt
spans: 300
seeds: 5
pool_words: 40000
ceiling: false
encoding: exact
