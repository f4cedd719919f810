"""`fsai train`"""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fsai_sim.cli import options
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.settings import preset_file, preset_names

if TYPE_CHECKING:
    from fsai_sim.learning.training.run import Training

_TASKS = "race", "city"
_NEEDS = "torch", "gymnasium", "pettingzoo", "onnx", "tensorboard"


def train(
    task: Annotated[str, typer.Argument(help=" or ".join(_TASKS))],
    steps: Annotated[float | None, typer.Option(help="How many steps to train for.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Or for how long.")] = None,
    seed: Annotated[int | None, typer.Option(show_default="0")] = None,
    config: Annotated[
        Path | None,
        typer.Option(help="A YAML file of overrides, or a preset.", show_default="any_car, city"),
    ] = None,
    assignments: options.Assignments = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder.", show_default="new, in runs/")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    force: options.Force = False,
) -> None:
    """Train a policy with PPO, and export it to ONNX."""
    if task not in _TASKS:
        raise unknown_name("task", task, _TASKS)
    if missing := [name for name in _NEEDS if not importlib.util.find_spec(name)]:
        raise InputError(
            f'training needs {", ".join(missing)}: pip install ".[train]" in a checkout'
        )
    if resume and (out is None or config):
        raise InputError("--resume takes the run's folder as --out, and its settings from there")
    from fsai_sim.learning.training.folder import TrainingFolder
    from fsai_sim.learning.training.run import Training
    from fsai_sim.learning.training.settings import default_preset, load_training

    # One limit that is given replaces the other.
    budget = {"steps": steps or 1e13, "minutes": minutes} if steps or minutes else {}
    given = options.layers(assignments, steps=steps, minutes=minutes, seed=seed)
    file = TrainingFolder(out).config if resume and out else _config_file(config)
    settings = load_training(task, file, [budget, *given], default_preset(task, file, given))
    folder = TrainingFolder(out or TrainingFolder.new_path(f"train-{task}"))
    folder.claim(force or resume)
    training = Training(settings, folder, resume)
    if training.done >= 1:
        print("nothing is left to train: --steps and --minutes count from the run's first start")
    _run_with_progress(training)
    if training.done < 1:
        print(f"stopped; go on with: fsai train {task} --resume --out {folder.path}")
        raise typer.Exit(1)
    print(f"the best policy is {folder.policy}; curves: tensorboard --logdir {folder.path}")


def _config_file(given: Path | None) -> Path | None:
    """A preset's name, unless there is such a file. A folder may be an earlier run's."""
    if given is None:
        return None
    if (given.exists() and not given.is_dir()) or given.suffix or len(given.parts) != 1:
        return given
    if given.name not in (names := preset_names("training")):
        raise unknown_name("--config", given.name, [*names, "or give a YAML file"])
    return preset_file("training", given.name)


def _run_with_progress(training: "Training") -> None:
    from rich.progress import Progress

    from fsai_sim.support.signals import StopRequest

    stop, standing = StopRequest(), training.standing
    shown = len(standing.curve)
    with Progress() as progress:
        bar = progress.add_task("training", total=1)

        def on_round() -> bool:
            nonlocal shown
            label = f"stage {standing.stage + 1}, {standing.steps / 1e6:.1f} M steps"
            progress.update(bar, completed=training.done, description=label)
            for row in standing.curve[shown:]:
                tests = (f"{k[5:]} {v:.3f}" for k, v in row.items() if k.startswith("test/"))
                print(f"{row['seconds']:5.0f} s, {label}: {', '.join(tests)}", flush=True)
            shown = len(standing.curve)
            return stop.requested

        training.run(on_round)
