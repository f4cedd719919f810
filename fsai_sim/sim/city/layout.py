"""A layout: pieces on a square grid, each of whose arms joins its neighbour's."""

from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec
import networkx

from fsai_sim.sim.city.pieces import ARMS, STEPS
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, within

MAX_PIECES = 2500
Kind = Literal["straight", "bend", "three_way", "four_way", "roundabout"]
Place = tuple[int, int]
_Coordinate = Annotated[int, within(-10_000, 10_000)]
_NEEDS = {
    "straight": "two opposite arms",
    "bend": "two arms at a right angle",
    "three_way": "three arms",
    "four_way": "four arms",
    "roundabout": "two to four arms",
}


class Piece(Settings, frozen=True):
    kind: Kind
    at: tuple[_Coordinate, _Coordinate]  # east, north
    arms: str = ARMS

    @property
    def open_arms(self) -> tuple[int, ...]:
        return tuple(arm for arm, letter in enumerate(ARMS) if letter in self.arms.upper())

    @property
    def is_junction(self) -> bool:
        return len(self.open_arms) > 2

    def beyond(self, arm: int) -> Place:
        return self.at[0] + STEPS[arm][0], self.at[1] + STEPS[arm][1]


class Layout(Settings, frozen=True):
    pieces: Annotated[tuple[Piece, ...], msgspec.Meta(min_length=1, max_length=MAX_PIECES)]
    kerbs: bool = True  # false: open ground

    def __post_init__(self) -> None:
        numbers: dict[Place, int] = {}
        for number, piece in enumerate(self.pieces):
            if numbers.setdefault(piece.at, number) != number:
                raise self._fault(number, f"is on top of piece {numbers[piece.at] + 1}")
            self._check_arms(number)
        roads = networkx.Graph(self._joints(numbers))
        if apart := set(roads) - networkx.node_connected_component(roads, 0):
            raise self._fault(min(apart), "cannot be reached from piece 1")

    @property
    def junctions(self) -> int:
        return sum(piece.is_junction for piece in self.pieces)

    def _check_arms(self, number: int) -> None:
        piece = self.pieces[number]
        letters, arms = [letter for letter in piece.arms if letter not in " ,"], piece.open_arms
        if len(letters) != len(arms):
            raise self._fault(number, f"has the arms {piece.arms!r}: use N, E, S and W, each once")
        if len(arms) < 2 or piece.kind not in ("roundabout", kind_with(arms)):
            raise self._fault(number, f"needs {_NEEDS[piece.kind]}, not {piece.arms!r}")

    def _joints(self, numbers: dict[Place, int]) -> list[tuple[int, int]]:
        joints = []
        for number, piece in enumerate(self.pieces):
            for arm in piece.open_arms:
                other = numbers.get(piece.beyond(arm))
                if other is None or (arm + 2) % 4 not in self.pieces[other].open_arms:
                    met = "nothing" if other is None else f"the side of {self._name(other)}"
                    raise self._fault(number, f"does not join: its {ARMS[arm]} arm meets {met}")
                joints.append((number, other))
        return joints

    def _name(self, number: int) -> str:
        return f"piece {number + 1} ({self.pieces[number].kind} at {list(self.pieces[number].at)})"

    def _fault(self, number: int, cause: str) -> InputError:
        return InputError(f"{self._name(number)} {cause}")


def kind_with(arms: Iterable[int]) -> Kind:
    first, second, *more = arms
    if more:
        return "three_way" if len(more) == 1 else "four_way"
    return "bend" if (first - second) % 2 else "straight"
