# The nodes and their parameters. The command line, the demo, the launch files and the colcon build
# all read this file, and each parameter is declared only here. The keys of a parameter:
#   default       Also determines the type.
#   description   For an input option, the first sentence is also the help of its flag.
#   range         Inclusive minimum and maximum.
#   live          The parameter can be changed while the node runs.
#   input_option  The parameter configures tracker input, so it has a flag and a launch argument.
#   metavar       The placeholder for the flag's value in the help.

pose_ingestion:
  class: motorium.ros.nodes.ingestion_node:IngestionNode
  stage: true
  parameters:
    layout: &layout
      default: ""
      input_option: true
      description: The tracker's joints, axes and unit, as a layout name such as mediapipe_33 or a YAML file. Empty to infer them from the input.
    axes: &axes
      default: ""
      input_option: true
      description: Directions of the tracker's x, y and z axes, such as 'right down away'. Empty to use TF or the layout.
    unit: &unit
      default: ""
      input_option: true
      metavar: m|cm|mm
      description: Length unit of the tracker's coordinates. One of m, cm and mm, or empty to use the layout's.
    mirrored:
      default: false
      input_option: true
      description: The tracker's image is mirrored, as that of a selfie camera is.
    person:
      default: ""
      live: true
      input_option: true
      metavar: ID
      description: Tracker ID of the only person who counts. Empty to recognize everyone, and to teach and mirror the first person detected.
    zone:
      default: ""
      input_option: true
      metavar: CORNERS
      description: Area in which people count, as 'x1 y1 x2 y2' in meters. The coordinates are those of an event's position. Empty for no limit.
    person_timeout:
      default: 1.0
      range: [0.1, 60.0]
      description: Seconds without a detection of the selected person before another person is selected.
    scene_frame:
      default: odom
      input_option: true
      metavar: FRAME
      description: Target TF frame for the person and the objects, or '' to disable TF.
    sensor_pose:
      default: ""
      input_option: true
      metavar: POSE
      description: Pose of the sensor in the robot's scene frame, as 'x y z roll pitch yaw'. It replaces TF for both the skeleton and the objects.
    object_frames: &object_frames
      default: ""
      input_option: true
      metavar: FRAMES
      description: Names of TF frames that are objects, such as AprilTags, separated by commas or in a YAML file. The file also gives each a name, a size and an offset.
    display_frame:
      default: world
      description: TF frame of the RViz markers that display the person beside the robot.
    simulated:
      default: false
      description: The body is a simulation, so people who cannot be placed in its scene cause no warning.

action_recognition:
  class: motorium.ros.nodes.recognition_node:RecognitionNode
  stage: true
  parameters:
    memory: &memory
      default: ~/.motorium
      description: Directory that stores the taught actions and plans.
    recognizer: &recognizer
      default: columns
      description: Either columns, or published for the paper's recognizer.
    robot: &robot
      default: ""
      description: Path of the robot profile. Empty for the built-in humanoid.

basal_ganglia_sequencing:
  class: motorium.ros.nodes.sequencing_node:SequencingNode
  stage: true
  parameters:
    memory: *memory
    recognizer: *recognizer
    imitate:
      default: false
      live: true
      description: Perform each recognized action.
    follow:
      default: false
      live: true
      description: Track the person's pose continuously while no goal is active.
    mirror:
      default: false
      live: true
      description: Swap left and right when imitating and following.
    queue_length:
      default: 8
      range: [1, 100]
      description: Maximum number of queued responses and imitations. On overflow, the oldest of the lowest priority is dropped.
    queue_timeout:
      default: 15.0
      range: [0.1, 600.0]
      description: Seconds after which a queued response or imitation expires.

cerebellum_translation:
  class: motorium.ros.nodes.translation_node:TranslationNode
  stage: true
  parameters:
    memory: *memory
    robot: *robot

