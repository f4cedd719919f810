"""The only node that speaks to the car. A stage that hangs or crashes cannot stop it braking."""

import time
from collections.abc import Callable
from typing import Any

from std_srvs.srv import Trigger

from fsai_sim.nodes.drive.channels import DriveContext
from fsai_sim.nodes.drive.outputs import CarOutput, TopicOutput
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.nodes.runtime.process import take_other_keys_as_ctrl_c
from fsai_sim.race.drive.guard import Guard
from fsai_sim.race.drive.outcome import Change, write_changes
from fsai_sim.race.drive.reports import DriveStatus, StackReport
from fsai_sim.support.errors import InputError

_STATUS_S = 0.02
_HOLD_S = 0.7  # of braking at rest, before the commands end
_LONGEST_STOP_S = 4.0  # `ros2 launch` ends a node by other means after 5 s
_TELL_S = 2.0  # between two lines on why there can be no Go


class GuardNode(SimNode):
    def run(self) -> None:
        take_other_keys_as_ctrl_c()
        context = DriveContext(self)
        config = context.plan.race_for(context.settings.mission).config
        guard = self._guard = Guard(context.settings, config.vehicle)
        if context.output:
            self._output: CarOutput = TopicOutput(self, guard, context.output)
        else:
            from fsai_sim.nodes.drive.can_output import CanOutput  # cantools is an extra

            self._output = CanOutput(self, guard, context.settings, config)
        self._send_status = context.status.sender(self)
        self._changes: list[Change] = []
        self._status_at = self._told_at = 0.0
        self._told: str | None = None
        self._has_heard, self._reports = False, context.reports.topic.name
        context.reports.listen(self, self._on_report)
        self._serve("go", self._output.go)
        self._serve("emergency_stop", lambda: guard.fail("the emergency stop was asked for"))
        try:
            while not (self.stop.requested or self._output.is_done()):
                self._turn()
        finally:
            guard.fail("the launch was ended")
            until = time.monotonic() + min(guard.stopping_s() + _HOLD_S, _LONGEST_STOP_S)
            while time.monotonic() < until:
                self._turn()
            write_changes(context.folder, self._changes)

    def _on_report(self, report: StackReport) -> None:
        self._has_heard = True
        self._guard.hear(report, time.monotonic())
        self._output.send_soon()

    def _serve(self, name: str, action: Callable[[], None]) -> None:
        def answer(_: Any, response: Any) -> Any:
            try:
                action()
                response.success = True
            except InputError as refusal:
                response.message = str(refusal)
            return response

        self.create_service(Trigger, name, answer)

    def _turn(self) -> None:
        self._output.turn()
        now = time.monotonic()
        if self._has_changed() or now >= self._status_at + _STATUS_S:
            has_left = self._has_heard and not self.count_publishers(self._reports)
            if has_left and not self.stop.requested:
                self._guard.fail("the stack's process has ended")
            self._status_at, status = now, self._output.status()
            self._send_status(status)
            self._tell(status, now)

    def _has_changed(self) -> bool:
        return not self._changes or self._changes[-1].state != self._guard.state

    def _tell(self, status: DriveStatus, now: float) -> None:
        if self._has_changed():
            time_s = self.get_clock().now().nanoseconds / 1e9
            self._changes.append(Change(time_s, status.state, status.reason))
            if status.state != "waiting":
                self.get_logger().info(": ".join(filter(None, (status.state, status.reason))))
        if status.state not in ("waiting", "stopped"):
            self._told = None
        elif (gist := _gist(status.why_not_go)) != self._told and now > self._told_at + _TELL_S:
            self._told, self._told_at = gist, now
            refusal = status.why_not_go and f"not ready for Go: {status.why_not_go}"
            self.get_logger().info(refusal or f"ready for Go: {self._output.how_to_go}")


def _gist(reason: str) -> str:
    """Without the ages in it, which keep changing."""
    return "".join(letter for letter in reason if not letter.isdigit())
