"""The model's equations, one span and one pair at a time, sharing only the weights with it.

Strings are compared as strings, in sets. `benchmarks/speed.py` times this version too.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch.nn import functional

from coref.english import DETERMINERS, SUBJECT_FORM


@dataclass
class Span:
    start: int
    end: int
    score: float
    vector: torch.Tensor
    facts: dict
    probes: list
    stored: set
    query: torch.Tensor
    key: torch.Tensor


@dataclass
class Entity:
    vector: torch.Tensor
    term: torch.Tensor
    key: torch.Tensor
    last: Span
    rank: int
    size: int
    strings: set


def lemma(word):
    return SUBJECT_FORM.get(word.lower(), word.lower())


def word_states(scorer, features, quoted):
    """One sentence's words, each from itself and its neighbours."""
    states = [
        functional.gelu(scorer.projection(row) + mark * scorer.quoted)
        for row, mark in zip(features, quoted, strict=True)
    ]
    for layer in scorer.context:
        padded = [0 * states[0], *states, 0 * states[0]]
        states = [s + layer(torch.cat(padded[i : i + 3])).relu() for i, s in enumerate(states)]
    return states


def candidates(model, text):
    """The pruned spans of a text of one block, in reading order."""
    scorer, settings = model.spans, model.settings
    (words,) = model.blocks(text)
    features = (words.features - scorer.feature_mean) * scorer.feature_scale
    states, quick, speakers = [], {}, []
    speaker = previous = ""
    for number, sentence in enumerate(text.sentences):
        if text.speakers[number] != speaker:
            previous, speaker = speaker, text.speakers[number]
        speakers += [(speaker, previous)] * len(sentence)
        begin, stop = text.sentence_starts[number : number + 2]
        if sentence:
            states += word_states(scorer, features[begin:stop], words.quoted[begin:stop])
        for start in range(begin, stop):
            for end in range(start, min(stop, start + settings.max_span_width)):
                ends = scorer.ends(states[start]).chunk(2)[0] + scorer.ends(states[end]).chunk(2)[1]
                hidden = (ends + scorer.boundary_width[end - start]).relu()
                quick[start, end] = scorer.boundary_output(hidden).item()
    from_start, to_end = [0.0] * len(states), [0.0] * len(states)
    for (start, end), score in quick.items():
        from_start[start] += math.exp(score)
        to_end[end] += math.exp(score)

    spans = []
    shortlist = sorted(quick, key=quick.get, reverse=True)
    for start, end in shortlist[: math.ceil(settings.shortlist_per_word * len(states))]:
        inside = torch.stack(states[start : end + 1])
        attention = scorer.attention(inside)[:, 0].softmax(0)
        joined = torch.cat([states[start], states[end], attention @ inside])
        hidden = (scorer.combine(joined) + scorer.width[end - start]).relu()
        own = quick[start, end]
        boundary = [own, own - math.log(from_start[start]), own - math.log(to_end[end])]
        boundary = torch.tensor(boundary).clamp(min=-20)
        confidence = 0.5 + math.exp((boundary[1] + boundary[2]) / 2)
        mix = (2 * attention + 1 / len(inside)) / 3
        components = confidence * (mix @ features[start : end + 1]) @ scorer.components
        inputs = torch.cat([boundary / 4, scorer.mention_hidden(hidden).relu(), components])
        rating = scorer.rating(inputs).item()
        signals = torch.cat([torch.tensor([rating, math.tanh(rating / 2), confidence - 1]), inputs])
        facts = {
            name: getattr(words, name)[start].item() for name in ("sentence", "turn", "quoted")
        } | {"speaker": speakers[start][0]}
        head, query, key = start + int(attention.argmax()), hidden[:0], hidden[:0]
        if settings.link_encoder:
            head, vector, query, key = link_encoding(scorer, features, start, end, facts["quoted"])
        else:
            vector = scorer.link_vector(hidden)
        *stored, addressee = string_probes(text, start, end, head, facts, speakers)
        more, asked = more_probes(text, start, end, head, facts, speakers)
        stored += more if settings.link_encoder else []
        probes = [*stored, addressee, *(asked if settings.link_encoder else [])]
        score = model.mention_output(signals).item()
        spans.append(Span(start, end, score, vector, facts, probes, set(stored), query, key))
    spans.sort(key=lambda span: -span.score)
    count = math.ceil(settings.candidates_per_word * len(states))
    if settings.link_encoder:
        count = max(count, sum(span.score > 0 for span in spans))
    return sorted(spans[:count], key=order)


