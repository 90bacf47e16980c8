"""Readings of faces: tracked in a picture, or made up from a pose and an expression."""

import numpy as np

from reenact.aflc.held import resting_faces
from reenact.aflc.motion import AT_REST, Motion
from reenact.aflc.relative import Relative
from reenact.aflc.rest import named_rest
from reenact.aflc.rests import Seen
from reenact.face import units
from reenact.face.pose import Pose
from reenact.face.shapes import shapes
from reenact.lfc.head.posing import Posing
from reenact.tracking.follower import Follower, Sighting
from reenact.tracking.reading import Reading

TRACKERS = ["mesh", "dlib"]


def found(picture, tracker="mesh"):
    """The landmarks in one picture, or None."""
    reading = Follower(tracker).photo(picture).reading
    return reading and reading.points


def weights(**named):
    """Both sides of each unit that is named."""
    return sum(weight * np.isin(np.arange(52), units.named(name)) for name, weight in named.items()) + np.zeros(52)


def pose(yaw=0.0, pitch=0.0, roll=0.0, scale=100.0, at=(200, 150)):
    return Pose(yaw, pitch, roll, scale, np.array(at, float))


def acted(yaw=0, pitch=0, roll=0, **named):
    """A motion of so many degrees about the neck, with these units."""
    turned = Pose(*np.radians([yaw, pitch, roll]), 1.0, np.zeros(2)).on_neck(AT_REST.pose.neck)
    return Motion(turned, weights(**named), AT_REST.residual)


def made_up(shape=None, head=None, furrow=0.0, **named):
    """What a faultless mesh tracker would read of a shape (the average one), with units worn on it."""
    model, head, worn = resting_faces("mesh"), head or pose(), weights(**named)
    shape = (model.mean if shape is None else shape) + units.moved_by(worn)
    points = head.project(np.c_[shape, shapes().depth], np.zeros_like(shape))
    hints = np.where(model.from_hints > 0, worn / model.from_hints.max(), worn) + weights(eyeSquint=0.27)
    turn_error = shape - model.shapes([Reading("mesh", points, head, shape, hints, furrow)])[0]
    return Reading("mesh", points, head, shape + turn_error, hints, furrow)


def seen(reading, resting):
    return Seen(reading, named_rest(resting), resting.pose, None)


def sightings(readings, person=0, shot=0, start=0):
    return [Sighting(start + n / 25, reading, person, shot) for n, reading in enumerate(readings)]


def posed(neutral, reading, resting, turns=0.0):
    """A target's landmarks through the `relative` converter."""
    return Posing(neutral, turns).landmarks(Relative().convert(seen(reading, resting)))
