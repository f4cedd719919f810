"""For pip. colcon builds the ROS package from CMakeLists.txt, and takes the metadata from here."""

from pathlib import Path

from setuptools import find_packages, setup

DATA = {"fsai_sim.share.config": "config", "fsai_sim.share.rviz": "rviz"}

setup(
    name="fsai_sim",
    version="0.1.0",
    description="A Formula Student Driverless simulator and driving stack",
    long_description=Path("README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10",
    packages=[*find_packages(include=["fsai_sim*"]), *DATA],
    package_dir=DATA,
    package_data={
        "fsai_sim": [
            "py.typed",
            "**/pages/*",
            "nodes/runtime/*.xml",
            "vehicle/can/*.dbc",
            "vehicle/can/*.[ch]",
        ],
        "fsai_sim.share.config": ["**/*.yaml", "**/*.onnx"],
        "fsai_sim.share.rviz": ["*.rviz", "*.obj"],
    },
    include_package_data=False,
    install_requires=[
        "daqp>=0.7,<1",
        "defusedxml>=0.7,<1",
        "Jinja2>=3,<4",
        "matplotlib>=3.7,<4",
        "mcap>=1.6,<2",
        "msgspec>=0.19,<1",
        "numba>=0.57.1,<1",
        "numpy>=1.21.6,<3",
        "onnxruntime>=1.18,<2",
        "pillow>=10",
        "plotly>=6,<8",
        "pymap3d>=3,<4",
        "pypcd4>=1.5,<2",
        "PyYAML>=6,<7",
        "rich>=13,<16",
        "rosbags>=0.11,<0.12",
        "scipy>=1.11,<2",
        "threadpoolctl>=3.1,<4",
        "zstandard>=0.22,<1",
        "typer>=0.29,<1",
        "scikit-fuzzy>=0.5,<0.6",
        "networkx>=3,<4",
        "packaging>=23.1",  # an undeclared need of scikit-fuzzy
    ],
    extras_require={
        "train": [
            "gymnasium>=1.1,<2",
            "onnx>=1.16,<2",
            "pettingzoo>=1.25,<2",
            "tensorboard>=2.16,<3",
            "torch>=2.4,<3",
        ],
        # cantools takes any python-can, but one before 4.3 needs pkg_resources, which is gone.
        "can": ["cantools>=39", "python-can>=4.3,<5"],
        "cluster": ["distributed>=2024.1"],
        "tune": ["optuna>=4.5,<6"],
        "test": [
            "commonroad-vehicle-models>=3,<4",
            "hypothesis>=6,<7",
            "import-linter>=2,<3",
            "mypy>=1.10",
            "playwright>=1.45,<2",
            "psutil>=5.9",
            "pytest>=8",
            "pytest-xdist>=3",
            "ruff>=0.6",
            "setuptools>=70.1,<80",
            "stable-baselines3>=2.6,<3",
            "types-PyYAML>=6",
        ],
    },
    entry_points={
        "console_scripts": ["fsai = fsai_sim.cli.main:main"],
        "fsai_sim.controllers": [
            "lookahead = fsai_sim.controllers.lookahead:LookaheadController",
            "fuzzy = fsai_sim.controllers.fuzzy.controller:FuzzyController",
            "policy = fsai_sim.controllers.policy.controller:PolicyController",
            "mpc = fsai_sim.controllers.mpc.controller:MpcController",
            "inspection = fsai_sim.controllers.inspection:InspectionController",
        ],
        "fsai_sim.detectors": [
            "simulated = fsai_sim.stack.detection.simulated:SimulatedDetector",
            "lidar = fsai_sim.stack.detection.lidar:LidarDetector",
        ],
        "fsai_sim.slam": [
            "ekf = fsai_sim.stack.slam.ekf:EkfSlam",
            "graph = fsai_sim.stack.slam.graph.stage:GraphSlam",
            "local_ekf = fsai_sim.stack.slam.ekf:LocalEkfSlam",
            "odometry = fsai_sim.stack.slam.odometry:DeadReckoning",
            "truth = fsai_sim.stack.slam.truth:TrueMap",
        ],
        "fsai_sim.planners": [
            "centre_line = fsai_sim.stack.planning.centre_line:CentreLinePlanner",
            "racing_line = fsai_sim.stack.planning.racing_line:RacingLinePlanner",
        ],
        "fsai_sim.trackers": [
            "pure_pursuit = fsai_sim.stack.tracking.pure_pursuit:PurePursuitTracker",
            "lookahead = fsai_sim.stack.tracking.lookahead:LookaheadTracker",
            "mpc = fsai_sim.stack.tracking.mpc.tracker:MpcTracker",
        ],
    },
)
