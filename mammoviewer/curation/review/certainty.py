"""How certain a model is of a result, from 0 (on the point of saying otherwise) to 1."""

from mammoviewer.domain.prediction import Prediction


def beyond(score: float, cut_off: float) -> float:
    """How far a score lies from the cut-off, as a share of the room on its side."""
    room = cut_off if score < cut_off else 1 - cut_off
    return min(abs(score - cut_off) / room, 1.0) if room > 0 else 1.0


def certainty(prediction: Prediction, cut_off: float = 0.5) -> float:
    """A class's lead over the next one, or else that of the mark or score nearest the cut-off."""
    chances = sorted(prediction.probabilities.values())
    if len(chances) > 1 and not prediction.marks:
        return chances[-1] - chances[-2]
    whole = [] if prediction.score is None else [prediction.score]
    scores = [mark.score for mark in prediction.marks] or whole
    return min((beyond(score, cut_off) for score in scores), default=1.0)
