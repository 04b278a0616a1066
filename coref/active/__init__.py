"""Active learning, as in Algorithm 1 of Yuan et al.

`loop.Loop` chooses what to ask, by one of the `strategies`, and learns from the answers. Who gives
them is outside it: `simulation` puts the `questions` to one of the `annotators`, and
`coref.annotation` puts them to people.
"""
