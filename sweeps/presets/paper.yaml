# The grids and settings of Yuan et al. (2022), "Adapting Coreference Resolution Models through
# Active Learning". It needs GPUs, your copies of both corpora, and a model trained on OntoNotes:
#
#   corefsweep al paper --domain preco=PATH qbcoref=PATH --model ontonotes.safetensors
model_preset: ontonotes
domains:
  - name: preco
    corpus: ./preco
    singletons: true
    pool_documents: 2500
  - name: qbcoref
    corpus: ./qbcoref
    singletons: true
    k: [10, 50, 100]
    m: 5
strategies: [random, ment-ent, clust-ent, cond-ent, joint-ent]
k: [10, 20, 50]
m: [1, 5, all]
spans: 300
seeds: 5
document_rule: top-spans
fine_tuning: paper
ceiling:
  epochs: 50
  patience: 10
  learning_rate: 1e-4
  linker_learning_rate: 1e-4
  schedule: constant
  weight_decay: 0
  dropout: 0.4
  clip: 10
  encoder_layers: all
