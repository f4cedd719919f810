"""The `infos` of a vector environment, in Gymnasium's form."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.readings import Features

Infos = dict[str, Any]


def masked(info: Infos, cars: NDArray[np.bool_]) -> Infos:
    """`_key` says for which cars `key` holds."""
    return info | {f"_{key}": cars for key in info}


def final_step(observations: Features, info: Infos, ended: NDArray[np.bool_]) -> Infos:
    """What same-step autoreset keeps of the episodes that ended."""
    return masked({"final_obs": observations, "final_info": masked(info, ended)}, ended)
