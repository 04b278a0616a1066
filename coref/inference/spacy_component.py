"""The spaCy component `corefsweep`. spaCy imports this module by its entry point."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import groupby, tee
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

import coref

if TYPE_CHECKING:
    from coref.formats import RawText


_DEFAULTS = {"model": None, "device": "auto", "singletons": False, "prefix": "coref_clusters"}


@Language.factory("corefsweep", default_config=_DEFAULTS, assigns=["doc.spans", "doc._.resolved"])
class CoreferenceComponent:
    """Puts each cluster in `doc.spans`, as `coref_clusters_1` and so on, in the pipeline's tokens.

    A group's `attrs["confidences"]` has one for each span, and `doc._.resolved` the resolved text.
    """

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str | None,
        device: str,
        singletons: bool,
        prefix: str,
    ) -> None:
        # The blank pipeline `xx` is for any language, so each text's is detected.
        self._resolver = coref.load(model, device, language=None if nlp.lang == "xx" else nlp.lang)
        self._singletons, self._prefix = singletons, prefix

    def __call__(self, doc: Doc) -> Doc:
        (doc,) = self.pipe([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """Annotate each doc. `batch_size` is ignored, since the resolver batches by words."""
        docs, read = tee(docs)
        found = self._resolver.links(map(self._in_tokens, read))
        for doc, (raw, links) in zip(docs, found, strict=True):
            result = self._resolver.resolution(raw, links, self._singletons)
            for key in [key for key in doc.spans if key.rpartition("_")[0] == self._prefix]:
                del doc.spans[key]
            for number, cluster in enumerate(result.clusters, 1):
                key = f"{self._prefix}_{number}"
                attrs = {"confidences": [mention.confidence for mention in cluster]}
                spans = list(filter(None, (doc.char_span(m.start, m.end) for m in cluster)))
                doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=spans)
            doc._.resolved = result.resolved() if doc.lang_ == "en" else doc.text
            yield doc

    def _in_tokens(self, doc: Doc) -> RawText:
        """The pipeline's tokens, in the sentences and turns that raw text is divided into."""
        from coref.formats import RawText, rules_for, tokenise

        source = doc.text
        language = self._resolver.tokeniser_for(source)
        own = tokenise("", source, rules_for(language))
        ends = [end for _, end in own.characters]
        placed = []
        for token in doc:
            start, end = token.idx, token.idx + len(token)
            word = bisect_left(ends, start + 1)
            if word < len(ends) and own.characters[word][0] < end and not token.is_space:
                placed.append((own.sentence_of(word), (start, end)))
        sentences = {n: [token for _, token in run] for n, run in groupby(placed, lambda p: p[0])}
        speakers = [own.speakers[number] for number in sentences]
        return RawText.of_stretches("", source, list(sentences.values()), speakers)


Doc.set_extension("resolved", default=None, force=True)