def string_probes(text, start, end, head, facts, speakers):
    string = tuple(sorted(map(lemma, text.words[start : end + 1])))
    word, last = lemma(text.words[head]), text.words[end]
    me, you = (lemma(name.partition(" ")[0]) for name in speakers[start])
    alias = me if me and word == "i" else word
    return [
        ("string", string),
        ("spoken", string, facts["speaker"]),
        ("head", word),
        ("named", last[:1].isupper() and last.lower() not in SUBJECT_FORM),
        ("turn", string, facts["turn"]),
        *(word, lemma(text.words[start]), lemma(last), alias),
        you if you and word == "you" else alias,
    ]


def link_encoding(scorer, features, start, end, quoted):
    """The head is the word likeliest to head a phrase when none before it does."""
    encoder, chances, none_yet = scorer.link_encoder, [], 1.0
    for row in features[start : end + 1]:
        heads = encoder.head_word(row).double().sigmoid().item()
        chances.append(none_yet * heads)
        none_yet *= 1 - heads
    head = start + chances.index(max(chances))
    inputs = torch.cat([features[head], *(features[[start, end]] @ scorer.components)])
    hidden = encoder.hidden(inputs) + encoder.shape[min(end - start, 9) + 10 * quoted]
    query, key = (features[head, : len(encoder.attention)] @ encoder.attention).chunk(2)
    return head, encoder.output(hidden.relu()), query, key


def stem(word):
    word = word.lower()
    is_content = word[:1].isalnum() and word not in SUBJECT_FORM and word not in DETERMINERS
    return lemma(word.removesuffix("s")[:5]) if is_content else ""


def more_probes(text, start, end, head, facts, speakers):
    """Those that an entity stores, and those that only ask about it."""
    words, turn = text.words, facts["turn"]
    speaks = start == end and lemma(words[start]) == "i" and not facts["quoted"]
    stored = [
        ("content", tuple(sorted(filter(None, map(stem, words[start : end + 1]))))),
        ("stem", stem(words[head])),
        ("stem", stem(words[head - 1]) if head > start else ""),
        ("speaks", speaks),
        ("speaks", True, facts["speaker"]) if speaks else ("speaks", False),
    ]
    pronouns = ("i", "you", "he", "she", "it", "we", "they")
    asked = [("named", True), *(("head", pronoun) for pronoun in pronouns)]
    for pronoun in ("i", "you"):
        asked += [("spoken", (pronoun,), speaker) for speaker in speakers[start]]
        asked += [("turn", (pronoun,), when) for when in (turn, turn - 2)]
    return stored, asked


def order(span):
    return span.start, -span.end


def mentions(spans):
    accepted = [span for span in spans if span.score > 0]

    def cross(a, b):
        return a.start < b.start <= a.end < b.end or b.start < a.start <= b.end < a.end

    return [a for a in accepted if not any(cross(a, b) and b.score > a.score for b in accepted)]


def alone(linker, span, rank):
    return Entity(
        span.vector, linker.entity_term(span.vector), span.key, span, rank, 1, span.stored
    )


def pair_score(linker, span, rank, entity):
    """Equation 12."""
    last = entity.last
    turns = span.facts["turn"] - last.facts["turn"]
    sentences = span.facts["sentence"] - last.facts["sentence"]
    counts = [span.start - last.start, sentences, turns, rank - entity.rank, entity.size]
    features = [math.log1p(min(count, 4096)) / 2 for count in counts]
    features += [probe in entity.strings for probe in span.probes]
    features += [span.facts[k] == last.facts[k] for k in ("sentence", "turn", "speaker", "quoted")]
    features += [span.end <= last.end, span.start == last.start, turns % 4 == 0, entity.size == 1]
    features += [
        (q @ k).item()
        for q, k in zip(*(v.view(-1, 64) for v in (span.query, entity.key)), strict=True)
    ]
    features = torch.tensor(features)
    hidden = linker.span_term(span.vector) + entity.term + linker.clue_term(features)
    hidden = (hidden + linker.product_term(span.vector * entity.vector)).relu()
    return linker.output(torch.cat([hidden, features])).item()


def entropy(probabilities):
    return -sum(p * math.log(p) for p in probabilities if p > 0)


def softmax_with_new(scores):
    return torch.tensor([0.0, *scores]).softmax(0).tolist()


def root(antecedents, rank):
    return rank if antecedents[rank] < 0 else root(antecedents, antecedents[rank])


