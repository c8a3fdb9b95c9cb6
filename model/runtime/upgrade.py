"""Bringing the `model.json` of an earlier format up to date, so that the folder gives the same spans and scores."""

from typing import Any

from ..scoring.calibration import Calibration
from ..text.odds import chance

_UNCOUNTED_TOKENS = 30_000  # that a model is taken to have learned from, as format 1 does not say
_SUREST = 0.999  # format 2 calibrates any higher score as this one
_NEVER = -1000.0  # log-odds that nothing makes up for


def upgrade(fields: Any) -> Any:
    """What is damaged is left as it is, for the check that follows to name."""
    if not isinstance(fields, dict) or fields.get("format") not in (1, 2) or not isinstance(fields.get("preset"), dict):
        return fields
    preset, stored = dict(fields["preset"]), fields.get("calibration")
    if not fields.get("nesting") and preset.get("nesting") != "never":  # it has counted none, so it allows all
        preset["nesting"] = "always"
    line = Calibration.model_validate(stored or {"tokens": _UNCOUNTED_TOKENS, "slope": 1, "offset": 0})
    least = preset.get("threshold")
    threshold = chance(line.log_odds(least)) if isinstance(least, float) else 1e-9
    # Those formats show the network's score through the line, less the odds that a rare nesting costs.
    weights = {"model_for": 1, "model_against": -1, "model_beyond_doubt": 1, "rare_nesting": -line.slope}
    ceiling = chance(line.log_odds(_SUREST)) if stored else 1
    scorer = {"weights": weights | {"clash": _NEVER}, "likely": threshold, "ceiling": ceiling}
    fields = fields | {"encoder_hashes": fields.get("encoder_hashes") or fields.get("encoder_fingerprints")}
    return fields | {"preset": preset, "calibration": line, "scorer": scorer, "threshold": min(threshold, ceiling)}