trajectory_generation:
  class: motorium.ros.nodes.generation_node:GenerationNode
  stage: true
  parameters:
    robot: *robot
    start_enabled:
      default: false
      description: Enable motion at start-up, without a call to the enable service.
    simulated:
      default: false
      description: The body is a simulation, so nothing moves while a robot uses its topics.
    verify_controllers:
      default: true
      description: Count a subscriber of trajectories as a controller only if its node publishes feedback or commands, which a recorder does not.
    speed:
      default: 0.25
      range: [0.05, 1.0]
      live: true
      description: Scale factor of the demonstrated speed and of the velocity limits. A change applies from the next motion.
    separation_distance:
      default: 0.1
      range: [0.0, 5.0]
      description: Distance in meters that remains between a person and the robot once it has stopped.
    human_speed:
      default: 2.0
      range: [0.5, 10.0]
      description: Speed in m/s at which any part of a person is assumed to approach.
    tracker_delay:
      default: 0.1
      range: [0.0, 2.0]
      description: Seconds from a person's movement to its measurement's arrival at this node.
    lost_person_timeout:
      default: 3.0
      range: [0.5, 3600.0]
      description: Seconds for which a person who is no longer tracked is assumed to remain. One near the robot remains while the tracker is silent.
    blocked_timeout:
      default: 10.0
      range: [0.5, 3600.0]
      description: Seconds of waiting for a person after which a goal ends with BLOCKED.

kinematic_controller:
  class: motorium.ros.nodes.controller_node:ControllerNode
  parameters:
    robot: *robot
    publish_rate:
      default: 50.0
      range: [10.0, 1000.0]
      description: Rate of the joint states in Hz. It drops to 10 Hz at rest.
    objects:
      default: ""
      description: CSV of the objects that the built-in body navigates among and manipulates.
    detection_noise: &detection_noise
      default: 0.01
      range: [0.0, 0.1]
      description: Standard deviation in meters of each coordinate that the simulated detector reports.
    detection_dropout: &detection_dropout
      default: 0.1
      range: [0.0, 1.0]
      description: Probability that the simulated detector omits an object from a message.
    detection_delay: &detection_delay
      default: 0.1
      range: [0.0, 2.0]
      description: Latency of the simulated detector in seconds.

trajectory_streamer:
  class: motorium.ros.nodes.streamer_node:StreamerNode
  parameters:
    robot: *robot
    driver:
      default: ""
      description: The driver of a robot without a trajectory controller. One of forward_position, robotis_op3, unitree_g1, unitree_h1 and unitree_h1_2, or a YAML file.
    enable_with_gate:
      default: false
      description: Take the joints over when the safety gate is enabled, without a call to this node's own enable service.

gazebo_scene:
  class: motorium.ros.gazebo.scene_node:GazeboSceneNode
  parameters:
    robot: *robot
    detection_noise: *detection_noise
    detection_dropout: *detection_dropout
    detection_delay: *detection_delay

gazebo_bridge:
  class: motorium.ros.gazebo.bridge_node:GazeboBridgeNode
  parameters:
    config_file:
      default: ""
      description: File that lists the bridged topics, in the format of ros_gz_bridge.
    publish_rate:
      default: 100
      range: [10, 1000]
      description: Maximum rate in Hz of each topic from Gazebo.

skeleton_player:
  class: motorium.ros.nodes.player_node:PlayerNode
  parameters:
    recording:
      default: ""
      description: The bag, skeleton CSV, BVH, TRC, C3D or video to replay.
    topic:
      default: ""
      input_option: true
      description: Skeleton topic, for a bag that has several.
    layout: *layout
    axes: *axes
    unit: *unit
    object_frames: *object_frames
    fps:
      default: 0.0
      range: [0.0, 10000.0]
      input_option: true
      description: Frame rate in Hz, by which a CSV's frame numbers are converted to times.
    recorded_objects:
      default: ""
      metavar: FILE
      description: The recording's objects, as a CSV of time,name,x,y,z or a topic of the bag. Empty for the topic named objects.
    rate:
      default: 1.0
      range: [0.0, 10000.0]
      description: Playback speed as a multiple of real time. Zero replays as fast as recognition can process the frames.
    loop:
      default: false
      description: Restart at the end of the recording.
    expect:
      default: ""
      description: Expectations file from `motorium test --update`, or events from `motorium spot --json`. The player fails unless each pass matches it.
    wait_for_robot:
      default: false
      description: Start only when the graph reports that the robot is ready.

session_recorder:
  class: motorium.ros.nodes.recorder_node:RecorderNode
  parameters:
    record:
      default: ""
      description: Path of a new bag for the people's skeletons, the objects, the events, the goals and the joints. Empty to record nothing.

pose_camera:
  class: motorium.ros.nodes.camera_node:CameraNode
  parameters:
    camera:
      default: "0"
      description: A webcam index or device path, a video file, or a topic of Image or CompressedImage.
