cmake_minimum_required(VERSION 3.20)
project(fsai_sim)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES std_msgs)

# Not ament_python_install_package: it clashes with the package that rosidl makes under this name.
ament_get_python_install_dir(python_dir)
install(DIRECTORY fsai_sim DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config rviz DESTINATION ${python_dir}/fsai_sim/share)
install(DIRECTORY config launch rviz DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# The entry points of setup.py.
set(metadata ${PROJECT_BINARY_DIR}/metadata)
file(MAKE_DIRECTORY ${metadata})
execute_process(
  COMMAND ${Python3_EXECUTABLE} setup.py --quiet egg_info --egg-base ${metadata}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS setup.py)
install(DIRECTORY ${metadata}/ DESTINATION ${python_dir})

# `env python3`, so that the nodes find the libraries of an active virtual environment.
function(install_script name destination code)
  set(script ${PROJECT_BINARY_DIR}/scripts/${name})
  file(GENERATE OUTPUT ${script} CONTENT "#!/usr/bin/env python3\n${code}\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${script} DESTINATION ${destination})
endfunction()

install_script(fsai bin "from fsai_sim.cli.main import main\nmain()")
foreach(node
    simulator track_generator vehicle_dynamics perception renderer referee visualizer recorder player
    controller lookahead_controller fuzzy_controller rl_policy mpc_controller keyboard joy_driver
    can_driver eufs_bridge fsds_bridge pacsim_bridge city_world city_visualizer
    drive_guard drive_stack drive_recorder drive_visualizer)
  install_script(${node} lib/${PROJECT_NAME}
    "from fsai_sim.nodes.runtime.process import main\nraise SystemExit(main('${node}'))")
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(tests test TIMEOUT 1800 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
