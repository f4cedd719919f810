"""A rule base in scikit-fuzzy's own terms."""

import numpy as np
from skfuzzy import control, trapmf, trimf

from fsai_sim.controllers.fuzzy.rule_base import INPUTS, SETS


def simulation_of(base, universe):
    """Each constant output is a narrow triangle, since scikit-fuzzy infers in the Mamdani way."""
    inputs = [control.Antecedent(universe, name) for name in INPUTS]
    for variable in inputs:
        for name in SETS:
            shape = getattr(base.sets, name)
            variable[name] = (trimf if len(shape) == 3 else trapmf)(universe, shape)
    outputs = [control.Consequent(np.linspace(-1.1, 1.1, 45), name) for name in ("steer", "drive")]
    rules = []
    for rule in base.table:
        left, front, right = (variable[name] for variable, name in zip(inputs, rule, strict=False))
        for output, value in zip(outputs, rule[3:], strict=True):
            output[str(value)] = trimf(output.universe, [value - 0.1, value, value + 0.1])
        then = [output[str(value)] for output, value in zip(outputs, rule[3:], strict=True)]
        rules.append(control.Rule(left & front & right, then, and_func=np.multiply))
    return control.ControlSystemSimulation(control.ControlSystem(rules), cache=True), rules


def strengths(base, universe, points):
    """A row for each rule, and a column for each point."""
    simulation, rules = simulation_of(base, universe)
    simulation.inputs(dict(zip(INPUTS, points.T, strict=True)))
    simulation.input._update_to_current()
    for variable in simulation.ctrl.antecedents:
        control.controlsystem.CrispValueCalculator(variable, simulation).fuzz(
            variable.input[simulation]
        )
    for rule in rules:
        simulation.compute_rule(rule)
    return np.array([rule.aggregate_firing[simulation] for rule in rules])
