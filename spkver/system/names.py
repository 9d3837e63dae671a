"""System names: KIND[@VARIANT][-MAP...][-BACKEND][-NORM], with + between the members of a fusion."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from spkver.errors import InputError

# Each table has an example of a part of a name, in which any number may stand for the one shown, and its meaning.
KINDS = {
    "gmm": "the likelihood ratio of a MAP-adapted UBM",
    "umpsk": "the sequence kernel on each target's Gaussians, with an SVM",
    "umpsk-root": "the rooted sequence kernel on each target's Gaussians, with an SVM",
    "umpsk-joined": "the rooted sequence kernel on the target's and the UBM's Gaussians, with an SVM",
    "upsk": "the sequence kernel on the UBM's Gaussians",
    "upsk-root": "the rooted sequence kernel on the UBM's Gaussians",
    "tupsk8000": "the sequence kernel on {} transitions",
    "tupsk8000-root": "the rooted sequence kernel on {} transitions",
    "anchor": "scores against anchor models",
    "gsv": "GMM supervectors",
    "ivector": "i-vectors",
    "prosody": "prosodic n-grams",
    "artic": "articulatory n-grams",
    "word2": "word n-grams of order {}",
    "network": "a pretrained network's embeddings",
    "embedding": "imported embeddings",
}
PROJECTIONS = {"centered": "centring", "nap": "NAP", "wccn": "WCCN", "lda": "LDA"}
MAPS = {
    **PROJECTIONS,
    "pca200": "PCA to {} dimensions for the aligned part",
    "align0.3": "the paper's kernel alignment with l = {}",
    "eigalign0.3": "kernel alignment as one eigenproblem with l = {}",
}
BACK_ENDS = {"svm": "an SVM", "cosine": "the cosine", "plda": "PLDA", "veto": "the cosine with an SVM's veto"}
NORMS = {f"{a}{n}norm": f"{'adaptive ' * len(a)}{n.upper()}-norm" for a in ("", "a") for n in "zts"}
FRAME_KINDS = ("gmm", "umpsk")  # they score frames, so they take no map and no back end
UBM_KINDS = (*FRAME_KINDS, "upsk", "tupsk", "anchor", "gsv", "ivector")
NUMBER = re.compile(r"\d[\d.]*")


def _meaning(word: str, table: Mapping[str, str]) -> str | None:
    number = NUMBER.search(word)
    found = (text for example, text in table.items() if NUMBER.sub("0", example) == NUMBER.sub("0", word))
    return next((text.format(number and number[0]) for text in found), None)


class SystemName(NamedTuple):
    """One chain from an item to its scores."""

    kind: str
    variant: str = ""
    maps: tuple[str, ...] = ()  # an alignment and its PCA count as one
    back_end: str = ""  # empty for the default: an SVM, or the kind's own
    norm: str = ""

    @classmethod
    def parse(cls, name: str, more_kinds: Collection[str] = ()) -> "SystemName":
        match = re.fullmatch(r"([^@-]*(?:-root|-joined)?)(?:@([^@-]+))?((?:-[^-]*)*)", name)
        if not match:
            raise InputError(f"there is no system '{name}'; a name is KIND[@VARIANT][-MAP...][-BACKEND][-NORM]")
        kind, words = match[1], match[3].split("-")[1:]
        if not _meaning(kind, KINDS) and kind not in more_kinds:
            raise _mistyped(name, kind, [*KINDS, *more_kinds])
        for word in words:
            if not _meaning(word, MAPS | BACK_ENDS | NORMS):
                raise _mistyped(name, word, [*MAPS, *BACK_ENDS, *NORMS, "root", "joined"])
        norm = words.pop() if words and words[-1] in NORMS else ""
        back_end = words.pop() if words and words[-1] in BACK_ENDS else ""
        maps = tuple(re.findall(r"(?:pca\d+-(?=(?:eig)?align))?[^-]+", "-".join(words)))
        parsed = cls(kind, match[2] or "", maps, back_end, norm)
        if problem := parsed._problem():
            raise InputError(f"there is no system '{name}': {problem}")
        return parsed._replace(back_end=back_end.removeprefix("svm"))

    def _problem(self) -> str | None:
        if self.family in FRAME_KINDS and (self.maps or self.back_end):
            return f"{self.family} has no vectors of its own, so it takes only a variant and a norm"
        if not re.fullmatch({"word": "[1-9]", "tupsk": r"[1-9]\d*"}.get(self.family, ".*"), self.number):
            return f"{self.family} cannot take the number {self.number}"
        for word in self.maps:
            if word in BACK_ENDS | NORMS:
                return "maps come first, then one back end, then one norm"
            if word not in PROJECTIONS and not re.fullmatch(r"(pca[1-9]\d*-)?(eig)?align(0(\.\d+)?|1(\.0+)?)", word):
                return "an alignment is written align0.3 or pca200-align0.3, with a mix from 0 to 1"
        return None

    @property
    def family(self) -> str:
        """The kind without its number and form."""
        return re.split(r"[\d-]", self.kind)[0]

    @property
    def number(self) -> str:
        return "".join(NUMBER.findall(self.kind))

    @property
    def vectors(self) -> str:
        return "-".join([self.kind + f"@{self.variant}" * bool(self.variant), *self.maps])

    def __str__(self) -> str:
        return "-".join(filter(None, [self.vectors, self.back_end, self.norm]))

    def described(self) -> str:
        setting = "front end" if self.family in UBM_KINDS else "set" if self.family == "embedding" else "settings"
        parts = [(_meaning(self.kind, KINDS) or self.kind) + f" ({setting} {self.variant})" * bool(self.variant)]
        parts += [f"then {_meaning(word, MAPS)}" for whole in self.maps for word in whole.split("-")]
        parts += [f"scored by {BACK_ENDS[self.back_end or 'svm']}"] * (self.family not in FRAME_KINDS)
        return ", ".join(parts + [f"with {NORMS[norm]}" for norm in [self.norm] if norm])


def _mistyped(name: str, word: str, choices: Iterable[str], hint: str = "docs/recipes.md lists them") -> InputError:
    number = NUMBER.search(word)
    choices = [NUMBER.sub(number[0], choice) if number else choice for choice in choices]
    nearest = [choice for choice in get_close_matches(word.lower(), choices, 1, 0.4) if choice != word]
    start = name.find(f"@{word}") + 1 or name.find(word)
    meant = f"; did you mean '{name[:start]}{nearest[0]}{name[start + len(word) :]}'?" if nearest else ""
    return InputError(f"there is no system '{name}'{meant} ({hint})")


def setting_name(name: str) -> str:
    """How a system's name is spelled in --system-NAME."""
    return re.sub(r"[^a-z0-9]", "-", name)


