import json

from coref.formats.conll import read_conll
from coref.formats.conllu import read_conllu
from coref.formats.friends import read_friends
from coref.formats.source import Repairs, Source
from coref.formats.text import read_text


def read_files(paths):
    repairs, found = Repairs(), {}
    for path in paths:
        text, source = read_text(path), Source(path, repairs)
        if path.suffix == ".json":
            found[path] = list(read_friends(json.loads(text), 1, source))
        else:
            found[path] = list(
                (read_conllu if path.suffix == ".conllu" else read_conll)(text, source)
            )
    repairs.warn()
    return found
