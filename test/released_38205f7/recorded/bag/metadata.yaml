rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 7000000000
  files:
  - duration:
      nanoseconds: 7000000000
    message_count: 5061
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000
  message_count: 5061
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /race/config
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1\n  durability: 1\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 1
    topic_metadata:
      name: /track
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1\n  durability: 1\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/Track
      type_description_hash: 
        RIHS01_b030a0f0fc0d2b50e42a2eaa0cf7a1fd7e4f7f7b4103a6384550305e6efab536
  - message_count: 1
    topic_metadata:
      name: /tf_static
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1\n  durability: 1\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: tf2_msgs/msg/TFMessage
      type_description_hash: 
        RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087
  - message_count: 1
    topic_metadata:
      name: /viz/cones
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1\n  durability: 1\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  - message_count: 1
    topic_metadata:
      name: /viz/lane
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1\n  durability: 1\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  - message_count: 701
    topic_metadata:
      name: /vehicle/state
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/VehicleState
      type_description_hash: 
        RIHS01_8aeb818fbc148f876d607ebb0f7995d46793baf0f5bbb4fb340584da2641c7a7
  - message_count: 701
    topic_metadata:
      name: /clock
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 2"
      serialization_format: cdr
      type: rosgraph_msgs/msg/Clock
      type_description_hash: 
        RIHS01_692f7a66e93a3c83e71765d033b60349ba68023a8c689a79e48078bcb5c58564
  - message_count: 351
    topic_metadata:
      name: /ground_truth/odom
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 353
    topic_metadata:
      name: /vehicle/status
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/VehicleStatus
      type_description_hash: 
        RIHS01_e55e761bec254a795215abe03d9ed672e8ce3061c88c2fee432674cc1f88dca6
  - message_count: 351
    topic_metadata:
      name: /wheel_speeds
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/WheelSpeeds
      type_description_hash: 
        RIHS01_55bcd0b816355ddb40d85ec529549bc440b9d056282ac401e6b42736f163fd67
  - message_count: 351
    topic_metadata:
      name: /imu
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: sensor_msgs/msg/Imu
      type_description_hash: 
        RIHS01_7d9a00ff131080897a5ec7e26e315954b8eae3353c3f995c55faf71574000b5b
  - message_count: 351
    topic_metadata:
      name: /odom
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 351
    topic_metadata:
      name: /tf
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: tf2_msgs/msg/TFMessage
      type_description_hash: 
        RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087
  - message_count: 71
    topic_metadata:
      name: /scan
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 100\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: sensor_msgs/msg/LaserScan
      type_description_hash: 
        RIHS01_64c191398013af96509d518dac71d5164f9382553fce5c1f8cca5be7924bd828
  - message_count: 351
    topic_metadata:
      name: /race/status
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/RaceStatus
      type_description_hash: 
        RIHS01_1db2eb59449bf6587e69181fd73029445e7fe3f1a9bc93d926881c155ed7ede0
  - message_count: 33
    topic_metadata:
      name: /viz/car
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  - message_count: 33
    topic_metadata:
      name: /viz/overlay
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  - message_count: 351
    topic_metadata:
      name: /command
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/DriveCommand
      type_description_hash: 
        RIHS01_9f369631be120efd512e17a0f0d793e5ffb8ee8db4444795a75c43b0e31ad550
  - message_count: 8
    topic_metadata:
      name: /stack/status
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 100\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/StackStatus
      type_description_hash: 
        RIHS01_dfdb0e8384b5e9797f20555eb6aaf763f836552b8ac507a2eb948595f4381c27
  - message_count: 350
    topic_metadata:
      name: /perception/rays
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/Rays
      type_description_hash: 
        RIHS01_8cd065aca9a2c67c5cfdad7a01c08866c2e5e2ea31bbde4202e1ab40d735229b
  - message_count: 28
    topic_metadata:
      name: /viz/rays
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  - message_count: 70
    topic_metadata:
      name: /perception/cones
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/ConeArray
      type_description_hash: 
        RIHS01_3477785db2c7ca2856f7887666f28ca79aaef59577caddea759d0e5a1304a899
  - message_count: 26
    topic_metadata:
      name: /viz/detections
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  - message_count: 20
    topic_metadata:
      name: /planning/trajectory
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 100\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/Trajectory
      type_description_hash: 
        RIHS01_2575975126b134534e65481517572f5913493acf9184008528be5353f0720fb0
  - message_count: 20
    topic_metadata:
      name: /planning/path
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 100\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: nav_msgs/msg/Path
      type_description_hash: 
        RIHS01_1957a5bb3cee5da65c4e52e52b65a93df227efce4c20f8458b36e73066ca334b
  - message_count: 20
    topic_metadata:
      name: /mapping/cones
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 100\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: fsai_sim/msg/ConeArray
      type_description_hash: 
        RIHS01_3477785db2c7ca2856f7887666f28ca79aaef59577caddea759d0e5a1304a899
  - message_count: 99
    topic_metadata:
      name: /mapping/odom
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 10
    topic_metadata:
      name: /viz/map
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  - message_count: 20
    topic_metadata:
      name: /plan
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 100\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: nav_msgs/msg/Path
      type_description_hash: 
        RIHS01_1957a5bb3cee5da65c4e52e52b65a93df227efce4c20f8458b36e73066ca334b
  - message_count: 20
    topic_metadata:
      name: /plan/targets
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 100\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: geometry_msgs/msg/PoseArray
      type_description_hash: 
        RIHS01_af0cc36d190e104d546d168d6b39df04fa4b4ccecf59cb4c9ed328d3d5004aa0
  - message_count: 9
    topic_metadata:
      name: /viz/targets
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  - message_count: 7
    topic_metadata:
      name: /viz/trail
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:
        1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:
        {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  version: 8
