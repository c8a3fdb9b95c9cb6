"""The preset for some texts: the one that the user has named, or else the one whose encoder knows their language."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .. import constants
from ..devices import choose_device
from ..errors import PyramidError
from ..presets import Preset, load_preset, presets_in
from . import Encoders
from .language import foreign_part

ENGLISH, MULTILINGUAL = "default", "multilingual"

_failures: dict[str, tuple[float, str]] = {}  # for an encoder that did not load: when to try again, and why


class Chosen(NamedTuple):
    preset: Preset
    note: str = ""  # a sentence that says which was chosen and why, or what is wrong
    is_unfit: bool = False  # whether its encoder does not know the language


def choose_preset(
    named: Preset | None,
    texts: Iterable[str],
    device: str | None,
    in_use: Preset | None = None,
    rejected: Sequence[str] = (),
) -> Chosen:
    """`in_use` is that of the model so far. It is not left for the `rejected` encoders.

    An encoder is left only if the texts clearly call for the other, so that a project does not go to and fro.
    """
    if named:
        return _as_named(named, texts)
    english, multilingual, foreign = load_preset(ENGLISH), load_preset(MULTILINGUAL), foreign_part(texts)
    stays, (least, most) = in_use is not None and in_use.encoders == multilingual.encoders, foreign.interval
    wanted = multilingual if (most if stays else least) >= constants.FOREIGN_SHARE else english
    if in_use and in_use.encoders != wanted.encoders == list(rejected):
        return Chosen(in_use, f"The encoder was kept, as a model with {rejected[0]} was clearly worse")
    if wanted is english:
        return Chosen(english, f'The preset "{ENGLISH}" was chosen, as nearly all of the text seems to be English')
    if not stays and (cause := _why_not_at_hand(multilingual, device)):
        trouble = f'"{ENGLISH}" is used, which knows only English, until the encoder of "{MULTILINGUAL}" can be had'
        return Chosen(english, f"{foreign}, but {trouble}: {cause}", True)
    return Chosen(multilingual, f'The preset "{MULTILINGUAL}" was chosen, as {foreign}')


def _why_not_at_hand(preset: Preset, device: str | None) -> str:
    """Empty if its encoder loads. A failure is remembered for a while, as the hub's client takes long to give up."""
    until, cause = _failures.get(name := preset.encoders[0], (0, ""))
    if time.time() < until:
        return cause
    try:
        Encoders(preset, choose_device(device))
    except PyramidError as error:
        _failures[name] = time.time() + constants.SECONDS_BETWEEN_DOWNLOADS, str(error)
        return str(error)
    return ""


def _as_named(preset: Preset, texts: Iterable[str]) -> Chosen:
    """Only of the built-in presets' encoders is it known which languages they read."""
    english = {encoder for name in presets_in() if name != MULTILINGUAL for encoder in load_preset(name).encoders}
    is_english = bool(preset.encoders) and english.issuperset(preset.encoders)
    if is_english and (foreign := foreign_part(texts)).interval[0] >= constants.FOREIGN_SHARE:
        cure = f'a new model with the preset "{MULTILINGUAL}" is likely to do better'
        return Chosen(preset, f"{foreign}, and the encoder {preset.encoders[0]} knows only English: {cure}", True)
    return Chosen(preset)
