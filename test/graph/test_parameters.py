"""Parameters on nodes that are started by hand."""

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter


def start(ros, name, executable, *parameters):
    arguments = [part for parameter in parameters for part in ("-p", parameter)]
    return ros.start(name, "-m", "fsai_sim.nodes", executable, "--ros-args", *arguments)


def test_a_parameter_takes_effect_or_is_refused(ros):
    start(ros, "race", "track_generator", "track:=acceleration", "vehicle.mass_kg:=320", "seed:=1")
    heavy = start(ros, "heavy", "vehicle_dynamics", "vehicle.mass_kg:=400")
    still = start(ros, "still", "vehicle_dynamics", "speed:=0", "vehicle.mass_kg:=320", "hue:=3")
    assert (heavy.wait(), still.wait()) == (2, 2)
    assert heavy.output.startswith("vehicle_dynamics: vehicle.mass_kg is 320.0 in this run")
    assert heavy.output.count("\n") == 1
    assert "ignored: hue" in still.output
    assert "speed: expected max or a factor" in still.output

    late = [Parameter("vehicle.mass_kg", value=400).to_parameter_msg()]
    answer = ros.call("track_generator/set_parameters", SetParameters, parameters=late)
    assert not answer.results[0].successful
