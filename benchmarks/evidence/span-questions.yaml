# The strategies that ask about single spans, from the source for each domain's guidelines.
name: span-questions
domains: [gum-voyage, litbank, {corpus: friends, pool_words: 24000}, gicoref, mudoco, gum-court, gum-essay,
          gum-letter, gum-podcast, gum-academic, gum-fiction, gum-vlog, gum-whow, craft]
model: default
fine_tuning: head
strategies: [ment-ent, clust-ent, cond-ent, joint-ent, li-clust-ent, random-ment, badge, core-set]
k: 150
m: all
spans: 300
seeds: 5
pool_words: 40000
ceiling: false
log_models: false
encoding: exact
