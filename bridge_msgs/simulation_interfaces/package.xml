<?xml version="1.0"?>
<package format="3">
  <name>simulation_interfaces</name>
  <version>0.0.0</version>
  <description>The messages of simulation_interfaces that fsai_sim uses, for where the real package is missing.</description>
  <maintainer email="maintainers@example.org">The fsai_sim maintainers</maintainer>
  <license>MIT</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
