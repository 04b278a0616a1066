# The first question of Xia and Van Durme (2022): how well do models do without the future?
name: online-masking
domains: [litbank, friends]
systems: offline
architectures: [c2f, icoref]
masks: [full/full, full/masked, masked/masked]
training: true
