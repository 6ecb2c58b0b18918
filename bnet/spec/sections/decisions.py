"""The `decisions` and `utilities` sections."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from bnet.errors import mistake
from bnet.model.assemble import Draft
from bnet.model.decisions import Decision, Utility
from bnet.model.diagram import decision_node, namesakes, why_unusable
from bnet.model.node import Node
from bnet.model.problems import placed
from bnet.spec.document import EMPTY, Map, Text, Value, as_map, as_names, as_text, fields
from bnet.spec.reading.context import Context
from bnet.spec.reading.params import Notes
from bnet.spec.spec import Spec
from bnet.support.text import listing, quote, unknown

UTILITY_KEYS = ("label", "description", "parents", "utility")
KEYS = ("options", "knows", *UTILITY_KEYS)


class DiagramReader:
    """Reads the decisions and payoffs in three steps: `nodes`, `decisions`, and then `utilities`.

    Nodes may depend on decisions, and payoffs on nodes, so the nodes are assembled after the first.
    """

    def __init__(self, spec: Spec, context: Context) -> None:
        self._decisions, self._utilities = spec.decisions, spec.utilities
        self._context, self._problems = context, context.problems
        self._sound: dict[Text, Mapping[str, Value]] = {}  # the decisions whose options were read
        self.notes: dict[str, Notes] = {}  # what each payoff rests on

    def nodes(self, drafts: dict[str, Draft]) -> dict[str, Node]:
        """Return a node for each decision, and add its draft to those of the other nodes."""
        found: dict[str, Node] = {}
        taken = namesakes(self._decisions, list(drafts.values())) if self._decisions else {}
        for name, definition in self._decisions.items():
            if name in taken:
                cause = f"the decision {quote(name)} would have no effect on the node of that name"
                self._problems.add(f"{cause}: rename one. To set a node, use do.", name.line)
                continue
            drafts[str(name)] = Draft(name, name.line, broken=True)
            with self._problems.catch(name.line, prefix=f"decision {quote(name)}: "):
                given = fields(definition, f"decision {quote(name)}", KEYS, self._problems)
                notes = (as_text(given.get(k, EMPTY), quote(k)) for k in ("description", "label"))
                node = found[str(name)] = decision_node(name, _options(given), name.line, *notes)
                drafts[node.name], self._sound[name] = Draft(name, name.line, node.states), given
        return found

    def decisions(self, drafts: Mapping[str, Draft]) -> dict[str, Decision]:
        """Return each decision with what it knows."""
        found = {}
        for name, given in self._sound.items():
            found[str(name)] = Decision(str(name), (), name.line)
            with self._problems.catch(name.line, prefix=f"decision {quote(name)}: "):
                knows = as_names(given.get("knows", EMPTY), "'knows'")
                for each in knows:
                    if cause := why_unusable(each, drafts):
                        raise mistake(cause, each.line)
                    if each not in drafts:
                        raise mistake(unknown("node", each, drafts, " in 'knows'"), each.line)
                line = given["knows"].line if knows else name.line
                found[str(name)] = Decision(str(name), tuple(dict.fromkeys(map(str, knows))), line)
        return found

    def utilities(
        self, drafts: Mapping[str, Draft], nodes: Mapping[str, Node]
    ) -> tuple[Utility, ...]:
        """Return the decisions' own payoffs, and then those of the `utilities` section."""
        if not (self._sound or self._utilities):
            return ()
        from bnet.spec.sections.payoffs import read_utility  # it loads the code for laws

        def read(name: Text, given: Mapping[str, Value], is_own: bool) -> Utility:
            notes = self._context.params.notes = self.notes[name] = Notes()
            utility = read_utility(name, given, is_own, drafts, nodes, self._context)
            prefix = f"{'decision' if is_own else 'payoff'} {quote(name)}: "
            return replace(utility, doubts=placed(notes.doubts, prefix=prefix))

        found = []
        for name, given in self._sound.items():
            with self._problems.catch(name.line, prefix=f"decision {quote(name)}: "):
                if "utility" in given:
                    found.append(read(name, given, is_own=True))
        for name, definition in self._utilities.items():
            with self._problems.catch(name.line, prefix=f"payoff {quote(name)}: "):
                given = fields(definition, f"payoff {quote(name)}", UTILITY_KEYS, self._problems)
                if name in drafts:
                    raise mistake("a node or decision has the same name: rename one")
                if "utility" not in given:
                    raise mistake("it needs 'utility', nested by its 'parents'")
                found.append(read(name, given, is_own=False))
        return tuple(found)


def _options(given: Mapping[str, Value]) -> list[Text]:
    """Return a decision's options: those that it lists, or else those that it gives payoffs for."""
    paid = list(as_map(given.get("utility", Map()), "'utility'"))
    options = as_names(given["options"], "'options'") if "options" in given else paid
    if not options:
        raise mistake("it needs 'utility', with an entry for each option, or else 'options'")
    if twice := [option for option, count in Counter(options).items() if count > 1]:
        raise mistake(f"the option {quote(twice[0])} is listed twice", twice[0].line)
    if "utility" in given and set(paid) != set(options):
        cause = f"'options' has {listing(options)}, and 'utility' has {listing(paid) or 'none'}"
        raise mistake(f"{cause}: give each option a payoff", given["utility"].line)
    if "utility" not in given and as_names(given.get("parents", EMPTY), "'parents'"):
        cause = "its 'parents' are those of its 'utility', and it has none"
        hint = "what is known when it is made goes in 'knows'"
        raise mistake(f"{cause}: {hint}", given["parents"].line)
    return options
