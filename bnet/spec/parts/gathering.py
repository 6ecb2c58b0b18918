"""One document for a model and its parts, with each part under `parts` or left in its own file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from itertools import count

from bnet.spec.document import Map, lookup, text
from bnet.spec.parts.expansion import USE, Part
from bnet.spec.parts.finding import PART_KEYS, VERSION_OF
from bnet.spec.patches import Patch, apply


def gathered(model: Part, on_disk: Collection[Part]) -> Map:
    """Return the document to save. It refers to the files of the parts that are `on_disk`."""
    names = {part: str(name) for name, part in model.inline.items()}
    versions = Counter(part.family for part in model.reached())
    taken, pending, section = {*names.values(), *versions}, [model, *names], Map()
    documents = {}
    for part in pending:
        patches = []
        for instance, used in part.uses.items():
            if used in on_disk and not used.is_inline:
                if part.file != model.file:  # its paths were from its own file's folder
                    assert used.file
                    assert model.file
                    path = used.file.relative_to(model.file.parent).as_posix()
                    patches.append(Patch(("nodes", instance, USE), text(path)))
                continue
            if used not in names:
                numbered = (f"{used.name}_{number}" for number in count(2))
                free = (name for name in numbered if name not in taken)
                names[used] = next(free) if used.name in taken else used.name
                taken.add(names[used])
                pending.append(used)
            if part.instances[instance].given[USE] != names[used]:
                patches.append(Patch(("nodes", instance, USE), text(names[used])))
        documents[part] = apply(part.document, patches)
    for part, name in names.items():
        document = documents[part]
        if versions[part.family] > 1 and part.family != lookup(document).get(VERSION_OF, name):
            document = apply(document, [Patch((VERSION_OF,), text(part.family), first=True)])
        section[text(name)] = Map({key: own for key, own in document.items() if key in PART_KEYS})
    is_empty = not section and "parts" not in lookup(model.document)
    return documents[model] if is_empty else apply(documents[model], [Patch(("parts",), section)])
