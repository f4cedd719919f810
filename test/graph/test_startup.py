"""Each process finds each other one in its own time, and what it sends before then is lost."""

import time

import pytest

# What each node publishes just before it would be ready.
OUTPUTS = {"perception": "/tf_static", "referee": "/race/status", "lookahead_controller": "/plan"}


@pytest.mark.parametrize("listener", ["recorder", "referee"])
def test_no_node_is_ready_before_it_has_found_the(ros, oval, listener):
    def ready():
        listeners = ros.node.get_subscriptions_info_by_topic("/vehicle/state")
        senders = ros.node.get_publishers_info_by_topic("/command")
        return {each.node_name for each in listeners + senders} & awaited

    awaited = OUTPUTS.keys() - {listener}
    graph = ros.launch(track=oval, record=listener == "recorder")
    ros.until(lambda: "started" in graph.output)
    late = ros.until(lambda: graph.children().get(listener))
    late.suspend()
    try:
        ros.until(lambda: all(ros.node.count_publishers(OUTPUTS[name]) for name in awaited))
        time.sleep(0.5)  # for one that does not wait to show itself
        assert not ready()
    finally:
        late.resume()
    ros.until(lambda: ready() == awaited)
