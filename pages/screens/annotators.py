"""Each annotator's record, their agreement, and the work that suggestions save them."""

from ..visit import Screen, Values, Visit


def show(visit: Visit) -> Values:
    return {"status": visit.status, "review": visit.status.review}


SCREEN = Screen("annotators", "Annotators", show)
