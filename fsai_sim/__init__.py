"""A Formula Student Driverless simulator and driving stack."""

from pkgutil import extend_path

# Lets a source checkout see the `msg` and `srv` packages that colcon generates elsewhere.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"