def namesake(model, earlier, span):
    """The position of the far mention that a name returns to, or -1."""

    def keys(one):
        is_name = one.probes[3] == ("named", True)
        return list(dict.fromkeys([one.probes[0], one.probes[5], one.probes[7]])) * is_name

    best, scores = len(earlier), {-1: 0.0}
    for key in keys(span):
        rank = max((j for j, other in enumerate(earlier) if key in keys(other)), default=best)
        if best - rank > model.settings.max_entities:
            other = earlier[rank]
            reach = {"sentence": 10, "turn": 6}
            facts = {k: max(other.facts[k], span.facts[k] - most) for k, most in reach.items()}
            start, end = max(other.start, span.start - 200), max(other.end, span.end - 200)
            near = replace(other, start=start, end=end, facts=other.facts | facts)
            entity = alone(model.linker, near, max(rank, best - 50))
            scores[rank] = pair_score(model.linker, span, best, entity)
    return max(scores, key=scores.get)


def icoref(model, spans, given=None):
    """Appendix A.1: each mention's antecedent or -1.

    With the antecedents `given`, each candidate's H(C | X = 1) too.
    """
    linker, found = model.linker, mentions(spans)
    accepted = {id(span) for span in found}
    entities, antecedents, uncertainty = [], [], []
    for span in spans:
        if id(span) not in accepted and given is None:
            continue
        rank = len(antecedents)
        scores = [pair_score(linker, span, rank, entity) for entity in entities]
        uncertainty.append(entropy(softmax_with_new(scores)))
        if id(span) not in accepted:
            continue
        new = alone(linker, span, rank)
        slot = scores.index(max(scores)) if scores and max(scores) > 0 else None
        if given is not None:
            roots = [root(given, entity.rank) for entity in entities]
            slot = roots.index(root(given, rank)) if root(given, rank) in roots else None
        if slot is not None:
            old = entities[slot]
            gate = (linker.gate(span.vector) + linker.gate_size * math.log(old.size)).sigmoid()
            for_vector, for_term, for_key = gate.split(
                [len(new.vector), len(new.term), len(new.key)]
            )
            new.key = for_key * old.key + (1 - for_key) * new.key
            new.vector = for_vector * old.vector + (1 - for_vector) * new.vector  # Equation 13
            new.term = for_term * old.term + (1 - for_term) * new.term
            new.size, new.strings = old.size + 1, old.strings | new.strings
            entities[slot] = new
            antecedents.append(old.rank)
            continue
        antecedents.append(namesake(model, found[:rank], span))
        if len(entities) < model.settings.max_entities:
            entities.append(new)
        else:
            priorities = [entity.rank - 4096 // (entity.size + 7) for entity in entities]
            entities[priorities.index(min(priorities))] = new
    return antecedents, uncertainty


def antecedent_scores(model, span, earlier):
    """Equation 10 for the antecedents that are kept, by position in `earlier`."""
    linker, rank = model.linker, len(earlier)
    if model.settings.architecture == "c2f":
        coarse = {
            j: (linker.coarse(span.vector) @ other.vector).item() / len(span.vector) ** 0.5
            + linker.coarse_distance.item() * math.log(rank - j)
            for j, other in enumerate(earlier)
        }
        kept = sorted(coarse, key=coarse.get, reverse=True)
    else:
        coarse, kept = dict.fromkeys(range(rank), 0.0), list(reversed(range(rank)))
    return {
        j: coarse[j] + pair_score(linker, span, rank, alone(linker, earlier[j], j))
        for j in kept[: model.settings.max_antecedents]
    }


def c2f(model, spans):
    accepted, antecedents = mentions(spans), []
    for rank, span in enumerate(accepted):
        scores = {-1: 0.0} | antecedent_scores(model, span, accepted[:rank])
        antecedents.append(max(scores, key=scores.get))
    return antecedents


def clusters(spans, antecedents):
    groups = {}
    for rank, (span, antecedent) in enumerate(zip(mentions(spans), antecedents, strict=True)):
        groups[rank] = groups[antecedent] if antecedent >= 0 else []
        groups[rank].append((span.start, span.end))
    return sorted({tuple(group) for group in groups.values()})


def li_entropies(model, spans, antecedents):
    accepted, roots, result = mentions(spans), [], []
    for rank, antecedent in enumerate(antecedents):
        roots.append(roots[antecedent] if antecedent >= 0 else rank)
    for span in spans:
        scores = antecedent_scores(model, span, [m for m in accepted if order(m) < order(span)])
        summed = {}
        owners = ["new", *(roots[j] for j in scores)]
        for owner, probability in zip(owners, softmax_with_new(scores.values()), strict=True):
            summed[owner] = summed.get(owner, 0) + probability
        result.append(entropy(summed.values()))
    return result
