"""The car's sensors and its true motion, on the topics of eufs_sim, eufs_sim2 and ros_can."""

from functools import partial
from typing import Any

from eufs_msgs.msg import CarState, WheelSpeedsStamped
from geometry_msgs.msg import TwistWithCovarianceStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image, Imu, JointState, NavSatFix, PointCloud2

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.bridges import eufs_car_parts, eufs_messages
from fsai_sim.nodes.bridges.clouds_and_images import bgr_image, in_frame
from fsai_sim.nodes.bridges.eufs_car_parts import COLOUR, DEPTH, IMU, ZED_IMU
from fsai_sim.nodes.bridges.simulator import SimulatorBridge
from fsai_sim.nodes.interfaces import messages, topics

_LIDAR, _GPS = "velodyne", "gps_base_link"


class EufsSensors:
    def __init__(self, bridge: SimulatorBridge) -> None:
        self._bridge, self._frames = bridge, bridge.frames
        self._per_rpm = 1 / 60 if bridge.config.bridge.eufs.variant == "eufs_sim2" else 1.0
        relay = bridge.stack.relay
        self._relay_car_parts()
        relay(topics.IMU, "ros_can/imu", Imu, bridge.body_imu)
        relay(topics.WHEELS, "ros_can/wheel_speeds", WheelSpeedsStamped, self._wheels)
        twist = bridge.odometry_twist
        relay(topics.ODOMETRY, "ros_can/twist", TwistWithCovarianceStamped, twist, yields=True)
        relay(topics.ODOMETRY, "odometry_integration/car_state", CarState, self._state)
        # Stacks drive by this one, so it is lost with the wheels' speeds, whose rate it has.
        relay(topics.WHEELS, "odom", Odometry, lambda _: self._true_odometry(), yields=True)
        output = bridge.stack.output
        self._truths = (
            (output("ground_truth/wheel_speeds", WheelSpeedsStamped), self._true_wheels),
            (output("ground_truth/state", CarState), self._true_state),
            (output("ground_truth/odom", Odometry), self._true_odometry),
        )
        self._relay_optional_sensors()

    def send_truth(self) -> None:
        """At the control rate, whatever events do to the sensors."""
        if self._bridge.config.control.schedule.is_due(self._bridge.car.tick):
            for output, build in self._truths:
                output.send(build)

    def _relay_car_parts(self) -> None:
        bridge, relay, config = self._bridge, self._bridge.stack.relay, self._bridge.config
        mounts = eufs_car_parts.fixed_frames(config.vehicle, config.sensors.camera.mount)
        # In the simulator the optical frames have x forward, whatever their names say.
        is_real = config.bridge.eufs.variant == "ros_can"
        for frame, mount in mounts.items():
            bridge.mount_sensor(frame, mount, optical=is_real and "optical" in frame)
        zed_imu = eufs_car_parts.MovedImu(mounts[IMU], mounts[ZED_IMU])

        def in_the_zed(imu: Any) -> Any:
            return in_frame(ZED_IMU, zed_imu.read(bridge.body_imu(imu)))

        relay(topics.IMU, "imu/data", Imu, lambda imu: in_frame(IMU, bridge.body_imu(imu)))
        relay(topics.IMU, "camera/imu/data", Imu, in_the_zed, yields=True)
        for name in "eufs/joint_states", "joint_states":
            relay(topics.WHEELS, name, JointState, eufs_car_parts.joint_states, yields=True)

    def _relay_optional_sensors(self) -> None:
        bridge, relay = self._bridge, self._bridge.stack.relay
        sensors = bridge.config.sensors
        if sensors.lidar3d.enabled:
            bridge.mount_sensor(_LIDAR, sensors.lidar3d.mount)
            relay(topics.CLOUD, "velodyne_points", PointCloud2, partial(in_frame, _LIDAR))
        if sensors.camera.enabled:
            relay(topics.IMAGE, "zed/left/image_rect_color", Image, partial(bgr_image, COLOUR))
            relay(topics.DEPTH, "zed/depth/image_raw", Image, partial(in_frame, DEPTH))
            for name, frame in ("left", COLOUR), ("depth", DEPTH):
                info = partial(in_frame, frame)
                relay(topics.CAMERA_INFO, f"zed/{name}/camera_info", CameraInfo, info)
        if sensors.gnss.enabled:
            bridge.mount_sensor(_GPS, sensors.gnss.mount)
            relay(topics.FIX, "gps", NavSatFix, partial(in_frame, _GPS))
            relay(topics.FIX, "ros_can/fix", NavSatFix, partial(in_frame, self._frames.body))

    def _wheels(self, wheels: Any) -> Any:
        wheels.header.frame_id = self._frames.body
        speeds = (wheels.rpm * self._per_rpm).tolist()
        return eufs_messages.wheel_speeds(wheels.header, wheels.steering_angle, speeds)

    def _state(self, odometry: Any) -> Any:
        frames, car, measured = self._frames, self._bridge.car, self._bridge.measured
        message = frames.odometry_message(frames.estimate(odometry), decoding.time_of(odometry))
        message.pose.covariance = odometry.pose.covariance
        message.twist.covariance = odometry.twist.covariance
        if not measured.hides_truth:
            slip = self._slip(self._true_odometry(), car.steer)
            return eufs_messages.car_state(message, car.ax, car.ay, slip)
        slip = self._slip(message, measured.steering_angle)
        return eufs_messages.car_state(message, *measured.acceleration, slip)

    def _slip(self, odometry: Any, steer: float) -> float:
        return eufs_messages.front_slip(odometry.twist.twist, steer, self._bridge.config.vehicle)

    def _true_wheels(self) -> Any:
        bridge = self._bridge
        scale = bridge.race.actual_vehicle.rpm_per_mps * self._per_rpm
        speeds = [speed * scale for speed in bridge.wheel_speeds]
        head = messages.header(bridge.now, self._frames.body)
        return eufs_messages.wheel_speeds(head, bridge.car.steer, speeds)

    def _true_odometry(self) -> Any:
        return self._frames.odometry_message(self._frames.truth(self._bridge.car), self._bridge.now)

    def _true_state(self) -> Any:
        car, odometry = self._bridge.car, self._true_odometry()
        return eufs_messages.car_state(odometry, car.ax, car.ay, self._slip(odometry, car.steer))