@dataclass
class Catalog:
    """The names that a recipe's settings give a meaning."""

    definitions: Mapping[str, str]  # from --system-NAME
    in_fusions: Mapping[str, str]  # from --fused-NAME
    variants_of: Callable[[SystemName], Collection[str]]
    more_kinds: Collection[str] = ()  # those that a user's own recipe adds

    def members(self, name: str, within: tuple[str, ...] = ()) -> dict[str, SystemName]:
        """The chains that a name stands for, each under the name of its scores."""
        if "+" in name:
            entering = [self.in_fusions.get(setting_name(part)) or part for part in name.split("+")]
            return {label: chain for part in entering for label, chain in self.members(part, within).items()}
        rest, _, norm = name.rpartition("-")
        if norm not in NORMS or self.definitions.get(setting_name(name)):
            rest, norm = name, ""
        base, variant = rest.split("@")[:2] if re.fullmatch(r"(embedding|network)@\w+", rest) else (rest, "")
        definition = self.definitions.get(setting_name(rest)) or self.definitions.get(setting_name(base))
        if not definition or rest in within:
            return {name: self._checked(name)}
        chains = self.members(definition, (*within, rest))
        if norm or variant:
            changed = (own._replace(norm=norm or own.norm, variant=variant or own.variant) for own in chains.values())
            chains = {str(chain): self._checked(str(chain)) for chain in changed}
        return chains if len(chains) > 1 else dict.fromkeys([name], *chains.values())

    def _checked(self, name: str) -> SystemName:
        if re.fullmatch(r"[^@-]+", name) and not _meaning(name, KINDS) and name not in self.more_kinds:
            raise _mistyped(name, name, [*KINDS, *self.definitions, *self.more_kinds])
        chain = SystemName.parse(name, self.more_kinds)
        if chain.variant and chain.variant not in (known := self.variants_of(chain)):
            hint = f"{chain.family} has the variant(s) {', '.join(known)}" if known else "no setting names that variant"
            raise _mistyped(name, chain.variant, known, hint)
        return chain
